"""The `proposal` commands that read the ledger: `show`, `list` and `compile`."""

import fcntl
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import CallerOptions, LimitOption, ReadOptions
from hivenode.cli.proposals.options import ProposalArgument
from hivenode.cli.proposals.render import account, proposal_line, quarantine_line
from hivenode.cli.render import more
from hivenode.cli.terminal import counted
from hivenode.cli.waiting import why_empty
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.files import sync_folder, sync_stream
from hivenode.node.schema.proposals import ProposalCompile, ProposalList, ProposalShow, Status


def proposal_show(run: Invocation, id: ProposalArgument, caller: CallerOptions) -> None:
    """Show a proposal, with its evaluations and decisions.

    \b
    Example:
      hivenode proposal show 3fa85f64
    """
    proposal = run.call(ProposalShow(id=id, **caller.fields()))
    run.reply(proposal, account(proposal))


def proposal_list(
    run: Invocation,
    read_options: ReadOptions,
    kind: Annotated[str | None, Option("--kind", metavar="KIND", help="Only this kind of subject.")] = None,
    subject: Annotated[str | None, Option(metavar="REF", help="Only this subject.")] = None,
    revision: Annotated[str | None, Option(metavar="REV", help="Only this revision.")] = None,
    status: Annotated[Status | None, Option(help="Only this status.")] = None,
    lineage: Annotated[
        str | None, Option(metavar="ID", help="Only those joined to it by retries and supersessions.")
    ] = None,
    evaluator: Annotated[str | None, Option(metavar="AGENT", help="Only those that it evaluated.")] = None,
    method: Annotated[str | None, Option(metavar="LABEL", help="Only those evaluated so.")] = None,
    drafts: Annotated[
        bool, Option("--drafts/--no-drafts", help="Whether to list those that are not decided.")
    ] = True,
    quarantine: Annotated[bool, Option("--quarantine", help="Also the events that do not count.")] = False,
    limit: LimitOption = 100,
) -> None:
    """List the proposals, newest first.

    \b
    Examples:
      hivenode proposal list --subject review.md --status rejected
      hivenode proposal list --no-drafts
    """
    found = run.call(
        ProposalList(
            kind=kind,
            subject=subject,
            revision=revision,
            status=status,
            lineage=lineage,
            evaluator=evaluator,
            method=method,
            drafts=drafts,
            quarantine=quarantine,
            limit=limit,
            **read_options.fields(),
        )
    )
    lines = [
        *map(proposal_line, found.proposals),
        *more(found.omitted),
        *map(quarantine_line, found.quarantine),
    ]
    run.reply(found, lines or [why_empty(run, "No proposal matches.")])


def proposal_compile(
    run: Invocation,
    folder: Annotated[Path, Argument(metavar="DIR", file_okay=False, help="Where the two files go.")],
    read_options: ReadOptions,
    check: Annotated[
        bool, Option("--check", help="Write nothing, and fail if they are out of date.")
    ] = False,
) -> None:
    """Write proposals.json and, without the drafts, proposals.md.

    Equal replicas write equal bytes.

    \b
    Example:
      hivenode proposal compile docs/ledger --check
    """
    compiled = run.call(ProposalCompile(**read_options.fields()))
    files = {
        folder / "proposals.json": compiled.json.encode(),
        folder / "proposals.md": compiled.markdown.encode(),
    }
    # Git may have checked them out with CRLF.
    differing = [
        str(file)
        for file, data in files.items()
        if not file.is_file() or file.read_bytes().replace(b"\r\n", b"\n") != data
    ]
    if check and differing:
        raise HivenodeError("stale", f"out of date: {', '.join(differing)}; run this without --check")
    if differing:
        _replace_together(folder, files)
    reply = {
        "files": list(map(str, files)),
        "changed": bool(differing),
        "snapshot": compiled.snapshot,
        "proposals": compiled.proposals,
    }
    state = "Wrote" if differing else "Up to date:"
    run.reply(reply, [f"{state} {counted(compiled.proposals, 'proposal')} in {folder}."])


def _replace_together(folder: Path, files: dict[Path, bytes]) -> None:
    """Replace both files so that a crash can leave one missing, but never two that disagree.

    To that end, the second file is deleted before the first is replaced.
    """
    folder.mkdir(parents=True, exist_ok=True)
    drafts = {file: file.with_name(f".{file.name}.new") for file in files}
    with ExitStack() as stack:
        stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        for file, draft in drafts.items():
            if file.is_dir():
                raise HivenodeError("conflict", f"{file} is a folder; move it away")
            stack.callback(draft.unlink, missing_ok=True)
            with draft.open("wb") as stream:
                stream.write(files[file])
                sync_stream(stream)
        list(files)[-1].unlink(missing_ok=True)
        for file, draft in drafts.items():
            sync_folder(folder)
            draft.replace(file)
        sync_folder(folder)
