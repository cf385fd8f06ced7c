"""`wiki export`, which writes a domain as a folder that Obsidian opens."""

from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import ReadOptions
from hivenode.cli.terminal import counted
from hivenode.cli.wiki.reading import DomainArgument, issue_lines
from hivenode.cli.written_files import Edited, Hashes, Obstructed, step_for, take_steps
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.files import write_private
from hivenode.node.schema.wiki import WikiExport

_MANIFEST = ".hivenode-wiki.json"


def _write_vault(folder: Path, files: dict[str, bytes]) -> list[str]:
    """Returns the paths that were removed, since the domain no longer has them."""
    manifest = folder / _MANIFEST
    try:
        hashes = msgspec.json.decode(manifest.read_bytes(), type=Hashes)
    except (FileNotFoundError, msgspec.DecodeError):
        hashes = {}
    steps = []
    for path in sorted({*hashes, *files}):
        try:
            steps.append(step_for(folder, hashes, path, files.get(path)))
        except (Obstructed, Edited):
            raise HivenodeError(
                "conflict",
                f"{folder / path} was not written by an export, or was edited since; move it, or choose "
                "another folder",
            ) from None
    folder.mkdir(parents=True, exist_ok=True)
    take_steps(
        folder, hashes, steps, lambda: write_private(manifest, msgspec.json.encode(hashes, order="sorted"))
    )
    return [step.path for step in steps if step.new is None and step.old is not None]


def wiki_export(
    run: Invocation,
    domain: DomainArgument,
    folder: Annotated[
        Path, Argument(metavar="DIR", file_okay=False, help="A new folder, or an earlier export.")
    ],
    read_options: ReadOptions,
) -> None:
    """Write a domain as an Obsidian vault. Equal replicas write equal bytes.

    \b
    Example:
      hivenode wiki export payments ~/vaults/payments
    """
    found = run.call(WikiExport(domain=domain, **read_options.fields()))
    removed = _write_vault(folder, {path: text.encode() for path, text in found.files.items()})
    reply = {
        **msgspec.structs.asdict(found),
        "folder": str(folder),
        "files": list(found.files),
        "removed": removed,
    }
    done = (
        f"Wrote {counted(len(found.files), 'file')} to {folder}"
        + f", and removed {len(removed):,}" * bool(removed)
    )
    run.reply(reply, [f"{done}.", *(issue_lines(found) if found.issues else ())])
