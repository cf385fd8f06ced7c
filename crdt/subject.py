"""A subject's views, as a pure function of its counted entries and today's authority."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from hivenode.crdt.aliases import AliasView, fold_alias
from hivenode.crdt.bodies import Alias, Pin, Unpin, Verdict, decode_act, decode_device_body
from hivenode.crdt.entry import Entry
from hivenode.crdt.entryset import EntrySet
from hivenode.crdt.governance import Authority
from hivenode.crdt.memory.fold import fold_lone_claim, fold_memory
from hivenode.crdt.memory.rulings import Rulings, read_rulings
from hivenode.crdt.memory.statement import Statement, essential, read_statement
from hivenode.crdt.memory.view import MemoryView


class Fold(NamedTuple):
    memories: list[MemoryView]
    # Folding these entries with any later ones gives what folding every entry would; see `needs_every_entry`.
    kept: list[bytes]
    alias: AliasView | None = None
    # Whether an erase explains any memory that is no longer here.
    has_erasures: bool = False


def fold_subject(entries: EntrySet, authority: Authority, subject: bytes, counted: Sequence[Entry]) -> Fold:
    if subject in authority.erased_subjects:
        tombstones = [MemoryView(memory, subject, "erased") for memory in authority.erased_subjects[subject]]
        return Fold(tombstones, [], has_erasures=True)
    acts = [entry for entry in counted if entry.is_act]
    rulings = read_rulings(entries, authority, acts) if acts else Rulings()
    by_memory: dict[bytes, list[Statement]] = defaultdict(list)
    aliases = []
    for entry in counted:
        body = None if entry.is_act else decode_device_body(entry.body)
        if isinstance(body, Alias):
            aliases.append((entry, body))
        elif body and (said := read_statement(entries, authority, entry, body)):
            by_memory[said.memory].append(said)

    alias, kept = fold_alias(entries, authority, aliases) if aliases else (None, [])
    kept += [act.id for act in acts]
    memories = []
    for memory, statements in sorted(by_memory.items()):
        if len(counted) == 1 and (view := fold_lone_claim(subject, statements[0], authority)):
            return Fold([] if memory in authority.erased_memories else [view], [statements[0].id])
        statements.sort(key=lambda statement: statement.position)
        kept += [statement.id for statement in essential(statements, rulings.verdicts.get(memory, ()))]
        if memory in authority.erased_memories:
            continue
        if view := fold_memory(subject, statements, rulings, authority):
            memories.append(view)
    return Fold(memories, kept, alias, any(map(authority.erases, counted)))


def needs_every_entry(fresh: Entry) -> bool:
    """A verdict on a correction can make entries matter that the last fold dropped."""
    return fresh.is_act and isinstance(body := decode_act(fresh.body), Verdict) and bool(body.replacement)


def memory_of(entries: EntrySet, authority: Authority, entry: Entry) -> bytes | None:
    """The one memory that an entry is about, if there is one."""
    if entry.is_act:
        return act.memory if isinstance(act := decode_act(entry.body), (Pin, Unpin, Verdict)) else None
    body = decode_device_body(entry.body)
    said = read_statement(entries, authority, entry, body) if body and not isinstance(body, Alias) else None
    return said.memory if said else None
