"""Brings past sessions into the archive."""

import hashlib
import logging
import os
from functools import cache, partial
from pathlib import Path

from hivenode.crdt.errors import HivenodeError
from hivenode.node.conversations.archive import DELETED, UNCHANGED, Archive
from hivenode.node.conversations.places import keep_what_is_allowed, place_of
from hivenode.node.conversations.records import Header, name_of
from hivenode.node.conversations.transcripts.files import NotATranscript, read_transcript, transcripts_under
from hivenode.node.conversations.transcripts.reading import Reading

log = logging.getLogger(__name__)


class TranscriptImport:
    def __init__(self, archive: Archive, path: Path, project: str | None) -> None:
        """With `project`, every session goes into that project, wherever it was held."""
        self._archive, self._path, self._project = archive, path, project
        self._place_of = cache(partial(place_of, home=archive.home.path))
        # The names of the records that the sessions are in, and how many of those were here already.
        self.names: dict[str, None] = {}
        self.unchanged = 0
        # The sessions that are left out, and the files that are wholly or partly unreadable, with the
        # reasons.
        self.skipped: list[tuple[str, str]] = []
        self.problems: list[tuple[str, str]] = []
        self.progress = 0, 0

    async def run(self) -> None:
        path = self._path
        # Unlike `Path.exists`, this does not raise for a name that is too long or a folder that is closed.
        if not os.path.exists(path):  # noqa: PTH110
            raise HivenodeError("not_found", f"there is no {path}; check the path")
        try:
            files = await self._archive.change(lambda: transcripts_under(path)) if path.is_dir() else [path]
        except ValueError as error:
            raise HivenodeError("too_large", f"{path}: {error}; name a client's own folder") from None
        for done, file in enumerate(files):
            self.progress = done, len(files)
            try:
                await self._archive.change(partial(self._import, file))
            except HivenodeError:
                raise
            except Exception:
                log.exception("a transcript could not be read")
                self.problems.append((_shown(file), "reading it met a fault, which is in the node's log"))
        self.progress = len(files), len(files)

    def _import(self, file: Path) -> None:
        shown, damaged_lines = _shown(file), 0
        readings = enumerate(read_transcript(file))
        while True:
            try:
                number, reading = next(readings)
            except StopIteration:
                break
            except (OSError, ValueError) as error:
                # A client keeps its settings, and much else, as JSON too.
                is_other = isinstance(error, NotATranscript) and file.suffix == ".json" and file != self._path
                cause = f"it cannot be read ({error.strerror})" if isinstance(error, OSError) else str(error)
                self.problems += [] if is_other else [(shown, cause)]
                break
            damaged_lines += reading.damaged_lines
            if reading.messages or not reading.damaged_lines:
                reading.id = reading.id or _made_id(file, number)
                self._add(reading, file, shown)
        if damaged_lines:
            lines = f"{damaged_lines:,} of its lines are" if damaged_lines > 1 else "one of its lines is"
            self.problems.append((shown, f"{lines} damaged or half written, and the rest was read"))

    def _add(self, reading: Reading, file: Path, shown: str) -> None:
        archive, name = self._archive, name_of(reading.id or "")
        held = keep_what_is_allowed(reading, self._place_of)
        # Naming a session's own file takes back its deletion. Importing a folder or a database does not.
        if file == self._path and file.suffix != ".db" and name in archive.settings.deleted:
            with archive.changing_settings() as settings:
                settings.deleted.remove(name)

        def adjust(header: Header) -> None:
            header.project = self._project or header.project or held.project or reading.project
            header.has_strayed |= held.has_strayed

        reason = archive.add(reading, Path(shown), adjust, is_hooked=False)
        if reason in (None, UNCHANGED):
            self.unchanged += reason == UNCHANGED and name not in self.names
            self.names[name] = None
        else:
            advice = "; to bring it back, name its own file" * (reason == DELETED and file.suffix != ".db")
            self.skipped.append(
                (shown if reading.cursor.offset else f"{shown}: {reading.id}", f"{reason}{advice}")
            )


def _shown(file: Path) -> str:
    return str(file).encode(errors="replace").decode()


def _made_id(file: Path, number: int) -> str:
    """An id for a session that has none. Files in different folders often have one name."""
    digest = hashlib.sha256(bytes(file.resolve()) + b"%d" % number).hexdigest()[:8]
    return f"{file.stem.encode(errors='replace').decode()[:60]}-{digest}"
