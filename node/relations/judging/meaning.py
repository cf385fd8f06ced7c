"""What the embedding model makes of a statement: one vector for the whole, and one for each word."""

import hashlib
import threading
from collections import OrderedDict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hivenode.node.relations.judging.reading import Statement
from hivenode.node.search.semantic.model import Model

Vectors = NDArray[np.float32]

# A sentence takes about 20 KB, and the longest statement 200 KB.
_CACHED_STATEMENTS = 256
_UNKNOWN_TOKEN = 100
_MODEL_TOKENS = 256

# The judge's weights suit only a model that gives these cosines.
_PROBES = (
    ("The server listens on port 8080.", "Connect to the service on 8080.", 0.73),
    ("The server listens on port 8080.", "Invoices go out on the first of the month.", 0.02),
    ("Never commit secrets to the repository.", "Keep passwords out of git.", 0.52),
)
_PROBE_TOLERANCE = 0.04
# It must also share the vocabulary, whose order says how rare a word is. These are "the" and "server".
_PROBE_TOKENS = (1996, 8241)


class Meaning(NamedTuple):
    whole: Vectors
    words: Vectors
    """One row of unit length for each of the statement's words."""
    rarities: Vectors
    """For each word, from 0 for the commonest to 1 for one that the model must spell out in pieces."""
    is_complete: bool
    """Whether the model knew every character, and read to the end."""


def is_the_fitted_model(model: Model) -> bool:
    if tuple(model.embed_tokens("the server")[0][1:-1]) != _PROBE_TOKENS:
        return False
    return all(
        abs(float(model.embed(one) @ model.embed(other)) - cosine) <= _PROBE_TOLERANCE
        for one, other, cosine in _PROBES
    )


def unit(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


class Meanings:
    """Embeds statements and remembers the latest, under a hash of the text. Threads can share it."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._cache: OrderedDict[bytes, Meaning] = OrderedDict()
        self._lock = threading.Lock()
        self._times_forgotten = 0

    def of(self, statement: Statement) -> Meaning:
        key = hashlib.blake2b(statement.text.encode(), digest_size=16).digest()
        with self._lock:
            if key in self._cache:
                self._cache.move_to_end(key)
                return self._cache[key]
            times_forgotten = self._times_forgotten
        meaning = self._embed(statement)
        with self._lock:
            # A text that was erased while it was being embedded must not come back.
            if times_forgotten == self._times_forgotten:
                self._cache[key] = meaning
            if len(self._cache) > _CACHED_STATEMENTS:
                self._cache.popitem(last=False)
        return meaning

    def forget(self) -> None:
        with self._lock:
            self._cache.clear()
            self._times_forgotten += 1

    def _embed(self, statement: Statement) -> Meaning:
        ids, tokens = self._model.embed_tokens(statement.text)
        words = np.zeros((len(statement.words), tokens.shape[1]), np.float32)
        rarities = np.ones(len(statement.words), np.float32)
        # The tokenizer gives no offsets, so each word's tokens are found by counting those before it.
        first, read_to = 1, 0
        for at, word in enumerate(statement.words):
            start, end = word.span
            first += self._count_tokens(statement.text[read_to:start])
            last = first + self._count_tokens(statement.text[start:end])
            words[at] = tokens[first:last].sum(axis=0)
            if last == first + 1 and first < len(ids):
                # The vocabulary lists its words from the commonest, at about 2,000, to the rarest.
                rarities[at] = np.log(max(ids[first], 2_000) / 2_000) / 3
            first, read_to = last, end
        is_complete = len(ids) < _MODEL_TOKENS and _UNKNOWN_TOKEN not in ids
        return Meaning(
            unit(tokens.mean(axis=0)),
            unit(words),
            rarities,
            is_complete,
        )

    def _count_tokens(self, text: str) -> int:
        return self._model.count_tokens(text) if text.strip() else 0
