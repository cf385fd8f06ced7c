"""`audit --fix`: shows each finding, and settles it with one key.

The person at the terminal is the source, so what they decide is written with the channel `told`. Nothing here
needs the owner's key.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from hivenode.cli.invocation import Invocation
from hivenode.cli.memories.render import memory_line
from hivenode.cli.project import worktree_field
from hivenode.cli.render import preview
from hivenode.cli.terminal import counted, say, single_keys
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.views.view import LIVE_STATES
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.memories import Memory, Relate, Relation, Retract, Show, Support
from hivenode.node.schema.review import Finding

_TITLES = {
    "unlinked_correction": "It says that it corrects something, and replaces nothing",
    "code_changed": "Its code has changed",
    "code_gone": "Its code is gone",
    "volatile": "Volatile, and not seen for a day",
    "aged_decision": "A decision that nobody has confirmed for half a year",
}
_ABOUT_ONE_MEMORY = ("code_changed", "code_gone", "volatile", "stale", "aged_decision", "contested")
_FULL_CHARS = 2_000


class _Choice(NamedTuple):
    key: str
    label: str
    requests: list[Relate | Support | Retract]


def finding_lines(finding: Finding, project: str | None, *, is_numbered: bool = False) -> list[str]:
    title = _TITLES.get(finding.problem) or finding.problem.replace("_", " ").capitalize()
    numbers = [f"{at} " if is_numbered else "" for at in range(1, len(finding.memories) + 1)]
    lines = [
        f"  {number}{memory_line(memory, project)}"
        for number, memory in zip(numbers, finding.memories, strict=True)
    ]
    return [f"{title.replace('Near duplicate', 'Near-duplicate')}:", *lines]


def _choices(finding: Finding, caller: dict[str, Any]) -> list[_Choice]:
    memories = finding.memories

    def relating(kept: Memory, relation: Relation, channel: Any = None) -> list[Relate | Support | Retract]:
        others = (other for other in memories if other is not kept)
        return [
            Relate(new=kept.id, old=old.id, relation=relation, channel=channel, **caller) for old in others
        ]

    if finding.problem == "broken_link" or (finding.problem == "unlinked_correction" and not memories[1:]):
        return []
    if finding.problem in _ABOUT_ONE_MEMORY and not memories[1:]:
        told = {"id": memories[0].id, "channel": "told", **caller}
        return [
            _Choice("y", "it still holds", [Support(worktree=worktree_field(), **told)]),
            _Choice("n", "retract it", [Retract(**told)]),
        ]
    if finding.problem == "contested":
        old, correction = memories
        return [
            _Choice("1", "1 is right", [Retract(id=correction.id, channel="told", **caller)]),
            _Choice(
                "2",
                "2 is right",
                [Relate(new=correction.id, old=old.id, relation="replaces", channel="told", **caller)],
            ),
        ]
    keeping = [
        _Choice(str(at), f"{at} is right", relating(memory, "replaces", "told"))
        for at, memory in enumerate(memories[:9], 1)
        # One key must not end a global memory for the sake of one project's.
        if not memory.project or all(other.project for other in memories)
    ]
    if finding.problem == "conflict":
        return keeping
    oldest, *newer = sorted(memories, key=lambda memory: memory.created)
    same: list[Relate | Support | Retract] = [
        Relate(new=new.id, old=oldest.id, relation="same", **caller) for new in newer
    ]
    return [
        *keeping,
        _Choice("s", "they say the same", same),
        _Choice("d", "distinct: both hold", relating(memories[0], "distinct")),
    ]


def settle_each(run: Invocation, findings: list[Finding], read_fields: dict[str, Any]) -> None:
    caller = {name: read_fields[name] for name in ("agent", "session")}
    settled = 0
    with single_keys() as next_key:
        for at, finding in enumerate(findings, 1):
            if settled and not _is_still_open(run, finding):
                settled += 1
                continue
            heading, *listed = finding_lines(
                finding, read_fields["project"], is_numbered=bool(finding.memories[1:])
            )
            say("", f"[{at} of {len(findings)}] {heading}", *listed, *_whole_texts(finding))
            choices = _choices(finding, caller)
            if not choices:
                say(f"  `{finding.command}` {finding.advice}")
            key = _ask(choices, next_key)
            if key == "q":
                break
            settled += any(_carry_out(run, choice) for choice in choices if choice.key == key)
    say("", f"Settled {settled} of {counted(len(findings), 'finding')}.")


def _whole_texts(finding: Finding) -> list[str]:
    """The texts that their one-line previews cut short, since a person cannot judge half a statement."""
    return [
        f"  {memory.id[:SHORT_ID]} in full: {text[:_FULL_CHARS]}"
        for memory in finding.memories
        if (text := " ".join(memory.text.split())) != preview(memory.text) and memory.kind != "note"
    ]


def _is_still_open(run: Invocation, finding: Finding) -> bool:
    """Whether an earlier answer has left all of a finding's memories as they were."""
    now = (run.call(Show(id=memory.id)) for memory in finding.memories)
    return all(
        after.state in LIVE_STATES and after.replaced_by == before.replaced_by
        for before, after in zip(finding.memories, now, strict=True)
    )


def _ask(choices: list[_Choice], next_key: Callable[[], str]) -> str:
    labels = {choice.key: choice.label for choice in choices} | {"k": "skip", "q": "quit"}
    say("  " + "   ".join(f"[{key}] {label}" for key, label in labels.items()))
    while (key := next_key().lower() or "q") not in labels:
        pass
    return key


def _carry_out(run: Invocation, choice: _Choice) -> bool:
    try:
        replies = [run.call(request) for request in choice.requests]
    except HivenodeError as error:
        say(f"  Not settled: {error.message}")
        return False
    say(f"  Done: {choice.label}.", *(f"  {remark}" for reply in replies for remark in reply.remarks))
    return True
