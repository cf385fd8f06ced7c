"""A note's text: its edits, applied in order to a `pycrdt.Text`."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from hivenode.crdt import limits
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.log.keys import digest
from hivenode.crdt.log.storage import GiveWay
from hivenode.crdt.notes.diff import Splice
from hivenode.crdt.notes.edits import OrderedEdit, ancestry, in_order, read_edit
from hivenode.crdt.notes.updates import ROOT, InsertedText, Update, in_slices, read_update
from hivenode.crdt.notes.view import NoteDetail, NoteView
from hivenode.crdt.views.naming import memory_id
from hivenode.crdt.views.plain_view import Authorship


def _new_text(client: int) -> Any:
    # It takes a tenth of a second to load, which a hive with no notes need not pay.
    import pycrdt

    doc: Any = pycrdt.Doc(client_id=client)
    return doc.get(ROOT, type=pycrdt.Text)


class NoteDocument:
    """A note with its edits applied. It is the checkpoint of the note's fold."""

    def __init__(
        self,
        steps: list[OrderedEdit],
        lacking: Collection[bytes] = (),
        on_text: Callable[[str], None] | None = None,
        give_way: GiveWay = lambda: None,
    ) -> None:
        """Apply the ordered edits in `steps`. `lacking` has the parents that further edits wait for.

        `on_text` is called with the text before each edit that does more than append to it.
        """
        self._on_text = on_text
        self.lacking = lacking
        # A hash of the edits and of what is lacking, so that a cached document is never used for others.
        self.fingerprint = digest("note", b"".join(sorted(lacking)))
        # The text that each Yjs client inserted. Every edit that inserts is a new client.
        self.runs: dict[int, InsertedText] = {}
        # What each edit did, or None if it was skipped.
        self.effects: dict[bytes, Update | None] = {}
        # The last character's (client, clock), when the writer knows it.
        self.tail: tuple[int, int] | None = None
        # The depth of each edit so far, skipped ones included.
        self._depths: dict[bytes, int] = {}
        # The edits that no other has as a parent. The dict serves as an ordered set.
        self._heads: dict[bytes, None] = {}
        # The first edit and the latest. It has one item after one edit, and none before.
        self._first_and_last: list[OrderedEdit] = []
        self._text = _new_text(0)
        replaced = ancestry(steps, (p for s in steps if s.edit.is_snapshot for p in s.edit.parents))
        self._apply(steps, replaced, give_way)

    def extend(self, hive: bytes, fresh: Sequence[Entry], give_way: GiveWay) -> bool:
        """Apply further edits if they simply come last. If not, change nothing and return False."""
        edits = [(entry, edit) for entry in fresh if (edit := read_edit(hive, entry))]
        steps = in_order(edits, self._depths)
        if len(steps) < len(fresh) or any(s.edit.is_snapshot or s.id in self.lacking for s in steps):
            return False
        if steps and self._first_and_last and steps[0][:2] <= self._first_and_last[-1][:2]:
            return False
        self._apply(steps, (), give_way)
        return True

    def _apply(self, steps: Iterable[OrderedEdit], dropped: Collection[bytes], give_way: GiveWay) -> None:
        for step in steps:
            give_way()
            update = None if step.id in dropped else read_update(step.edit.update, self.runs)
            if update:
                if self._on_text and not update.only_appends:
                    self._on_text(self.text())
                for at, part in enumerate(in_slices(step.edit.update, update, self.runs)):
                    if at:
                        give_way()
                    self._text.doc.apply_update(part)
                if update.client is not None:
                    self.runs[update.client] = update.run
            for parent in step.edit.parents:
                self._heads.pop(parent, None)
            self._heads[step.id], self._depths[step.id], self.effects[step.id] = None, step.depth, update
            self._first_and_last = [*self._first_and_last[:1], step]
            self.fingerprint, self.tail = digest("note", self.fingerprint + step.id), None

    @property
    def heads(self) -> tuple[bytes, ...]:
        return tuple(self._heads)[-limits.LINKS :]

    def text(self) -> str:
        return str(self._text)

    def view(self) -> NoteView | None:
        if not self._first_and_last:
            return None
        (_, _, first, first_edit), (_, _, last, edit) = self._first_and_last[0], self._first_and_last[-1]
        last_edit = Authorship(last.author, edit.agent, edit.session, last.time_ms)
        return NoteView(
            id=memory_id(first.subject, "note", None),
            subject=first.subject,
            project=first_edit.project,
            text=self.text(),
            created_ms=first.time_ms,
            detail=NoteDetail(first_edit.name, self.heads, len(self._depths), last_edit),
        )

    def update_for(self, client: int, splices: Sequence[Splice], give_way: GiveWay = lambda: None) -> bytes:
        """The update by which a new client makes these changes. The document stays as it is."""
        draft, updates = _new_text(client), []
        give_way()
        draft.doc.apply_update(self._text.doc.get_update())
        watching = draft.doc.observe(lambda event: updates.append(event.update))
        with draft.doc.transaction():
            for start, end, text in reversed(splices):
                # Each of these walks the text, and there can be thousands.
                give_way()
                # Inserted after what it replaces, so that it stays next to the text that follows.
                if text:
                    draft.insert(end, text)
                if start < end:
                    del draft[start:end]
        draft.doc.unobserve(watching)
        return bytes(updates[0])
