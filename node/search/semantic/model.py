"""A sentence-embedding model in ONNX form, from a folder or the Hugging Face cache."""

import hashlib
import os
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hivenode.node.search.semantic.files import (
    DEFAULT,
    TOKENIZER,
    WEIGHTS,
    Unavailable,
    file_in,
    local_folder,
)
from hivenode.node.text.analyser import is_mostly_unspaced
from hivenode.node.text.languages import is_surely_english

__all__ = ["DEFAULT", "Model", "Unavailable"]

_TOKENS = 256
_CHARS = 4_000
# A model that finds these alike is taken to be multilingual. To an English model, all the texts of another
# language look alike, whatever they say.
_ONE_SENTENCE = ("The key is on the table.", "Der Schlüssel liegt auf dem Tisch.", "Ключ лежит на столе.")
_TRANSLATED = 0.6
# Many languages write whole sentences without a stop word. English has fewer tokens in each word than this.
_STRANGE_WORDS, _STRANGE_TOKENS_PER_WORD = 3, 1.9
# Requests, each with a memory that helps. They show a model's cosines for related and unrelated texts.
_RELATED = (
    (
        "why is the nightly job so slow",
        "The nightly export scans the whole orders table, which has no index.",
    ),
    ("add a button to the settings page", "New screens use the shared component library and its theme."),
    ("users get logged out at random", "Session cookies expire after an hour unless the token is refreshed."),
    ("how do I ship this to production", "Releases are deployed by pushing a version tag."),
    ("the photos come out sideways", "Uploaded images must be rotated by their EXIF orientation."),
    ("write a test for the payment code", "Billing tests run against the fake card gateway."),
)


def _file(model: str, names: tuple[str, ...]) -> Path:
    folder = local_folder(model)
    if folder is None:
        raise Unavailable(f"{model} has not been fetched")
    if found := file_in(folder, names):
        return found
    raise Unavailable(f"{folder} has no {names[-1]}")


class Model:
    """A loaded model. Loading is slow, and never downloads. Once it is loaded, threads can share it."""

    def __init__(self, name: str) -> None:
        # Otherwise the runtime keeps an id for this machine, and reports on its use to Microsoft.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        import tokenizers

        weights, tokenizer = _file(name, WEIGHTS).read_bytes(), _file(name, TOKENIZER)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._tokenizer = tokenizers.Tokenizer.from_file(tokenizer).compile()
            self._truncation = tokenizers.Truncation(max_length=_TOKENS)
            self._inputs = [each.name for each in self._session.get_inputs()]
            english, *translations = map(self.embed, _ONE_SENTENCE)
            self.dimensions = len(english)
            self.is_multilingual = all(english @ other >= _TRANSLATED for other in translations)
            requests, memories = (
                np.array(list(map(self.embed, side))) for side in zip(*_RELATED, strict=True)
            )
            cosines, is_pair = requests @ memories.T, np.eye(len(_RELATED), dtype=np.bool_)
            self._unrelated, self._related = float(cosines[~is_pair].mean()), float(cosines[is_pair].mean())
        except Exception as error:
            raise Unavailable(
                f"{name} is not a sentence-embedding model that runs ({str(error)[:100]})"
            ) from error
        # A query is compared with each of the node's hives, and is embedded once.
        self.embed_query = lru_cache(maxsize=4)(self.embed)
        self._query_thread = ThreadPoolExecutor(1, "query")
        self.id = hashlib.sha256(weights + tokenizer.read_bytes()).digest()[:8]

    def can_read(self, text: str, *, is_foreign: bool) -> bool:
        """Whether the vector of a text, which is known to be foreign or is not, says what it means."""
        return self.is_multilingual or not (is_foreign or is_mostly_unspaced(text) or self._is_strange(text))

    def _is_strange(self, text: str) -> bool:
        """Whether a text is a sentence of plain words, of which the model knows only fragments."""
        words = text.strip("\u00bf?.!").replace(",", "").split()
        is_plain = len(words) >= _STRANGE_WORDS and all(map(str.isalpha, words))
        if not is_plain or is_surely_english(words):
            return False
        return self.count_tokens(" ".join(words)) >= _STRANGE_TOKENS_PER_WORD * len(words)

    def rescaled(self, cosines: NDArray[np.float32]) -> NDArray[np.float32]:
        """Cosines on a scale that models share: about 0 for unrelated texts, and 0.7 for related ones."""
        return (cosines - np.float32(self._unrelated)) * np.float32(
            0.7 / max(self._related - self._unrelated, 0.01)
        )

    def start_query(self, text: str) -> Future[NDArray[np.float32]]:
        """Run `embed_query` on another core, while the caller scores the query's words."""
        return self._query_thread.submit(self.embed_query, text)

    def embed(self, text: str) -> NDArray[np.float32]:
        """A text's vector, of unit length."""
        mean = self.embed_tokens(text)[1].mean(axis=0)
        return (mean / np.linalg.norm(mean)).astype(np.float32)  # type: ignore[no-any-return]

    def embed_tokens(self, text: str) -> tuple[list[int], NDArray[np.float32]]:
        """The ids of a text's tokens, and one vector for each token in its context.

        Texts are not batched, because in a quantised model the members of a batch change each other's
        vectors.
        """
        encoding = self._tokenizer.encode(text[:_CHARS], padding=None, truncation=self._truncation)
        ids = np.array([encoding.ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [[vectors], *_] = self._session.run(None, {name: inputs[name] for name in self._inputs})
        return list(encoding.ids), vectors

    def count_tokens(self, text: str) -> int:
        """How many tokens a text has, without the two that mark its ends."""
        return len(self._tokenizer.encode(text, padding=None, truncation=None).ids) - 2
