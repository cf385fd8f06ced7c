"""Takes back one batch of imports, and brings back what that batch replaced or withdrew.

Nothing leaves the set, so an undo is made of further entries:

    the batch                          the undo
    stated a memory                    recants it
    replaced or withdrew a memory      makes that memory's earlier claim again, with its earlier tag
    gave a memory another reason       makes the earlier claim again
    closed or reopened a task          reopens or closes it
    wrote a note                       writes the earlier text, which for a new note is empty

Batches can be undone in any order. If A was replaced by B and B by C, undoing B's batch leaves C alone, and
undoing C's batch then brings back A.
"""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from hivenode.crdt.memories import verbs
from hivenode.crdt.memories.bodies import Claim, Recant, Retract
from hivenode.crdt.notes.document import NoteDocument
from hivenode.crdt.notes.verbs import write_note
from hivenode.crdt.notes.versions import edits_of
from hivenode.crdt.notes.view import NoteView
from hivenode.crdt.tasks.bodies import Close, Reopen
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.exchange.own_imports import Importer, is_of_batch, stands
from hivenode.node.handlers import handler
from hivenode.node.notes.replies import note_in
from hivenode.node.schema.exchange import BATCH_PREFIX, ImportUndo, Undone
from hivenode.node.schema.fields import DEFAULT_AGENT

_PER_COMMIT = 200


@handler
async def import_undo(request: ImportUndo, hive: ScopedHive) -> Undone:
    importer = Importer(hive.device, hive.scope.agent or request.agent or DEFAULT_AGENT)
    suspects: list[bytes] = []

    def note_suspect(view: MemoryView) -> None:
        stance = importer.stance_on(view)
        may_be_touched = request.tag in view.tags or view.kind == "task" or stance != "for"
        if view.kind == "note" or (stance and may_be_touched):
            suspects.append(view.id)

    await hive.visit_views(note_suspect)
    undone = Undone([], [], [])
    for start in range(0, len(suspects), _PER_COMMIT):
        some = suspects[start : start + _PER_COMMIT]
        share = await hive.write(request, partial(_undo_each, request, some), len(some))
        undone.taken_back += share.taken_back
        undone.restored += share.restored
        undone.remarks += share.remarks
    return undone


def _undo_each(request: ImportUndo, ids: list[bytes], writer: GuardedWriter) -> Undone:
    # The store may run this again, so each run fills in a reply of its own.
    undone = Undone([], [], [])
    undo = _Undo(writer, request, undone)
    for memory in ids:
        view = writer.reader.get(memory)
        if view and writer.reader.is_writable(view.project):
            (undo.note if view.kind == "note" else undo.memory)(view)
    return undone


def _last_claim(stances: list[Claim | Retract]) -> Claim | None:
    return next((body for body in reversed(stances) if isinstance(body, Claim)), None)


class _Undo:
    """One commit's share of an undo. A dry run fills in the reply, and writes nothing."""

    def __init__(self, writer: GuardedWriter, request: ImportUndo, undone: Undone) -> None:
        self._writer = writer
        self._reader: ScopedReader = writer.reader
        self._importer = Importer.of(writer)
        self._agent: str = writer.common_fields["agent"]
        self._tag = request.tag
        self._writes = not request.dry_run
        self._undone = undone

    def memory(self, view: MemoryView) -> None:
        stances = self._stances(view)
        if not (claim := _last_claim(stances)):
            return
        if is_of_batch(claim, self._tag):
            self._take_back(view, stances, claim)
            return
        if isinstance(stances[-1], Retract) and is_of_batch(stances[-1], self._tag):
            self._bring_back(view, claim)
        statements = self._importer.statements(self._reader, view) if view.kind == "task" else []
        events = [body for body in statements if isinstance(body, (Close, Reopen))]
        if events and is_of_batch(events[-1], self._tag):
            self._reverse(view, events[-1])

    def _stances(self, view: MemoryView) -> list[Claim | Retract]:
        """The importer's claims and retracts of a memory, oldest first, without those that are undone."""
        stances: list[Claim | Retract] = []
        for body in self._importer.statements(self._reader, view):
            if isinstance(body, (Claim, Retract)):
                stances.append(body)
            elif isinstance(body, Recant):
                # An undo's recant names its batch. Any other takes back everything.
                tag = body.session or ""
                stances = [
                    each for each in stances if tag.startswith(BATCH_PREFIX) and not is_of_batch(each, tag)
                ]
        return stances

    def _take_back(self, view: MemoryView, stances: list[Claim | Retract], claim: Claim) -> None:
        self._undone.taken_back.append(view.id.hex())
        was_standing = self._importer.stance_on(view) == "for"
        earlier = [body for body in stances if not is_of_batch(body, self._tag)]
        before, earlier_claim = earlier[-1] if earlier else None, _last_claim(earlier)
        replaced = list(self._replaced_by(view)) if was_standing else []
        self._say(Recant(memory=view.id, agent=self._agent, session=self._tag))
        if isinstance(before, Retract) and earlier_claim:
            # The batch went back to an older text, which now ends as it had before.
            successor = self._reader.get(before.replacement) if before.replacement else None
            is_successor_undone = was_standing and successor and not _last_claim(self._stances(successor))
            self._say(earlier_claim if is_successor_undone else before)
        elif earlier_claim and earlier_claim.why != claim.why:
            self._say(earlier_claim)
        for old, its_claim in replaced:
            self._bring_back(old, its_claim)

    def _replaced_by(self, view: MemoryView) -> Iterator[tuple[MemoryView, Claim]]:
        """The memories that would stand but for this one, looking past those of batches that are undone."""
        unread, seen = [view], {view.id}
        while unread:
            newer = unread.pop()
            for old in self._reader.each(set(newer.replaces) - seen):
                seen.add(old.id)
                claim = _last_claim(self._stances(old))
                if claim is None or is_of_batch(claim, self._tag):
                    unread.append(old)
                elif (
                    not stands(old) and newer.id in old.replaced_by and self._reader.is_writable(old.project)
                ):
                    yield old, claim

    def _bring_back(self, view: MemoryView, claim: Claim) -> None:
        self._say(claim)
        self._undone.restored.append(view.id.hex())

    def _say(self, body: Claim | Retract | Recant) -> None:
        if self._writes and isinstance(body, Claim):
            self._writer.run(verbs.remember, replace(body, replaces=()))
        elif self._writes and not isinstance(body, Claim):
            self._writer.run(verbs.take_stance, body)

    def _reverse(self, task: MemoryView, event: Close | Reopen) -> None:
        if self._importer.alone_worked_on(self._reader, task):
            self._undone.restored.append(task.id.hex())
            opposite = Reopen if isinstance(event, Close) else Close
            if self._writes:
                self._writer.append(task.subject, opposite(memory=task.id, agent=self._agent))

    def note(self, view: MemoryView) -> None:
        entries, name = self._reader.entries_of(view.id), NoteView.of(view).detail.name
        steps = edits_of(entries)
        own = [
            at
            for at, step in enumerate(steps)
            if (step.entry.author, step.edit.agent) == self._importer and is_of_batch(step.edit, self._tag)
        ]
        if not own:
            return
        before, after = (
            NoteDocument(steps[:end], give_way=entries.give_way).text() for end in (own[0], own[-1] + 1)
        )
        if view.text == before:
            return
        if view.text != after:
            self._undone.remarks.append(f"The note {name!r} stays, because it has been edited since.")
            return
        self._undone.taken_back.append(view.id.hex())
        if self._writes:
            address, _ = note_in(self._reader, name, view.project)
            fields = {**self._writer.common_fields, "why": f"{self._tag} was undone"}
            self._writer.run(write_note, address, before, None, fields)
