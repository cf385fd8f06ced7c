"""Which model a home uses, and where its files are. The command line imports this, so it stays light.

A hub's model is kept in the Hugging Face cache, which all of a user's homes share. A node may be started
without the variables that say where that cache is, so the home records the folder that a fetch filled.
"""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import Home

DEFAULT = "Xenova/all-MiniLM-L6-v2"
OFF = "off"
DECLINED_REASON = "HIVENODE_MODEL is off"

# A model needs one file of each of these, and the earlier names are preferred.
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER = ("tokenizer.json",)


class Unavailable(Exception):
    """Why there is no model."""


class FetchedModel(msgspec.Struct, frozen=True):
    """A model that has been fetched and seen to run."""

    name: str
    folder: str


def require_runtime() -> None:
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise Unavailable(
            "the model's runtime is not installed; if onnxruntime supports this platform, install "
            "hivenode's `semantic` extra"
        )


def is_folder(name: str) -> bool:
    """Whether a model's name is the path of a folder, and not a name on the hub."""
    return name.startswith(("/", "~"))


def file_in(folder: Path, names: tuple[str, ...]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _has_model(folder: Path) -> bool:
    return bool(file_in(folder, WEIGHTS) and file_in(folder, TOKENIZER))


def local_folder(name: str) -> Path | None:
    """The folder that a name is, or else the hub's model in the Hugging Face cache. It uses no network."""
    if is_folder(name):
        return Path(name).expanduser()
    # The library's own search of its cache imports an HTTP client, which would slow a node's first requests.
    from huggingface_hub.constants import HF_HUB_CACHE

    cached = Path(HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    with suppress(OSError, ValueError):
        folder = cached / "snapshots" / (cached / "refs" / "main").read_text().strip()
        if _has_model(folder):
            return folder.absolute()
    return None


def recorded_folder(home: Home, name: str) -> Path | None:
    """The folder that this home last fetched the model into, if the files are still there."""
    with suppress(HivenodeError, OSError):
        fetched = home.read(home.model_file, FetchedModel)
        if fetched and fetched.name == name and _has_model(Path(fetched.folder)):
            return Path(fetched.folder)
    return None
