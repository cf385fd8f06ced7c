"""A subject's views, as a pure function of its counted entries and today's authority."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from hivenode.crdt.aliases import AliasView, fold_alias
from hivenode.crdt.bodies import (
    Alias,
    Edit,
    Event,
    Handoff,
    MemoryBody,
    Pin,
    Propose,
    TaskBody,
    Unpin,
    Verdict,
    decode_act,
    decode_device_body,
)
from hivenode.crdt.entry import Entry
from hivenode.crdt.entryset import EntrySet
from hivenode.crdt.governance import Authority
from hivenode.crdt.memory.details import ProposalDetail
from hivenode.crdt.memory.fold import fold_lone_claim, fold_memory
from hivenode.crdt.memory.rulings import Rulings, read_rulings
from hivenode.crdt.memory.statement import Statement, essential, read_statement
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.notes.document import Document
from hivenode.crdt.notes.edits import gather, is_sound
from hivenode.crdt.proposals.fold import fold_proposal
from hivenode.crdt.work.handoffs import fold_handoff
from hivenode.crdt.work.tasks import last_events, with_events


class Fold(NamedTuple):
    memories: list[MemoryView]
    # Folding these entries with any later ones gives what folding every entry would; see `needs_every_entry`.
    kept: list[bytes]
    alias: AliasView | None = None
    # Whether an erase explains any memory that is no longer here.
    has_erasures: bool = False
    # A note's edits are not among the kept entries. This stands for them.
    document: Document | None = None
    # Set for a proposal, all of whose entries are kept.
    candidate: bytes | None = None
    # Those of the kept entries that are statements about one memory, and matter to no other.
    kept_by_memory: Mapping[bytes, list[bytes]] = {}
    # Entries that the folded ones say they saw, and that are not held. Their arrival can change any view.
    awaited: frozenset[bytes] = frozenset()


def fold_subject(
    entries: EntrySet,
    authority: Authority,
    subject: bytes,
    counted: Sequence[Entry],
    document: Document | None = None,
) -> Fold:
    """A `document` that is given has had all the subject's edits applied."""
    if subject in authority.erased_subjects:
        tombstones = [MemoryView(memory, subject, "erased") for memory in authority.erased_subjects[subject]]
        return Fold(tombstones, [], has_erasures=True)
    acts = [entry for entry in counted if entry.is_act]
    rulings = read_rulings(entries, authority, acts) if acts else Rulings()
    by_memory: dict[bytes, list[Statement]] = defaultdict(list)
    events: dict[bytes, list[Statement]] = defaultdict(list)
    aliases, edits, handoffs, candidates = [], [], [], []
    for entry in counted:
        body = None if entry.is_act else decode_device_body(entry.body)
        if isinstance(body, Alias):
            aliases.append((entry, body))
        elif isinstance(body, Edit):
            edits += [(entry, body)] if is_sound(entries.hive, entry, body) else []
        elif isinstance(body, Handoff):
            handoffs.append((entry, body))
        elif isinstance(body, Propose):
            candidates.append((entry, body))
        elif (
            body and not isinstance(body, Event) and (said := read_statement(entries, authority, entry, body))
        ):
            (events if isinstance(body, TaskBody) else by_memory)[said.memory].append(said)

    if candidates and (proposal := fold_proposal(entries, authority, candidates, counted)):
        assert isinstance(proposal.detail, ProposalDetail)
        shown = [] if proposal.id in authority.erased_memories else [_ruled(proposal, rulings)]
        return Fold(shown, [entry.id for entry in counted], candidate=proposal.detail.candidate.entry)

    alias, kept = fold_alias(entries, authority, aliases) if aliases else (None, [])
    kept += [act.id for act in acts]
    events = {memory: last_events(said) for memory, said in events.items()}
    kept_by_memory = {memory: [event.id for event in last] for memory, last in events.items()}
    saw = [entry_id for act in acts if (ruling := decode_act(act.body)) for entry_id in ruling.saw]
    awaited = {entry_id for entry_id in saw if entries.place(entry_id) is None}
    awaited.update(*(said.unknown for each in (*by_memory.values(), *events.values()) for said in each))
    memories = []
    for memory, statements in sorted(by_memory.items()):
        if len(counted) == 1 and (view := fold_lone_claim(subject, statements[0], authority)):
            kept_by_memory[memory] = [statements[0].id]
            memories.append(view)
            break
        statements.sort(key=lambda statement: statement.position)
        still_matter = essential(statements, rulings.verdicts.get(memory, ()))
        kept_by_memory.setdefault(memory, []).extend(statement.id for statement in still_matter)
        if view := fold_memory(subject, statements, rulings, authority):
            memories.append(with_events(view, events.get(memory, ())))

    if edits and document is None:
        document = Document(*gather(entries, authority, edits))
    handoff, handed = fold_handoff(entries.hive, handoffs) if handoffs else (None, [])
    memories += [_ruled(record, rulings) for record in (document and document.view(), handoff) if record]
    memories = [view for view in memories if view.id not in authority.erased_memories]
    kept += [*handed, *(entry_id for ids in kept_by_memory.values() for entry_id in ids)]
    has_erasures = any(map(authority.erases, counted))
    return Fold(memories, kept, alias, has_erasures, document, None, kept_by_memory, frozenset(awaited))


def _ruled(record: MemoryView, rulings: Rulings) -> MemoryView:
    if rulings.is_forgotten:
        return MemoryView(record.id, record.subject, "forgotten", record.project)
    return msgspec.structs.replace(record, pinned=True) if record.id in rulings.pinned else record


def needs_every_entry(fresh: Entry) -> bool:
    """A verdict on a correction can make entries matter that the last fold dropped."""
    return fresh.is_act and isinstance(body := decode_act(fresh.body), Verdict) and bool(body.replacement)


def memory_of(entries: EntrySet, authority: Authority, entry: Entry) -> bytes | None:
    """The one memory that an entry is about, if there is one."""
    if entry.is_act:
        return act.memory if isinstance(act := decode_act(entry.body), (Pin, Unpin, Verdict)) else None
    body = decode_device_body(entry.body)
    said = (
        read_statement(entries, authority, entry, body) if isinstance(body, MemoryBody | TaskBody) else None
    )
    return said.memory if said else None
