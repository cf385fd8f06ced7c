"""What needs attention among the live memories, and the command that settles each thing."""

import shlex
from collections.abc import Iterator
from itertools import chain

from hivenode.crdt.memories.bodies import CLAIM_KINDS
from hivenode.crdt.memories.confidence import base_score, decayed
from hivenode.crdt.views.view import LIVE_STATES, MemoryView
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.clock import now_ms
from hivenode.node.handlers import handler
from hivenode.node.memories.links import rivals
from hivenode.node.memories.presenter import MemoryPresenter, size_of
from hivenode.node.memories.similar import NearDuplicates, says_the_same
from hivenode.node.notes.replies import broken_links
from hivenode.node.schema.fields import SHORT_ID, bounded
from hivenode.node.schema.review import Audit, Finding, Findings

_GROUP_LISTED = 10


class _Survey:
    """The ids of the live memories that need a closer look."""

    def __init__(self, reader: ScopedReader, request: Audit) -> None:
        self.projects, self._aliases = reader.projects(request), reader.project_aliases
        self.at_ms = now_ms()
        self.duplicates = NearDuplicates()
        # The memories that fill a slot or replace another, and so may have rivals.
        self.linked: list[bytes] = []
        self.contested: list[bytes] = []
        self.stale: list[bytes] = []

    def visit(self, view: MemoryView) -> None:
        if (
            view.kind not in CLAIM_KINDS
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
        # A memory that fills a slot, or has been replaced, is expected to resemble others.
        if not view.key and not view.replaced_by:
            self.duplicates.add(view, view.project and self._aliases.main_name(view.project))


@handler
async def audit(request: Audit, hive: ScopedHive) -> Findings:
    with hive.reading() as reader:
        survey = _Survey(reader, request)
    await hive.visit_views(survey.visit)
    return await hive.read_in_thread(lambda reader: _findings(reader, survey, bounded(request.limit)))


def _findings(reader: ScopedReader, survey: _Survey, limit: int) -> Findings:
    conflicts = list(_conflicts(reader, survey.linked))
    rivalries = set(map(frozenset, conflicts))
    found = list(
        chain(
            (("conflict", group) for group in conflicts),
            (("contested", [memory]) for memory in survey.contested),
            (
                ("near_duplicate", g)
                for g in _repeats(reader, survey.duplicates)
                if frozenset(g) not in rivalries
            ),
            (("stale", [memory]) for memory in survey.stale),
        )
    )
    findings: list[Finding] = []
    room, presenter = limits.RESULT_CHARS, MemoryPresenter(reader, survey.at_ms)
    for problem, group in found[:limit]:
        views = sorted(reader.each(group[:_GROUP_LISTED]), key=_standing, reverse=True)
        room -= sum(map(size_of, views))
        if room < 0 and findings:
            break
        if len(views) == len(group[:_GROUP_LISTED]):
            findings.append(_finding(presenter, problem, views))
    broken = list(broken_links(reader, survey.projects))
    for note, name in broken[: limit - len(findings)]:
        findings.append(
            Finding(
                problem="broken_link",
                memories=presenter.memories(reader.each([note])),
                command=shlex.join(["hivenode", "note", "edit", "--", name]),
                advice=f"to write the note that [[{name}]] leads to, or else correct the link",
            )
        )
    return Findings(findings, len(found) + len(broken) - len(findings))


def _conflicts(reader: ScopedReader, linked: list[bytes]) -> Iterator[list[bytes]]:
    reported: set[bytes] = set()
    for view in reader.each(linked):
        if view.id not in reported and (others := rivals(reader, view, now_ms())):
            group = [view.id, *(other.id for other in others)]
            reported.update(group)
            yield group


def _repeats(reader: ScopedReader, duplicates: NearDuplicates) -> Iterator[list[bytes]]:
    for group in duplicates.groups():
        views = reader.each(group[:_GROUP_LISTED])
        for view in views:
            if len(same := [other.id for other in views if says_the_same(view.text, other.text)]) > 1:
                yield same
                break


def _standing(view: MemoryView) -> tuple[float, int]:
    """A sort key that ranks memories by their confidence before decay, and then by how new they are."""
    return round(base_score(view.belief), 3), view.created_ms


def _finding(presenter: MemoryPresenter, problem: str, views: list[MemoryView]) -> Finding:
    first, *others = (view.id.hex()[:SHORT_ID] for view in views)
    corrections = presenter.reader.each(views[0].disputed_by)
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
