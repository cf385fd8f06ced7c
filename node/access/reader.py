"""One snapshot of the hive, as one caller may see it.

What is outside a token's scope does not exist for that token. Handlers have no other way to read, so this is
the one place that must get that right: every method that gives out a view or an entry checks the scope,
apart from the two that compare hives.
Aliases, devices, settings and change numbers belong to no project, and are given whole. The methods that give
them say what a handler may do with them.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import IntEnum
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from propcache import cached_property

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.governance.bodies import Approve, Verdict, decode_governance
from hivenode.crdt.governance.policies import Policy, policy_id
from hivenode.crdt.memories.text import subject_of
from hivenode.crdt.names.aliases import Aliases, Space, aliases_in
from hivenode.crdt.notes.view import NoteLookup, NoteView, is_undone_note
from hivenode.crdt.relations.view import RelationLookup, RelationView, relation_between, relations_under
from hivenode.crdt.tasks.routing import RoutingView, routings_in
from hivenode.crdt.tools.view import LinkLookup, LinkView, links_under
from hivenode.crdt.views.history import memories_as_of
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.views.replica import Replica
from hivenode.crdt.views.stored import Change, Listing, project_code
from hivenode.crdt.views.view import MemoryView
from hivenode.crdt.views.view_entries import ViewEntries
from hivenode.crdt.views.visibility import NoSuchMemory, require_visible
from hivenode.node.access import judgements, tokens
from hivenode.node.access.holds import RESEMBLES_FORGOTTEN
from hivenode.node.access.scope import UNBOUNDED, Projects, Scope, is_among
from hivenode.node.home.layout import FIRST
from hivenode.node.schema.fields import ReadFields

# A scan of the whole hive must not keep an answer for each memory.
_KEPT_ANSWERS = 1_000

T = TypeVar("T")


class ScopedReader:
    def __init__(self, replica: Replica, scope: Scope = UNBOUNDED, *, is_snapshot: bool = False) -> None:
        """`is_snapshot` says that nothing writes to the replica while this reads it."""
        self._replica = replica
        self._views = replica.views
        self._scope = scope
        self.hive_id = replica.hive.id
        self._readable = self.with_global(scope.projects) if scope.projects else None
        if scope.assigned is not None:
            assigned = self.with_global(scope.assigned)
            self._readable = assigned if self._readable is None else assigned & self._readable
        # Subjects as they were, by subject and time.
        self._past: dict[tuple[bytes, int], dict[bytes, MemoryView]] = {}
        # In a snapshot, the latest answers of `once`.
        self._answers: dict[Hashable, Any] | None = {} if is_snapshot else None

    @property
    def scope(self) -> Scope:
        return self._scope

    @property
    def readable(self) -> Projects:
        return self._readable

    @property
    def authority(self) -> Authority:
        """The devices and settings, which belong to no project."""
        return self._replica.authority

    def aliases(self, space: Space) -> Aliases:
        """All the aliases of a space, whatever the scope.

        Aliases belong to no project, so a handler must show a token only the aliases of names that it can
        see.
        """
        return aliases_in(self._views, space)

    @cached_property
    def project_aliases(self) -> Aliases:
        return self.aliases("project")

    def routing_policies(self) -> list[RoutingView]:
        return [each for each in routings_in(self._views) if is_among(each.project, self.readable)]

    def with_global(self, projects: Iterable[str]) -> frozenset[str | None]:
        """These projects under all their aliases, and None for global memories unless the hive has none."""
        names = [name for project in projects for name in self.project_aliases.group(project)]
        return frozenset([None, *names] if self._scope.assigned is None else names)

    def projects(self, fields: ReadFields) -> Projects:
        """The projects that a read covers. Naming a project that is outside the scope is refused."""
        if fields.all_projects or not (fields.project or fields.is_global):
            return self.readable
        if fields.is_global or not fields.project:
            return frozenset([None])
        project = fields.project.strip()
        if not is_among(project, self.readable):
            raise self._beyond_scope()
        return self.with_global([project])

    def is_writable(self, project: str | None) -> bool:
        """Whether the scope allows a write to a project.

        A global memory reaches every project, so a token with chosen projects can read those but not write
        them.
        """
        return self.readable is None or (project is not None and project in self.readable)

    def require_writable(self, project: str | None) -> None:
        if not self.is_writable(project):
            raise self._beyond_scope()

    def _beyond_scope(self) -> HivenodeError:
        if not self.scope.projects:
            return HivenodeError(
                "invalid",
                f"that project is not assigned to {self.scope.hive}; `hivenode hive list` says which are",
            )
        return HivenodeError(
            "unauthorized",
            f"this token is for {', '.join(self.scope.projects)}; give one of those as the project",
        )

    def _covers(self, view: MemoryView) -> bool:
        if self.scope.id and view.held == RESEMBLES_FORGOTTEN:
            return False
        # An erased memory no longer records its project, so a token with chosen projects never sees one.
        return self.readable is None or (view.project in self.readable and view.state != "erased")

    def _shows(self, view: MemoryView) -> bool:
        return not view.is_hidden and self._covers(view) and not is_undone_note(view)

    def get(self, memory: bytes) -> MemoryView | None:
        view = self._views.get(memory)
        return view if view and self._shows(view) else None

    def get_even_if_hidden(self, memory: bytes) -> MemoryView | None:
        view = self._views.get(memory)
        return view if view and self._covers(view) else None

    def require(self, memory: bytes) -> MemoryView:
        view = self.get_even_if_hidden(memory)
        if view is None:
            raise NoSuchMemory(memory)
        return require_visible(view)

    def under(self, subject: bytes) -> list[MemoryView]:
        return self.each(self._views.memories_under(subject))

    def with_the_words_of(self, view: MemoryView) -> list[MemoryView]:
        """What has the text of a view from another hive, or for a note its name. Some may be hidden.

        This and `copy_of` do not check the scope, so they are only for a reader that has no bounds.
        """
        if view.kind == "note":
            return list(self.look_up(NoteLookup.NAME, casefolded(NoteView.of(view).detail.name)))
        found = map(self._views.get, self._views.memories_under(subject_of(self.hive_id, view.text)))
        return list(filter(None, found))

    def copy_of(self, view: MemoryView) -> MemoryView | None:
        """This hive's copy of a memory or note from another hive, even if it is forgotten or erased."""
        projects = self.with_global([view.project or ""]) - {None}
        for own in self.with_the_words_of(view):
            if own.state == "erased" or (
                own.project in projects and (own.is_hidden or own.kind == view.kind)
            ):
                return own
        return None

    def all(self, after: bytes | None = None) -> Iterator[MemoryView]:
        """Every view that is not hidden, in order of id."""
        return (view for view in self._views.all(after) if self._shows(view))

    def entries_of(self, memory: bytes) -> ViewEntries:
        return ViewEntries(self._replica, self.require(memory))

    def verdicts(self) -> Iterator[tuple[int, MemoryView, MemoryView | None, bool]]:
        """The owner's verdicts in order: each one's seq, memory and replacement, and whether it approves."""
        for act in filter(self._replica.counts, self._replica.entries.acts()):
            if isinstance(body := decode_governance(act.body), Verdict) and (view := self.get(body.memory)):
                replacement = self.get(body.replacement) if body.replacement else None
                if replacement or not body.replacement:
                    yield act.seq, view, replacement, isinstance(body, Approve)

    def policies_for(self, reason: str, project: str | None) -> dict[bytes, Policy]:
        """The policies on one reason under any of a project's names, whether in force or ended."""
        if not (policies := self.authority.policies):
            return {}
        names = sorted(self.project_aliases.group(project)) if project else [""]
        return {key: policies[key] for name in names if (key := policy_id(reason, name)) in policies}

    def was_ever_written(self, subject: bytes) -> bool:
        """Whether the set has any entry under a subject.

        This is always False for a token with chosen projects, because a subject without a view is in no
        project.
        """
        return self.readable is None and bool(self._replica.entries.under(subject))

    def as_of(self, today: MemoryView, time_ms: int) -> MemoryView | None:
        """A memory as it was at a time, or None if nobody had written it by then."""
        if not self._covers(today):
            return None
        if today.is_hidden:
            return today
        # One text can be a memory in many projects, and one fold gives them all.
        if (today.subject, time_ms) not in self._past:
            self._past[today.subject, time_ms] = memories_as_of(self._replica, today.subject, time_ms)
        return self._past[today.subject, time_ms].get(today.id)

    def each(self, memories: Iterable[bytes]) -> list[MemoryView]:
        return [view for memory in memories if (view := self.get(memory))]

    def look_up(self, lookup: IntEnum, name: str = "") -> Iterator[MemoryView]:
        return (view for view in self._views.look_up(lookup, name) if self._shows(view))

    def has_any(self, lookup: IntEnum) -> bool:
        """Whether a lookup is worth reading. It may hold nothing that this caller can see."""
        return self._views.has_any(lookup)

    def listings(self, lookup: IntEnum) -> Iterator[Listing]:
        return (each for each in self._views.listings(lookup) if is_among(each.project, self.readable))

    def tool_links(self, lookup: LinkLookup, name: str) -> Iterator[tuple[LinkView, MemoryView, MemoryView]]:
        """Tools' links, each with its source and its target. One exists only while both can be seen."""
        for link in links_under(self._views, lookup, name):
            if (source := self.get(link.memory)) and (target := self.get(link.other)):
                yield link, source, target

    # A relation or a suspicion is only a pair of ids. A handler must `get` the other end before it shows one.

    def once(self, question: Hashable, answer: Callable[[], T]) -> T:
        """Work out an answer, or give the one that this snapshot gave lately. Nobody may change it.

        Ranking, listing and presenting each ask for a result's links, and for those of the linked memories.
        """
        if self._answers is None:
            return answer()
        if question not in self._answers:
            if len(self._answers) >= _KEPT_ANSWERS:
                self._answers.clear()
            self._answers[question] = answer()
        found: T = self._answers[question]
        return found

    def relations_of(self, memory: bytes) -> Iterator[RelationView]:
        return relations_under(self._views, RelationLookup.LINKED, memory)

    def relation_between(self, one: bytes, other: bytes) -> RelationView | None:
        return self.once((one, other), partial(relation_between, self._views, self.hive_id, one, other))

    def undone_matches(self, device: bytes, most: int) -> list[RelationView]:
        """Some of the pairs that a device called the same, and that someone has since told apart."""
        seat = self.authority.seat(device).device
        return list(islice(relations_under(self._views, RelationLookup.UNDONE, seat), most))

    def suspicions_about(self, memory: bytes) -> Iterator[tuple[bytes, judgements.Suspicion]]:
        return judgements.suspicions_about(self._replica, memory)

    def memories_with_links(self) -> list[bytes]:
        """Every memory that is one end of a relation or a suspicion. This scans all of those."""
        related = (bytes.fromhex(name) for name, _, _ in self._views.listings(RelationLookup.LINKED))
        return sorted({*related, *judgements.suspected(self._replica)})

    def memories_in_conflict(self, most: int) -> Iterator[bytes]:
        """The ends of conflicts, open or not, from a scan of about `most` relations and suspicions."""
        for name, _, _ in islice(self._views.listings(RelationLookup.LINKED), most // 4):
            if any(each.relation == "contradicts" for each in self.relations_of(bytes.fromhex(name))):
                yield bytes.fromhex(name)
        yield from judgements.suspected_of_conflict(self._replica, 4 * most)

    def judge_positions(self) -> dict[bytes, int]:
        return judgements.positions(self._replica)

    def starting_with(self, hex_prefix: str) -> Iterator[MemoryView]:
        return filter(self._shows, self._views.starting_with(hex_prefix))

    def resolve(self, prefix: str) -> MemoryView:
        """The one memory, hidden or not, whose id starts so."""
        wanted = prefix.strip().lower()
        if not re.fullmatch("[0-9a-f]{1,32}", wanted):
            raise HivenodeError("invalid", f"{prefix!r} is not a memory's id; `hivenode search` shows ids")
        matches = filter(self._covers, self._views.starting_with(wanted))
        view = next(matches, None)
        if view is None:
            raise HivenodeError(
                "not_found", f"no memory's id starts with {wanted}; find it with `hivenode search`"
            )
        if next(matches, None):
            raise HivenodeError("invalid", f"several memories' ids start with {wanted}; give more of the id")
        return view

    def find(self, prefix: str) -> MemoryView:
        return require_visible(self.resolve(prefix))

    def find_writable(self, prefix: str) -> MemoryView:
        view = self.find(prefix)
        self.require_writable(view.project)
        return view

    def require_valid_token(self) -> None:
        """Refuse a token that has since been revoked. A request that waits can outlast its token.

        Only the first hive keeps tokens.
        """
        if self.scope.id and self.scope.hive == FIRST and tokens.find(self._replica, self.scope.id) is None:
            raise HivenodeError("unauthorized", "this token has been revoked or has expired; ask for another")

    # Change numbers run across the whole hive, so they reveal activity outside the scope. A handler may use
    # them, but must not put them in a reply.

    def last_change(self) -> int:
        return self._views.totals().last_change

    def last_change_of(self, memory: bytes) -> int:
        return self._views.last_change_of(memory)

    def stamp_of(self, number: int) -> bytes | None:
        """A change's stamp, which tells it from another that has its number in a restored store."""
        change = self._views.change(number)
        return change.stamp if change else None

    def changes_after(self, number: int, fields: ReadFields, most: int) -> tuple[list[Change], int]:
        """Look at the next `most` changes. Return those that the read covers, and the last one's number."""
        projects = self.projects(fields)
        codes = None if projects is None else set(map(project_code, projects))
        changes = list(islice(self._views.changes_after(number), most))
        covered = [change for change in changes if codes is None or change.project_code in codes]
        return covered, changes[-1].number if changes else number

    def lately_changed(self, most: int) -> Iterator[tuple[int, MemoryView]]:
        """The views that the last `most` changes left, newest first, each with the number of its change."""
        last = self.last_change()
        for number in range(last, max(last - most, 0), -1):
            view = (change := self._views.change(number)) and self._views.left_by(change)
            if view and not view.is_hidden and self._covers(view):
                yield number, view
