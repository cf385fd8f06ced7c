"""What an erase would destroy. The owner signs the plan, and `purging` clears the files afterwards."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Container
from functools import partial
from itertools import accumulate, pairwise

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.kinds import BODY_KINDS, decode_device_body
from hivenode.crdt.log.body import texts_in
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.log.entryset import Place
from hivenode.crdt.memories.bodies import Claim
from hivenode.crdt.memories.text import folded
from hivenode.crdt.notes.bodies import Edit
from hivenode.crdt.notes.edits import read_edit
from hivenode.crdt.notes.verbs import NoteEditor, document_of
from hivenode.crdt.proposals.bodies import Propose
from hivenode.crdt.views.authoring import Author
from hivenode.crdt.views.replica import Replica
from hivenode.node import limits
from hivenode.node.access.proofs import require_proof
from hivenode.node.access.reader import ScopedReader
from hivenode.node.clock import now_ms
from hivenode.node.governance.replies import find_entry
from hivenode.node.handlers import admin_handler
from hivenode.node.schema.fields import DEFAULT_AGENT
from hivenode.node.schema.governance import ErasurePlan, ErasurePreview, PlanErasure
from hivenode.node.store.commits import Store
from hivenode.node.store.scans import visit_entries

_PREVIEWED = 100
_PREVIEW_CHARS = 200
_ERASED = "[erased]"


@admin_handler
async def plan_erasure(request: PlanErasure, store: Store, author: Author) -> ErasurePlan:
    with store.read() as replica:
        require_proof(request, replica, author.key, now_ms())
        subjects = dict.fromkeys(ScopedReader(replica).resolve(prefix).subject for prefix in request.ids)
        entries = {
            e.id: e.subject for e in (find_entry(replica, prefix, act=False) for prefix in request.entries)
        }
    needle = None if request.containing is None else folded(request.containing)
    if needle is not None and len(needle) < limits.SHORTEST_NEEDLE:
        raise HivenodeError("invalid", f"the string must have at least {limits.SHORTEST_NEEDLE} characters")
    if not (subjects or entries or needle):
        raise HivenodeError("invalid", "nothing is named; give an id, an entry or a string")

    acts: list[str] = []
    notes: dict[bytes, Edit] = {}

    def look_for_needle(replica: Replica, placed: tuple[Place, Entry]) -> None:
        assert needle is not None
        _, entry = placed
        if entry.subject not in notes and (edit := read_edit(replica.hive.id, entry)):
            notes[entry.subject] = edit
        if not entry.body or not any(needle in folded(text) for text in texts_in(entry.body)):
            return
        if entry.is_act:
            acts.append(entry.id.hex())
        elif _takes_its_subject(replica.hive.id, entry, needle):
            subjects[entry.subject] = None
        else:
            entries[entry.id] = entry.subject

    if needle:
        await visit_entries(store, look_for_needle)

    rewritten = []
    for subject, edit in notes.items() if needle else ():
        job = partial(_clear_note, author if request.rewrites_notes else None, edit, needle or "", entries)
        if (edits := await store.write(job)) is None:
            subjects[subject] = None
        elif edits:
            rewritten.append(subject)
            entries |= dict.fromkeys(edits, subject)

    def describe(replica: Replica) -> ErasurePlan:
        singles = [entry_id for entry_id, subject in entries.items() if subject not in subjects]
        preview = [_preview_of_subject(replica, subject, needle) for subject in list(subjects)[:_PREVIEWED]]
        preview += [_preview_of_note(replica, subject, needle) for subject in rewritten[:_PREVIEWED]]
        loose = [entry_id for entry_id in singles if entries[entry_id] not in rewritten]
        preview += [_preview_of_entry(replica, entry_id, needle) for entry_id in loose[:_PREVIEWED]]
        named = [(subject, replica.views.memories_under(subject)) for subject in subjects]
        return ErasurePlan(
            subjects=named, entries=singles, preview=preview, acts=acts, notes_to_rewrite=len(rewritten)
        )

    return await store.read_in_thread(describe)


def _clear_note(
    author: Author | None, edit: Edit, needle: str, holding: Container[bytes], replica: Replica
) -> list[bytes] | None:
    """The edits that must go, or None if the whole note must. With an author, a snapshot takes their place.

    Several edits can spell the string between them, so the text is searched as well as the entries.
    """
    note = NoteEditor(replica, edit.name, edit.project)
    if note.generation != edit.generation:
        return []
    edits = [entry.id for entry in replica.entries.under(note.subject) if entry.body and not entry.is_act]
    if not any(entry_id in holding for entry_id in edits) and not note.has_ever_held(needle):
        return []
    cleared = _without(document_of(replica, note.subject).text(), needle)
    remains = (cleared, edit.name, edit.project or "")
    if not note.view or note.view.is_hidden or any(needle in folded(each) for each in remains):
        return None
    if author:
        note.start_afresh(author, cleared, {"agent": DEFAULT_AGENT})
    return edits


def _without(text: str, needle: str) -> str:
    """Folding can change a text's length, as it does for a sharp s."""
    text = unicodedata.normalize("NFC", text)
    starts = [0, *accumulate(len(letter.casefold()) for letter in text)]
    matches = re.finditer(r"\s+".join(map(re.escape, needle.split())), text.casefold())
    cuts = [(bisect_right(starts, match.start()) - 1, bisect_left(starts, match.end())) for match in matches]
    return _ERASED.join(text[end:start] for (_, end), (start, _) in pairwise([(0, 0), *cuts, (len(text), 0)]))


def _takes_its_subject(hive: bytes, entry: Entry, needle: str) -> bool:
    """Whether the string is in a memory's own text or in a candidate, so that its whole subject must go."""
    body = BODY_KINDS.read(hive, entry)
    return isinstance(body, Propose) or (isinstance(body, Claim) and needle in folded(body.text))


def _text_under(replica: Replica, subject: bytes, needle: str | None) -> str:
    """The string is left out, because a terminal's history or an agent's transcript would keep it."""
    bodies = (decode_device_body(entry.body) for entry in replica.entries.under(subject))
    text = " ".join(next(filter(None, map(BODY_KINDS.title_of, bodies)), "").split())
    if needle and needle in folded(text):
        text = re.sub(re.escape(needle), "[the string]", folded(text))
    return text[:_PREVIEW_CHARS]


def _preview_of_subject(replica: Replica, subject: bytes, needle: str | None) -> ErasurePreview:
    views = replica.views.under(subject)
    return ErasurePreview(
        id=views[0].id.hex() if views else subject.hex(),
        what="memory",
        text=_text_under(replica, subject, needle),
        effect="destroyed in every kind and project, and refused from then on",
    )


def _preview_of_note(replica: Replica, subject: bytes, needle: str | None) -> ErasurePreview:
    effect = f"the string becomes {_ERASED}, and its history and any edits not yet synced are lost"
    return msgspec.structs.replace(_preview_of_subject(replica, subject, needle), what="note", effect=effect)


def _preview_of_entry(replica: Replica, entry_id: bytes, needle: str | None) -> ErasurePreview:
    entry = replica.entries.get(entry_id)
    assert entry is not None
    body = decode_device_body(entry.body)
    effect = f"{body.agent}'s {body.__struct_config__.tag} loses its effect" if body else "it has no effect"
    if isinstance(body, Claim):
        effect += ", and the memory goes if nobody else stated it"
    elif isinstance(body, Edit):
        effect += ", and so do later edits that build on it"
    return ErasurePreview(
        id=entry_id.hex(),
        what="entry",
        text=_text_under(replica, entry.subject, needle),
        effect=effect.replace(needle, "[the string]") if needle else effect,
    )
