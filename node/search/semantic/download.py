"""The child process that `fetching.py` starts. It downloads a model, and reports in lines of JSON."""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from hivenode.node.search.semantic.fetching import Checking, Downloading, Failed, Finished, Report
from hivenode.node.search.semantic.files import TOKENIZER, WEIGHTS, Unavailable, is_folder, local_folder

# The library reads 10 MiB at a time, so a slow connection would look like a silent one.
_CHUNK_BYTES = 64 << 10


def _report(report: Report) -> None:
    print(msgspec.json.encode(report).decode(), flush=True)


def _check(folder: Path) -> Path:
    _report(Checking())
    from hivenode.node.search.semantic.model import Model

    Model(str(folder))
    return folder


def _first_on_hub(model: str, names: tuple[str, ...]) -> tuple[str, int]:
    """The name and size of the first of these files that a model has.

    This fails at once on a machine that is offline, where a download would keep trying.
    """
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

    for name in names:
        with suppress(errors.EntryNotFoundError):
            _report(Downloading())
            return name, get_hf_file_metadata(hf_hub_url(model, name), timeout=None).size or 0
    raise Unavailable(f"it has no {names[-1]}")


def _download(model: str) -> Path:
    from huggingface_hub import constants, hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    constants.DOWNLOAD_CHUNK_SIZE = _CHUNK_BYTES
    sizes = dict(_first_on_hub(model, names) for names in (WEIGHTS, TOKENIZER))
    progress = Downloading(total_bytes=sum(sizes.values()))

    class ReportingBar(tqdm):
        def update(self, n: Any = 1) -> None:
            progress.received_bytes += n
            _report(progress)

    _report(progress)
    # Whatever the cache has of this model is incomplete or does not run, so it is not reused.
    paths = [hf_hub_download(model, name, force_download=True, tqdm_class=ReportingBar) for name in sizes]
    # The tokenizer comes last, and is at the top of the model's folder.
    return Path(paths[-1]).parent.absolute()


def _obtain(model: str) -> Path:
    if folder := local_folder(model):
        try:
            return _check(folder)
        except Unavailable:
            if is_folder(model):
                raise
    folder = _download(model)
    try:
        return _check(folder)
    except Unavailable:
        raise Unavailable("the files that arrived are not a sentence-embedding model that runs") from None


def _reason(error: BaseException) -> str:
    """A failure in a few words. The library's own messages take several lines."""
    from huggingface_hub import errors

    cause = error.__cause__ if isinstance(error.__cause__, errors.HfHubHTTPError) else error
    match cause:
        case errors.RepositoryNotFoundError() | errors.HFValidationError():
            return "the hub offers no model of that name"
        case errors.HfHubHTTPError():
            return f"the hub answered with status {cause.response.status_code}"
        case errors.OfflineModeIsEnabled():
            return "HF_HUB_OFFLINE is set"
        case OSError(strerror=str(strerror)):
            return strerror
        case Unavailable() | ImportError():
            return str(cause)
    return f"the connection to the hub failed with {type(cause).__name__}"


def main() -> None:
    # An exception lets the library delete the partial file.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _report(Finished(str(_obtain(sys.argv[1]))))
    except Exception as error:
        _report(Failed(_reason(error)))


if __name__ == "__main__":
    main()
