"""The `proposal compile` command, which writes the ledger to two files and can keep them fresh."""

import fcntl
import os
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.options import ReadOptions
from hivenode.cli.terminal import counted, hint
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.files import sync_folder, sync_stream
from hivenode.node.schema.feed import Feed
from hivenode.node.schema.proposals import Compiled, ProposalCompile

# The feed does not report a new setting, a device's new name or an edit to the files. So a follower also
# compiles when it has heard nothing for a while: seldom enough that this takes a small share of the time.
_LEAST_QUIET_SECONDS, _MOST_QUIET_SECONDS = 5, 60
_QUIET_PER_COMPILE = 50
# A node that is stopping waits for the calls that it has begun, so each wait is short.
_POLL_SECONDS = 1
_RETRY_SECONDS = 0.5
# These errors end when the node is back. `stale` is the feed's answer to a cursor from before a restore.
_PASSING_ERRORS = ("unavailable", "stale")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def proposal_compile(
    run: Invocation,
    folder: Annotated[Path, Argument(metavar="DIR", file_okay=False, help="Where the two files go.")],
    read_options: ReadOptions,
    check: Annotated[
        bool, Option("--check", help="Write nothing, and fail if they are out of date.")
    ] = False,
    follow: Annotated[
        bool, Option("--follow", help="Keep them fresh until stopped. With --json, each line is one write.")
    ] = False,
) -> None:
    """Write proposals.json and, without the drafts, proposals.md.

    Equal replicas write equal bytes.

    \b
    Examples:
      hivenode proposal compile docs/ledger --check
      hivenode proposal compile docs/ledger --follow
    """
    if check and follow:
        raise HivenodeError("invalid", "--check writes nothing, and --follow keeps writing; give one")
    if follow:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            _follow(run, folder, read_options.fields())
        return
    compiled = run.call(ProposalCompile(**read_options.fields()))
    if check and (outdated := _outdated(_files(folder, compiled))):
        raise HivenodeError("stale", f"out of date: {', '.join(outdated)}; run this without --check")
    _report(run, folder, compiled, has_changed=not check and _write(folder, compiled))


def _follow(run: Invocation, folder: Path, read_fields: dict[str, Any]) -> None:
    """Only the first call may start the node. Otherwise `hivenode stop` could never stop it."""
    run.call(Feed(after="now", **read_fields))
    is_waiting = False
    while True:
        try:
            # The cursor is taken first, so that a change which comes during the compile is not missed.
            cursor = daemon.call(run.home, Feed(after="now", **read_fields), starts=False).cursor
            began = time.monotonic()
            compiled = daemon.call(run.home, ProposalCompile(**read_fields), starts=False)
            quiet_seconds = max((time.monotonic() - began) * _QUIET_PER_COMPILE, _LEAST_QUIET_SECONDS)
            if is_waiting:
                hint("The node answers again.")
            is_waiting = False
            has_changed = _write(folder, compiled, keeps_both=True)
            if has_changed or not run.has_replied:
                _report(run, folder, compiled, has_changed=has_changed)
            _wait_for_change(run, cursor, quiet_seconds, read_fields)
        except HivenodeError as error:
            if error.code not in _PASSING_ERRORS:
                raise
            if not is_waiting:
                hint(f"Waiting for the node, and the files may fall behind: {error.message}.")
            is_waiting = True
            time.sleep(_RETRY_SECONDS)


def _wait_for_change(run: Invocation, cursor: str, seconds: float, read_fields: dict[str, Any]) -> None:
    """Return when a proposal may have changed, or the time is up.

    An event for something that was forgotten, erased or removed does not say what kind of thing that was. A
    backlog is not read to its end, since one compile costs less.
    """
    deadline = time.monotonic() + min(seconds, _MOST_QUIET_SECONDS)
    while time.monotonic() < deadline:
        request = Feed(after=cursor, wait_seconds=_POLL_SECONDS, **read_fields)
        batch = daemon.call(run.home, request, starts=False)
        if batch.more or any(each.memory is None or each.memory.kind == "proposal" for each in batch.events):
            return
        cursor = batch.cursor


def _files(folder: Path, compiled: Compiled) -> dict[Path, bytes]:
    return {
        folder / "proposals.json": compiled.json.encode(),
        folder / "proposals.md": compiled.markdown.encode(),
    }


def _outdated(files: dict[Path, bytes]) -> list[str]:
    # Git may have checked them out with CRLF.
    return [
        str(file)
        for file, data in files.items()
        if not file.is_file() or file.read_bytes().replace(b"\r\n", b"\n") != data
    ]


def _write(folder: Path, compiled: Compiled, *, keeps_both: bool = False) -> bool:
    """Write the files unless they are up to date, and say whether that was needed."""
    files = _files(folder, compiled)
    if outdated := _outdated(files):
        _replace_together(folder, files, keeps_both=keeps_both)
    return bool(outdated)


def _report(run: Invocation, folder: Path, compiled: Compiled, *, has_changed: bool) -> None:
    reply = {
        "files": list(map(str, _files(folder, compiled))),
        "changed": has_changed,
        "snapshot": compiled.snapshot,
        "proposals": compiled.proposals,
    }
    state = "Wrote" if has_changed else "Up to date:"
    run.reply(reply, [f"{state} {counted(compiled.proposals, 'proposal')} in {folder}."])


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and SIGTERM until the block has ended."""
    received: list[int] = []
    handlers = {
        each: signal.signal(each, lambda number, _: received.append(number)) for each in _STOP_SIGNALS
    }
    try:
        yield
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        for number in received[:1]:
            signal.raise_signal(number)


def _replace_together(folder: Path, files: dict[Path, bytes], *, keeps_both: bool) -> None:
    """Replace both files so that a crash can leave one missing, but never two that disagree.

    To that end, the second file is deleted before the first is replaced. A follower writes while others
    read, so it `keeps_both` instead. A crash between its two renames leaves files whose digests differ, until
    the next compile.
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
        stack.enter_context(_uninterrupted())
        if not keeps_both:
            list(files)[-1].unlink(missing_ok=True)
            sync_folder(folder)
        for file, draft in drafts.items():
            draft.replace(file)
        sync_folder(folder)
