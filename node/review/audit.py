"""What needs attention among the live memories. `advice.py` has the command that settles each thing."""

from collections.abc import Iterator
from itertools import combinations

from hivenode.crdt.anchors.view import anchor_sets
from hivenode.crdt.memories.bodies import CLAIM_KINDS
from hivenode.crdt.memories.confidence import decayed, has_aged, support_times
from hivenode.crdt.units import DAY_MS
from hivenode.crdt.views.view import LIVE_STATES, MemoryView
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.anchors.statuses import AnchorStatuses
from hivenode.node.clock import now_ms
from hivenode.node.handlers import handler
from hivenode.node.memories.bookkeeping import is_bookkeeping
from hivenode.node.memories.presenter import MemoryPresenter, size_of
from hivenode.node.notes.replies import broken_links
from hivenode.node.relations.anchored import one_of_each_group
from hivenode.node.relations.matcher import Matcher
from hivenode.node.review.advice import broken_link, finding
from hivenode.node.review.conflicts import Conflicts, Problem
from hivenode.node.review.duplicates import NearDuplicates, says_the_same
from hivenode.node.review.self_corrections import says_it_corrects
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.review import Audit, Finding, Findings

_GROUP_LISTED = 10
# An audit spends at most this long on checking anchors, and on finding what this many texts may correct.
_ANCHOR_SECONDS, _MOST_CORRECTIONS_MATCHED = 30, 100


class _Survey:
    """The ids of the live memories that need a closer look."""

    def __init__(self, reader: ScopedReader, request: Audit) -> None:
        self.projects, self._aliases = reader.projects(request), reader.project_aliases
        self.at_ms = now_ms()
        self.duplicates = NearDuplicates()
        # The memories that fill a slot or replace another, and so may have rivals.
        self.linked: list[bytes] = []
        self.anchored: list[MemoryView] = []
        # The memories that have a problem by themselves, by the problem's name.
        self.having: dict[str, list[bytes]] = {
            problem: []
            for problem in ("contested", "unlinked_correction", "volatile", "stale", "aged_decision")
        }

    def covers(self, view: MemoryView) -> bool:
        is_live = view.kind in CLAIM_KINDS and view.state_at(self.at_ms) in LIVE_STATES
        return is_live and is_among(view.project, self.projects)

    def visit(self, view: MemoryView) -> None:
        if not self.covers(view):
            return
        if problem := self._problem_of(view):
            self.having[problem].append(view.id)
        if view.key or view.replaces:
            self.linked.append(view.id)
        if anchor_sets(view) and not view.replaced_by:
            self.anchored.append(view)
        # A memory that fills a slot, or has been replaced, is expected to resemble others.
        if not view.key and not view.replaced_by:
            self.duplicates.add(view, view.project and self._aliases.main_name(view.project))

    def _problem_of(self, view: MemoryView) -> str | None:
        if view.state == "contested" or view.disputed_by:
            return "contested"
        if decayed(view, self.at_ms).is_stale:
            return "stale"
        if has_aged(view, self.at_ms):
            return "aged_decision"
        if view.volatile and self.at_ms - max(support_times(view.belief), default=view.created_ms) >= DAY_MS:
            return "volatile"
        is_unlinked = view.kind != "task" and not (view.replaces or view.replaced_by)
        return "unlinked_correction" if is_unlinked and says_it_corrects(view.text) else None


@handler
async def audit(request: Audit, hive: ScopedHive, checkouts: Checkouts, matcher: Matcher) -> Findings:
    await matcher.nearly_caught_up()
    with hive.reading() as reader:
        survey = _Survey(reader, request)
    await hive.visit_views(survey.visit)
    anchors = AnchorStatuses(checkouts, hive, request.worktree, request.project, _ANCHOR_SECONDS)
    if survey.anchored:
        survey.anchored = await hive.read_in_thread(lambda r: list(one_of_each_group(r, survey.anchored)))
    await anchors.check(survey.anchored)
    unlinked = survey.having["unlinked_correction"][:_MOST_CORRECTIONS_MATCHED]
    corrected = {memory: await matcher.nearest_older(hive, memory) for memory in unlinked}

    def read(reader: ScopedReader) -> Findings:
        presenter = MemoryPresenter(reader, survey.at_ms, anchors=anchors, projects=survey.projects)
        return _findings(
            presenter, survey, _problems(reader, survey, anchors, corrected), bounded(request.limit)
        )

    return await hive.read_in_thread(read)


def _problems(
    reader: ScopedReader, survey: _Survey, anchors: AnchorStatuses, corrected: dict[bytes, bytes | None]
) -> list[Problem]:
    """Everything that is wrong, with what can mislead an agent most at the top."""
    search = Conflicts(survey.at_ms, survey.covers)
    conflicts = [
        *search.rivalries(reader, survey.linked),
        *search.opposed_pairs(reader, reader.memories_with_links()),
    ]
    pairs = {frozenset(pair) for _, group in conflicts for pair in combinations(group[:_GROUP_LISTED], 2)}
    alone = {problem: [(problem, [memory]) for memory in ids] for problem, ids in survey.having.items()}
    unlinked = [
        ("unlinked_correction", [memory, *filter(None, [corrected.get(memory)])])
        for memory in survey.having["unlinked_correction"]
        if not _is_dismissed(reader, memory, corrected.get(memory))
    ]
    statuses = {view.id: {anchor.status for anchor in anchors.of(view)} for view in survey.anchored}
    return [
        *conflicts,
        *alone["contested"],
        *unlinked,
        *(("code_gone", [memory]) for memory, found in statuses.items() if "gone" in found),
        *(
            ("code_changed", [m])
            for m, found in statuses.items()
            if "changed" in found and "gone" not in found
        ),
        *(("near_duplicate", group) for group in _repeats(reader, survey.duplicates, pairs)),
        *alone["volatile"],
        *alone["stale"],
        *alone["aged_decision"],
    ]


def _is_dismissed(reader: ScopedReader, memory: bytes, corrected: bytes | None) -> bool:
    """Whether someone has related a text that says it corrects something, to that or to anything else."""
    nearest = reader.relation_between(memory, corrected) if corrected else None
    return any(signed and signed.is_confirmed for signed in (nearest, *reader.relations_of(memory)))


def _findings(presenter: MemoryPresenter, survey: _Survey, problems: list[Problem], limit: int) -> Findings:
    findings: list[Finding] = []
    room, reader = limits.RESULT_CHARS, presenter.reader
    for problem, group in problems[:limit]:
        views = reader.each(group[:_GROUP_LISTED])
        room -= sum(map(size_of, views))
        if room < 0 and findings:
            break
        if len(views) == len(group[:_GROUP_LISTED]):
            findings.append(finding(presenter, problem, views))
    # Double brackets in a shared skill's scripts are code, and no links.
    broken = [
        (note, name)
        for note, name in broken_links(reader, survey.projects)
        if not is_bookkeeping(reader.require(note))
    ]
    findings += [broken_link(presenter, note, name) for note, name in broken[: limit - len(findings)]]
    return Findings(findings, len(problems) + len(broken) - len(findings))


def _repeats(
    reader: ScopedReader, duplicates: NearDuplicates, conflicting: set[frozenset[bytes]]
) -> Iterator[list[bytes]]:
    def is_open(one: MemoryView, other: MemoryView) -> bool:
        signed = reader.relation_between(one.id, other.id)
        is_settled = frozenset([one.id, other.id]) in conflicting or (signed and signed.is_confirmed)
        return not is_settled and says_the_same(one.text, other.text)

    for group in duplicates.groups():
        views = reader.each(group[:_GROUP_LISTED])
        for view in views:
            if same := [other.id for other in views if other is not view and is_open(view, other)]:
                yield [view.id, *same]
                break
