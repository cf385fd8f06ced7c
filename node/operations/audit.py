"""What needs attention among the live memories, and the command that settles each thing."""

import shlex
from collections.abc import Iterator
from itertools import chain

from hivenode.crdt import limits
from hivenode.crdt.memory.confidence import base_score, decayed
from hivenode.crdt.memory.view import LIVE_STATES, RECORD_KINDS, MemoryView
from hivenode.crdt.replica import Replica
from hivenode.node.access.lens import Lens, is_among
from hivenode.node.access.tokens import Scope
from hivenode.node.api.handlers import handler
from hivenode.node.clock import now_ms
from hivenode.node.node import Node
from hivenode.node.presenting.links import rivals
from hivenode.node.presenting.memories import Presenter, size_of
from hivenode.node.presenting.notes import broken_links
from hivenode.node.schema.fields import SHORT_ID, bounded
from hivenode.node.schema.upkeep import Audit, Finding, Findings
from hivenode.node.search.similar import NearDuplicates, says_the_same
from hivenode.node.store.scans import visit_views

_GROUP_LISTED = 10


class _Survey:
    """The ids of the live memories that need a closer look."""

    def __init__(self, lens: Lens, request: Audit) -> None:
        self.projects, self._aliases = lens.projects(request), lens.project_aliases
        self.at_ms = now_ms()
        self.duplicates = NearDuplicates()
        self.linked: list[bytes] = []
        self.contested: list[bytes] = []
        self.stale: list[bytes] = []

    def visit(self, replica: Replica, view: MemoryView) -> None:
        if (
            view.kind in RECORD_KINDS
            or view.state_at(self.at_ms) not in LIVE_STATES
            or not is_among(view.project, self.projects)
        ):
            return
        if view.state == "contested" or view.disputed_by:
            self.contested.append(view.id)
        elif decayed(view, self.at_ms).is_stale:
            self.stale.append(view.id)
        if view.key or view.replaces:
            self.linked.append(view.id)
        # What has a slot or a replacement is like its neighbours on purpose.
        if not view.key and not view.replaced_by:
            self.duplicates.add(view, view.project and self._aliases.main_name(view.project))


@handler
async def audit(node: Node, request: Audit, scope: Scope) -> Findings:
    with node.reading(scope) as lens:
        survey = _Survey(lens, request)
    await visit_views(node.store, survey.visit)
    return await node.store.read_in_thread(
        lambda replica: _findings(Lens(replica, scope), survey, bounded(request.limit))
    )


def _findings(lens: Lens, survey: _Survey, limit: int) -> Findings:
    conflicts = list(_conflicts(lens, survey.linked))
    rivalries = set(map(frozenset, conflicts))
    found = list(
        chain(
            (("conflict", group) for group in conflicts),
            (("contested", [memory]) for memory in survey.contested),
            (
                ("near_duplicate", g)
                for g in _repeats(lens, survey.duplicates)
                if frozenset(g) not in rivalries
            ),
            (("stale", [memory]) for memory in survey.stale),
        )
    )
    findings: list[Finding] = []
    room, presenter = limits.RESULT_CHARS, Presenter(lens, survey.at_ms)
    for problem, group in found[:limit]:
        views = sorted(lens.each(group[:_GROUP_LISTED]), key=_standing, reverse=True)
        room -= sum(map(size_of, views))
        if room < 0 and findings:
            break
        if len(views) == len(group[:_GROUP_LISTED]):
            findings.append(_finding(presenter, problem, views))
    broken = list(broken_links(lens, survey.projects))
    for note, name in broken[: limit - len(findings)]:
        findings.append(
            Finding(
                problem="broken_link",
                memories=presenter.memories(lens.each([note])),
                command=shlex.join(["hivenode", "note", "edit", "--", name]),
                advice=f"to write the note that [[{name}]] leads to, or else correct the link",
            )
        )
    return Findings(findings, len(found) + len(broken) - len(findings))


def _conflicts(lens: Lens, linked: list[bytes]) -> Iterator[list[bytes]]:
    reported: set[bytes] = set()
    for view in lens.each(linked):
        if view.id not in reported and (others := rivals(lens, view, now_ms())):
            group = [view.id, *(other.id for other in others)]
            reported.update(group)
            yield group


def _repeats(lens: Lens, duplicates: NearDuplicates) -> Iterator[list[bytes]]:
    for group in duplicates.groups():
        views = lens.each(group[:_GROUP_LISTED])
        for view in views:
            if len(same := [other.id for other in views if says_the_same(view.text, other.text)]) > 1:
                yield same
                break


def _standing(view: MemoryView) -> tuple[float, int]:
    return round(base_score(view.belief), 3), view.created_ms


def _finding(presenter: Presenter, problem: str, views: list[MemoryView]) -> Finding:
    first, *others = (view.id.hex()[:SHORT_ID] for view in views)
    corrections = presenter.lens.each(views[0].disputed_by)
    if problem == "contested" and corrections:
        views = [*views, corrections[0]]
        command = f"owner approve {corrections[0].id.hex()[:SHORT_ID]}"
        advice = "if the correction is right; `owner reject` if it is wrong"
    elif problem == "contested":
        command, advice = f"owner reject {first}", "if it is wrong; `owner approve` if it holds"
    elif problem == "stale":
        command, advice = (
            f"support {first} --channel sense",
            "if you see that it still holds; `retract` if not",
        )
    else:
        command = f"owner reject {' '.join(others)}"
        advice = f"if {first} is the right one" if problem == "conflict" else f"if {first} says it all"
    return Finding(
        problem=problem, memories=presenter.memories(views), command=f"hivenode {command}", advice=advice
    )
