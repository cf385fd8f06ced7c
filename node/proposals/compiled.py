"""Compiles the ledger to JSON and Markdown. Stored text is escaped, so it cannot add Markdown structure."""

import hashlib
import json
import re
from collections.abc import Iterator

import msgspec

from hivenode.node.schema.proposals import Attribution, Cited, Compiled, Proposal, Transition

# This matches markup, and the characters that turn a bare address into a link. An underscore within a word is
# not markup.
_MARKUP = re.compile(r"[\\`*\[\]|~#$@{}]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)
_OPENS_A_BLOCK = re.compile(r"^(\d*)([-+=:.)])")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_UNSAFE = re.compile("[&<>\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def _plain(text: str) -> str:
    escaped = _MARKUP.sub(lambda match: f"\\{match[0]}", text)
    return _UNSAFE.sub(lambda match: _ENTITIES.get(match[0], "\ufffd"), escaped)


def _quotation(text: str) -> Iterator[str]:
    yield ""
    lines = text.expandtabs(4).split("\n")
    for number, line in enumerate(lines, 1):
        words = line.strip(" ")
        indent = "&nbsp;" * (len(line.rstrip(" ")) - len(words))
        shown = indent + _OPENS_A_BLOCK.sub(r"\1\\\2", _plain(words))
        # Two closing spaces keep the line break.
        yield f"> {shown}{'  ' * (number < len(lines))}" if shown else ">"
    yield ""


def _signed(event: Attribution) -> str:
    who = f"{'the owner' if event.by_owner else event.agent} on {event.device_name}"
    given = {
        "session": event.session,
        "held task" if event.task_id else "task": event.task,
        "commit": event.commit,
    }
    return (
        _plain(", ".join([who, *(f"{name} {value}" for name, value in given.items() if value)]))
        + f", {event.time}"
    )


def _evidence(cited: list[Cited]) -> Iterator[str]:
    for each in cited:
        yield (
            f"Evidence: {_plain(each.label)} ({_plain(each.type)}, {each.size} bytes, "
            f"SHA-256 {each.digest}), {each.visibility}; "
            f"retention of {each.retention_days} days is declared, not enforced."
        )
        yield from _quotation(each.content) if each.content else [""]


def _transition(step: Transition) -> Iterator[str]:
    yield from (f"### {step.action.replace('_', ' ').capitalize()}: {step.id}", "", f"- By: {_signed(step)}")
    facts = {
        "Considered": ", ".join(step.considered) or (step.no_evaluation and "no evaluation"),
        "Successor": step.superseded_by,
        "Reverted revision": step.revision,
        "Reference": step.reference,
    }
    yield from (f"- {name}: {_plain(value)}" for name, value in facts.items() if isinstance(value, str))
    yield from _quotation(step.why)


def _section(proposal: Proposal) -> Iterator[str]:
    yield from (f"## {proposal.id}: {proposal.status}", "")
    facts = {
        "Kind": proposal.kind,
        "Subject": proposal.subject,
        "Revision": proposal.revision,
        "Project": proposal.project,
        "Asks to supersede": proposal.supersedes,
        "Retries": proposal.retries,
        "Head": proposal.head,
    }
    yield from (f"- {name}: {_plain(value)}" for name, value in facts.items() if value)
    yield from (f"- By: {_signed(proposal)}", "", "Change:", *_quotation(proposal.change))
    yield from ("Motivation:", *_quotation(proposal.why), *_evidence(proposal.evidence))
    for each in proposal.evaluations:
        yield from (f"### Evaluation: {each.id}", "", f"- By: {_signed(each)}")
        yield from (f"- Method: {_plain(each.method)}", f"- Result: {_plain(each.result)}")
        yield from (f"- Metric: {_plain(name)} = {value!r}" for name, value in each.metrics.items())
        yield from (f"- Link: {_plain(link)}" for link in each.links)
        yield from (*_quotation(each.why), *_evidence(each.evidence))
    for step in proposal.lifecycle:
        yield from _transition(step)


def compiled(proposals: list[Proposal]) -> Compiled:
    """Compile proposals that are given oldest first, so that a new one adds to the end of each file."""
    listed = msgspec.to_builtins(proposals)
    snapshot = hashlib.sha256(json.dumps(listed).encode()).hexdigest()[:32]
    lines = [
        "# Proposals",
        "",
        f"Compiled by `hivenode proposal compile` from snapshot {snapshot}. Drafts are left out.",
        "",
    ]
    lines += [line for proposal in proposals if proposal.status != "draft" for line in _section(proposal)]
    return Compiled(
        json=json.dumps({"format": 1, "snapshot": snapshot, "proposals": listed}, indent=2) + "\n",
        markdown="\n".join(lines),
        snapshot=snapshot,
        proposals=len(proposals),
    )
