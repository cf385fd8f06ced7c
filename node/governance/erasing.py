"""Planning `owner erase`: which subjects and entries must be destroyed to be rid of a text.

Theory of operation
-------------------

An erase has three stages, and this module is the first:

1. The node makes a plan, and the owner signs it as one or more `Erase` acts (`cli/owner/erasing.py`).
2. Each replica that receives those acts destroys the bodies that they name (`crdt/views/replica.py`). The
   entries stay without their bodies, so the logs still verify.
3. Each node rewrites the files in which the deleted bytes linger, and tells its peers (`purging.py`).

An act can name a whole *subject*, which destroys every body under it and refuses any that come later, or a
single *entry*. It never holds the text, since acts cannot be erased. So when the owner gives a string, which
the code calls the *needle*, this node searches every body that it holds and names what it finds.

For example, suppose that the password `hunter22` has leaked:

    where the string is                           what the plan names
    in a memory's text                            that memory's subject, in every kind and project
    in the reason given for supporting a memory   that one entry; the memory loses the support
    in a submitted proposal                       that proposal's subject
    in any version of a note                      every edit of the note, once it has been written afresh
    in a note's name or project                   that note's subject
    in this device's activity log                 nothing; the log's texts go when notes are rewritten
    in this device's sources                      nothing; our copy loses the string when notes are rewritten
    in a tool's settings on this device           nothing; those settings go when notes are rewritten
    in an owner's act                             nothing; the plan reports the act to the owner

Case and spacing are ignored in the search, and the previews mask the string.

Notes are the hard case. A note's text is the sum of its edits, so the string can be split over several of
them, and destroying one edit breaks those that build on it. The node therefore writes the current text again
as a snapshot, with `[erased]` in place of the string, and names all the earlier edits. That is a write, which
a preview must not make. So the command first asks for a plan without `rewrites_notes`, and asks again with it
once the owner has agreed. A note that is hidden is not rewritten, and goes whole.

The request must carry the owner's signature, because a plan shows text that has been forgotten.
"""

from collections.abc import Collection, Container
from functools import partial
from itertools import islice

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.kinds import BODY_KINDS, decode_device_body
from hivenode.crdt.log.body import texts_in
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.log.entryset import Place
from hivenode.crdt.memories.bodies import Claim
from hivenode.crdt.notes.bodies import Edit
from hivenode.crdt.notes.edits import read_edit
from hivenode.crdt.notes.verbs import NoteEditor, document_of
from hivenode.crdt.proposals.bodies import Propose
from hivenode.crdt.views.authoring import Author
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.views.replica import Replica
from hivenode.node import limits
from hivenode.node.access.activity import ActivityLog
from hivenode.node.access.proofs import require_proof
from hivenode.node.access.reader import ScopedReader
from hivenode.node.clock import now_ms
from hivenode.node.governance.replies import find_entry
from hivenode.node.handlers import admin_handler
from hivenode.node.relations.links import restatements
from hivenode.node.schema.fields import DEFAULT_AGENT
from hivenode.node.schema.governance import ErasurePlan, ErasurePreview, PlanErasure
from hivenode.node.sources.sources import Sources
from hivenode.node.store.commits import Store
from hivenode.node.store.scans import visit_entries
from hivenode.node.text.erased import ERASED, without
from hivenode.node.tools.store import SettingsStore

_PREVIEWED = 100
_PREVIEW_CHARS = 200


@admin_handler
async def plan_erasure(
    request: PlanErasure,
    store: Store,
    author: Author,
    activity: ActivityLog,
    sources: Sources,
    tool_settings: SettingsStore,
) -> ErasurePlan:
    with store.read() as replica:
        require_proof(request, replica, author.key, now_ms())
        # The subjects to erase whole. The dictionary serves as a set that keeps its order.
        subjects = dict.fromkeys(ScopedReader(replica).resolve(prefix).subject for prefix in request.ids)
        # The single entries to erase, each with its subject.
        entries = {
            e.id: e.subject for e in (find_entry(replica, prefix, act=False) for prefix in request.entries)
        }
    needle = None if request.containing is None else casefolded(request.containing)
    if needle is not None and len(needle) < limits.SHORTEST_NEEDLE:
        raise HivenodeError(
            "invalid", f"the string must have at least {limits.SHORTEST_NEEDLE} characters; give more of it"
        )
    if not (subjects or entries or needle):
        raise HivenodeError("invalid", "nothing is named; give an id, an entry or a string")

    # The ids of the acts that hold the string.
    acts: list[str] = []
    # One edit of each note in the hive, from which its name and project can be read.
    notes: dict[bytes, Edit] = {}

    def look_for_needle(replica: Replica, placed: tuple[Place, Entry]) -> None:
        assert needle is not None
        _, entry = placed
        if entry.subject not in notes and (edit := read_edit(replica.hive.id, entry)):
            notes[entry.subject] = edit
        if not entry.body or not any(needle in casefolded(text) for text in texts_in(entry.body)):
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

    logged = activity.count_holding(needle) if needle else 0
    in_sources = await sources.count_holding(needle) if needle else 0
    in_settings = await tool_settings.holding(needle, removes=request.rewrites_notes) if needle else 0
    if needle and request.rewrites_notes:
        await sources.erase(needle)
        await activity.erase(needle)

    def describe(replica: Replica) -> ErasurePlan:
        singles = [entry_id for entry_id, subject in entries.items() if subject not in subjects]
        preview = [_preview_of_subject(replica, subject, needle) for subject in list(subjects)[:_PREVIEWED]]
        preview += [_preview_of_note(replica, subject, needle) for subject in rewritten[:_PREVIEWED]]
        loose = [entry_id for entry_id in singles if entries[entry_id] not in rewritten]
        preview += [_preview_of_entry(replica, entry_id, needle) for entry_id in loose[:_PREVIEWED]]
        named = [(subject, replica.views.memories_under(subject)) for subject in subjects]
        return ErasurePlan(
            subjects=named,
            entries=singles,
            preview=preview,
            acts=acts,
            notes_to_rewrite=len(rewritten),
            activity_records=logged,
            source_texts=in_sources,
            tool_settings=in_settings,
            restatements=_restatements_left(replica, subjects, needle),
        )

    return await store.read_in_thread(describe)


def _restatements_left(
    replica: Replica, subjects: Collection[bytes], needle: str | None
) -> list[ErasurePreview]:
    """The memories, forgotten or not, that say what is to be erased in other words."""
    reader = ScopedReader(replica)
    views = (view for subject in islice(subjects, _PREVIEWED) for view in replica.views.under(subject))
    mates = (mate for view in views for mate in restatements(reader, view, with_hidden=True))
    left = dict.fromkeys(
        mate.subject for mate in mates if mate.state != "erased" and mate.subject not in subjects
    )
    return [_preview_of_subject(replica, subject, needle) for subject in islice(left, _PREVIEWED)]


def _clear_note(
    author: Author | None, edit: Edit, needle: str, holding: Container[bytes], replica: Replica
) -> list[bytes] | None:
    """Search one note for the string, and return the ids of the edits that must be erased.

    The list is empty if the note never held the string. None means that the whole note must go. If `author`
    is given, it writes a snapshot without the string, which takes the place of those edits.

    `holding` has the entries that are already to be erased. Several edits can spell the string between them,
    so every version of the note's text is searched as well.
    """
    note = NoteEditor(replica, edit.name, edit.project)
    if note.generation != edit.generation:
        return []
    edits = [entry.id for entry in replica.entries.under(note.subject) if entry.body and not entry.is_act]
    if not any(entry_id in holding for entry_id in edits) and not note.has_ever_held(needle):
        return []
    cleared = without(document_of(replica, note.subject).text(), needle)
    remains = (cleared, edit.name, edit.project or "")
    if not note.view or note.view.is_hidden or any(needle in casefolded(each) for each in remains):
        return None
    if author:
        note.start_afresh(author, cleared, {"agent": DEFAULT_AGENT})
    return edits


def _takes_its_subject(hive: bytes, entry: Entry, needle: str) -> bool:
    """For an entry that holds the string: whether it is a proposal, or has the string in a memory's text.

    If so, its whole subject must be erased. Otherwise erasing the one entry is enough.
    """
    body = BODY_KINDS.read(hive, entry)
    return isinstance(body, Propose) or (isinstance(body, Claim) and needle in casefolded(body.text))


def _text_under(replica: Replica, subject: bytes, needle: str | None) -> str:
    """A subject's text for a preview, with the string masked so that no terminal or transcript keeps it."""
    bodies = (decode_device_body(entry.body) for entry in replica.entries.under(subject))
    text = " ".join(next(filter(None, map(BODY_KINDS.title_of, bodies)), "").split())
    return _masked(text, needle)[:_PREVIEW_CHARS]


def _masked(text: str, needle: str | None) -> str:
    """Hide the string in whatever case it was written. A text that holds it is shown in lower case."""
    return casefolded(text).replace(needle, "[the string]") if needle and needle in casefolded(text) else text


def _preview_of_subject(replica: Replica, subject: bytes, needle: str | None) -> ErasurePreview:
    views = replica.views.under(subject)
    return ErasurePreview(
        id=views[0].id.hex() if views else subject.hex(),
        what="memory",
        text=_text_under(replica, subject, needle),
        effect="destroyed in every kind and project, and refused from then on",
    )


def _preview_of_note(replica: Replica, subject: bytes, needle: str | None) -> ErasurePreview:
    effect = f"the string becomes {ERASED}, and its history and any edits not yet synced are lost"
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
        effect=_masked(effect, needle),
    )
