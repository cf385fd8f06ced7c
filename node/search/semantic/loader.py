"""Gets a node its model, and says why while it has none.

A node loads a model that is on the machine already. Only a model that HIVENODE_MODEL names has been asked
for, so the node starts a fetch for no other.
"""

import asyncio
import logging
import os
from contextlib import suppress
from pathlib import Path

from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.environment import MODEL, saved_variables
from hivenode.node.home.layout import Home
from hivenode.node.search.semantic import files
from hivenode.node.search.semantic.fetching import Patience, fetch
from hivenode.node.search.semantic.files import DECLINED_REASON, DEFAULT, OFF, Unavailable
from hivenode.node.search.semantic.model import Model

RETRY_SECONDS = 600

_HOW_TO_FETCH = "run `hivenode model fetch`"
# Another home may fetch the model into the cache, and this node is not told of that.
_LOOK_SECONDS = 5

log = logging.getLogger(__name__)


class ModelLoader:
    def __init__(self, home: Home) -> None:
        self.name: str | None = None
        # Why there is no model. It is None once the files are here, unless they have failed to load.
        self.problem: str | None = None
        # This is clear while the model is being looked for, fetched or loaded.
        self.is_settled = asyncio.Event()
        self._home = home
        self._saved = self._saved_choice()
        self._choice = os.environ.get(MODEL) or None
        self._is_asked = asyncio.Event()
        self._has_loaded = False
        self._model: Model | None = None
        self._loading = asyncio.Lock()
        self._look()

    async def load(self) -> Model:
        """Return the model, however long it takes to arrive. All of a node's hives get the same one."""
        async with self._loading:
            self._model = self._model or await self._wait_for_model()
            return self._model

    async def _wait_for_model(self) -> Model:
        while True:
            self._is_asked.clear()
            pause_seconds = _LOOK_SECONDS
            try:
                if model := await self._attempt():
                    return model
            except (Unavailable, OSError, ImportError, ValueError) as error:
                log.warning("search is by words alone: %s", error)
                advice = f"check {MODEL}" if files.is_folder(self.name or "") else _HOW_TO_FETCH
                self.problem, pause_seconds = f"{error}; {advice}", RETRY_SECONDS
            if not self._is_asked.is_set():
                self.is_settled.set()
            with suppress(TimeoutError):
                async with asyncio.timeout(pause_seconds):
                    await self._is_asked.wait()

    async def look_again(self) -> None:
        """Unless the model is loaded, make another attempt now, and wait for its end."""
        if self._has_loaded:
            return
        self.is_settled.clear()
        self._is_asked.set()
        await self.is_settled.wait()

    async def _attempt(self) -> Model | None:
        folder = self._look()
        if not folder and self.name and self._choice:
            self.is_settled.clear()
            self.problem = f"{self.name} is being fetched"
            await asyncio.to_thread(fetch, self._home, self.name, Patience())
            folder = self._look()
        if not folder:
            return None
        self.is_settled.clear()
        model = await asyncio.to_thread(Model, str(folder))
        self._has_loaded = True
        self.is_settled.set()
        return model

    def _look(self) -> Path | None:
        """Find the chosen model's files, and bring `name` and `problem` up to date."""
        # `hivenode model fetch` takes back an earlier refusal by changing what the home has saved.
        if (saved := self._saved_choice()) != self._saved:
            self._choice = self._saved = saved
        self.name = None
        if self._choice == OFF:
            self.problem = DECLINED_REASON
            return None
        try:
            files.require_runtime()
        except Unavailable as error:
            self.problem = str(error)
            return None
        self.name = self._choice or DEFAULT
        folder = files.recorded_folder(self._home, self.name) or files.local_folder(self.name)
        self.problem = None if folder else f"{self.name} has not been fetched; {_HOW_TO_FETCH}"
        return folder

    def _saved_choice(self) -> str | None:
        try:
            return saved_variables(self._home).get(MODEL)
        except (HivenodeError, OSError):
            return os.environ.get(MODEL)
