"""The owner's commands for memories: forget, pin and the verdicts."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.memories.render import memory_line
from hivenode.cli.options import IdArgument
from hivenode.cli.owner.passphrase import PassphraseFileOption
from hivenode.cli.owner.restatements import (
    RestatementsOption,
    copies_left,
    restatements_left,
    wants_restatements,
)
from hivenode.cli.owner.signing import UnlockedOwner, UnsignedActs
from hivenode.cli.render import more
from hivenode.cli.terminal import counted
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import Approve, Forget, Pin, Reject, Unforget, Unpin
from hivenode.crdt.log.body import Body
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.governance import ListForgotten, PrepareAct, PrepareVerdicts, Verdicts
from hivenode.node.schema.memories import Show

ItemsArgument = Annotated[list[str] | None, Argument(metavar="[ITEM]...", help="Ids from `hivenode review`.")]
AllOption = Annotated[bool, Option("--all", help="Everything that waits, in every project.")]

_LISTED = 20


def _rule(run: Invocation, id: str, passphrase_file: Path | None, body: Callable[[bytes], Body]) -> str:
    """Sign one act under a memory's subject, and return the memory's whole id."""
    [target] = run.call(PrepareAct(ids=[id])).targets
    assert target.memory
    UnlockedOwner(run, passphrase_file).sign([(target, body(target.memory))])
    return target.memory.hex()


def _show(run: Invocation, id: str) -> None:
    memory = run.call(Show(id=id))
    run.reply(memory, [memory_line(memory, None)])


def forget(
    run: Invocation,
    id: IdArgument,
    with_restatements: RestatementsOption = False,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Hide a memory on every device, and refuse it from now on.

    It covers that text in every project, kind and spelling. The text stays in each device's store; to
    destroy it, use `owner erase`. It offers to forget the memories that say the same in other words too.

    \b
    Example:
      hivenode owner forget 3fa85f64
    """
    others = _restatements_of(run, id)
    takes_all = bool(others) and (with_restatements or wants_restatements(run, others, "Forget"))
    targets = run.call(PrepareAct(ids=[id, *(others if takes_all else ())])).targets
    copies = copies_left(run, [id], "forget")
    UnlockedOwner(run, passphrase_file).sign([(target, Forget()) for target in targets])
    memory, *also = (target.memory.hex() for target in targets if target.memory)
    left = {} if takes_all else others
    run.reply(
        {
            "id": memory,
            "state": "forgotten",
            "confidence": -1.0,
            "also_forgotten": also,
            "restatements": list(left),
        },
        [
            *(
                f"Forgotten. To undo it: `hivenode owner unforget {each[:SHORT_ID]}{run.hive_option}`"
                for each in (memory, *also)
            ),
            *restatements_left(left, "forget"),
            *copies,
        ],
    )


def _restatements_of(run: Invocation, id: str) -> dict[str, str]:
    try:
        memory = run.call(Show(id=id))
    except HivenodeError as error:
        if error.code != "forgotten":
            raise
        return {}
    texts = {other.id: other.text for other in memory.linked}
    return {link.id: texts.get(link.id, "") for link in memory.related if link.relation == "same"}


def unforget(run: Invocation, id: IdArgument, passphrase_file: PassphraseFileOption = None) -> None:
    """Bring a forgotten memory back, as it was.

    \b
    Example:
      hivenode owner unforget 3fa85f64
    """
    _show(run, _rule(run, id, passphrase_file, lambda _: Unforget()))


def forgotten(run: Invocation, passphrase_file: PassphraseFileOption = None) -> None:
    """List what has been forgotten.

    \b
    Example:
      hivenode owner forgotten
    """
    found = run.call(UnlockedOwner(run, passphrase_file).proved(ListForgotten()))
    lines = [f"{each.id[:SHORT_ID]}  {each.text}  [{each.project or 'global'}]" for each in found.results]
    lines += more(found.omitted)
    run.reply(found, lines or ["Nothing is forgotten."])


def pin(run: Invocation, id: IdArgument, passphrase_file: PassphraseFileOption = None) -> None:
    """Keep a memory from going stale, and mark it for every context.

    \b
    Example:
      hivenode owner pin 3fa85f64
    """
    _show(run, _rule(run, run.call(Show(id=id)).id, passphrase_file, lambda memory: Pin(memory=memory)))


def unpin(run: Invocation, id: IdArgument, passphrase_file: PassphraseFileOption = None) -> None:
    """Let a pinned memory age again.

    \b
    Example:
      hivenode owner unpin 3fa85f64
    """
    _show(run, _rule(run, run.call(Show(id=id)).id, passphrase_file, lambda memory: Unpin(memory=memory)))


def acts_of(verdicts: Verdicts) -> UnsignedActs:
    return [
        (t, (Approve if t.approves else Reject)(memory=t.memory, replacement=t.replacement))
        for t in verdicts.targets
        if t.memory
    ]


def _judge(
    run: Invocation,
    items: list[str] | None,
    everything: bool,
    passphrase_file: Path | None,
    body: type[Approve | Reject],
) -> None:
    if bool(items) == everything:
        raise HivenodeError("invalid", "give either ids from `hivenode review`, or --all")
    # The verdicts are prepared before the passphrase is asked for, so that what arrives meanwhile is not
    # judged unseen.
    verdicts = run.call(PrepareVerdicts(ids=items or None, approve=body is Approve))
    UnlockedOwner(run, passphrase_file).sign(acts_of(verdicts))
    done = "approved" if body is Approve else "rejected"
    lines = [memory_line(run.call(Show(id=id)), None) for id in verdicts.ids[: 0 if run.as_json else _LISTED]]
    run.reply({done: verdicts.ids}, [*lines, f"{done.capitalize()} {counted(len(verdicts.ids), 'item')}."])


def approve(
    run: Invocation,
    items: ItemsArgument = None,
    everything: AllOption = False,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Accept held writes and corrections, for good and on every device.

    What they replace or reverse is superseded. Given a contested memory, it dismisses the objections so far.

    \b
    Examples:
      hivenode owner approve 3fa85f64 9c1e07b2
      hivenode owner approve --all
    """
    _judge(run, items, everything, passphrase_file, Approve)


def reject(
    run: Invocation,
    items: ItemsArgument = None,
    everything: AllOption = False,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Turn down held writes and corrections, for good and on every device.

    They stay as refuted history, and what they disputed stands again. Given any other live memory, it
    withdraws the support so far.

    \b
    Example:
      hivenode owner reject 3fa85f64
    """
    _judge(run, items, everything, passphrase_file, Reject)
