"""A sentence-embedding model in ONNX form, from a folder or the Hugging Face hub."""

import hashlib
import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

DEFAULT = "Xenova/all-MiniLM-L6-v2"

_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = ("tokenizer.json",)
_TOKENS = 256
_CHARS = 4_000


class Unavailable(Exception):
    """Why there is no model, and the next step."""


def chosen_model() -> str:
    name = os.environ.get("HIVENODE_MODEL") or DEFAULT
    if name == "off":
        raise Unavailable("HIVENODE_MODEL is off")
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise Unavailable("the `semantic` extra is not installed; install it, and restart the node")
    return name


def _file(model: str, names: tuple[str, ...]) -> Path:
    folder = Path(model).expanduser()
    if folder.is_absolute():
        if found := next((folder / name for name in names if (folder / name).is_file()), None):
            return found
        raise Unavailable(f"{folder} has no {names[-1]}; check HIVENODE_MODEL")

    from huggingface_hub import hf_hub_download

    problems = []
    # The cache is tried first, so that a node that already has the model starts without using the network.
    for is_offline in (True, False):
        for name in names:
            try:
                return Path(hf_hub_download(model, name, local_files_only=is_offline))
            except Exception as error:
                problems.append(type(error).__name__)
    raise Unavailable(
        f"{model} could not be fetched from the Hugging Face hub ({problems[len(names)]}); check the name "
        "and the network, or set HIVENODE_MODEL to a folder"
    )


class Model:
    """A loaded model. Loading is slow and may download files. Once it is loaded, threads can share it."""

    def __init__(self, name: str) -> None:
        import onnxruntime
        import tokenizers

        weights, tokenizer = _file(name, _WEIGHTS).read_bytes(), _file(name, _TOKENIZER)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._tokenizer = tokenizers.Tokenizer.from_file(tokenizer).compile()
            self._truncation = tokenizers.Truncation(max_length=_TOKENS)
            self._inputs = [each.name for each in self._session.get_inputs()]
            self.dimensions = len(self.embed("a first text"))
        except Exception as error:
            raise Unavailable(
                f"{name} is not a sentence-embedding model that runs ({str(error)[:100]})"
            ) from error
        self.id = hashlib.sha256(weights + tokenizer.read_bytes()).digest()[:8]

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
        return list(encoding.ids), self._session.run(None, {name: inputs[name] for name in self._inputs})[0][
            0
        ]
