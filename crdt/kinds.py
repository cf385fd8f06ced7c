"""The table of body kinds. A new kind is a folder beside this file, and one row here.

`views/kind.py` says what each field means. Rows are folded in this order, so tasks and anchors can add to the
views of memories. The search index numbers the view kinds in this order too, so a new row goes last.
"""

from hivenode.crdt.anchors import fold as anchor_fold
from hivenode.crdt.anchors import view as anchor_view
from hivenode.crdt.anchors.bodies import Anchors
from hivenode.crdt.handoffs import fold as handoff_fold
from hivenode.crdt.handoffs import view as handoff_view
from hivenode.crdt.handoffs.bodies import Handoff
from hivenode.crdt.memories import fold as memory_fold
from hivenode.crdt.memories import lookups as memory_lookups
from hivenode.crdt.memories.bodies import CLAIM_KINDS, MemoryBody
from hivenode.crdt.names import aliases
from hivenode.crdt.names.bodies import Alias
from hivenode.crdt.notes import fold as note_fold
from hivenode.crdt.notes import view as note_view
from hivenode.crdt.notes.bodies import Edit
from hivenode.crdt.proposals import fold as proposal_fold
from hivenode.crdt.proposals import view as proposal_view
from hivenode.crdt.proposals.bodies import EventBody, LifecycleBody
from hivenode.crdt.relations import fold as relation_fold
from hivenode.crdt.relations import view as relation_view
from hivenode.crdt.relations.bodies import Relate
from hivenode.crdt.tasks import fold as task_fold
from hivenode.crdt.tasks import routing as task_routing
from hivenode.crdt.tasks import view as task_view
from hivenode.crdt.tasks.bodies import Routing, TaskBody
from hivenode.crdt.tools import fold as link_fold
from hivenode.crdt.tools import view as link_view
from hivenode.crdt.tools.bodies import Link
from hivenode.crdt.views.kind import BodyKind, KindTable

BODY_KINDS = KindTable(
    BodyKind[MemoryBody](
        bodies=MemoryBody,
        subject=memory_fold.subject_for,
        fold=memory_fold.fold_memories,
        title=memory_fold.title_of,
        view_kinds=CLAIM_KINDS,
        lookups=memory_lookups.MemoryLookup,
        lookup_keys=memory_lookups.lookup_keys,
        memory_of=memory_fold.memory_of,
        affected_by=memory_lookups.affected_by,
    ),
    BodyKind[TaskBody](
        bodies=TaskBody,
        subject=lambda hive, entry, event: entry.subject,
        fold=task_fold.fold_tasks,
        view_kinds=("task",),
        lookups=task_view.TaskLookup,
        lookup_keys=task_view.lookup_keys,
        memory_of=lambda entry, event: event.memory,
    ),
    BodyKind[Alias](
        bodies=Alias,
        subject=lambda hive, entry, alias: aliases.alias_subject(hive, alias.space, alias.name),
        fold=aliases.fold_alias,
        side_view_groups=aliases.SPACES,
    ),
    BodyKind[Edit](
        bodies=Edit,
        subject=note_fold.subject_for,
        fold=note_fold.fold_note,
        title=lambda edit: edit.name,
        view_kinds=("note",),
        lookups=note_view.NoteLookup,
        lookup_keys=note_view.lookup_keys,
    ),
    BodyKind[Handoff](
        bodies=Handoff,
        subject=lambda hive, entry, handoff: handoff_fold.handoff_subject(hive, entry.author, handoff.nonce),
        fold=handoff_fold.fold_handoff,
        title=lambda handoff: handoff.text,
        view_kinds=("handoff",),
        lookups=handoff_view.HandoffLookup,
        lookup_keys=handoff_view.lookup_keys,
    ),
    BodyKind[EventBody](
        bodies=EventBody,
        acts=LifecycleBody,
        subject=proposal_fold.subject_for,
        fold=proposal_fold.fold_proposal,
        title=proposal_fold.title_of,
        view_kinds=("proposal",),
        lookups=proposal_view.ProposalLookup,
        lookup_keys=proposal_view.lookup_keys,
        affected_by=proposal_view.affected_by,
    ),
    BodyKind[Relate](
        bodies=Relate,
        subject=relation_fold.subject_for,
        fold=relation_fold.fold_relation,
        side_view_groups=(relation_view.GROUP,),
        lookups=relation_view.RelationLookup,
        side_view_keys=relation_view.lookup_keys,
        shown_with=relation_view.confirmed_ends,
    ),
    BodyKind[Anchors](
        bodies=Anchors,
        subject=lambda hive, entry, anchors: entry.subject,
        fold=anchor_fold.fold_anchors,
        view_kinds=anchor_view.ANCHORED_KINDS,
        lookups=anchor_view.AnchorLookup,
        lookup_keys=anchor_view.lookup_keys,
        memory_of=lambda entry, anchors: anchors.memory,
    ),
    BodyKind[Routing](
        bodies=Routing,
        subject=lambda hive, entry, routing: task_routing.routing_subject(hive, routing.project),
        fold=task_routing.fold_routing,
        side_view_groups=(task_routing.GROUP,),
    ),
    BodyKind[Link](
        bodies=Link,
        subject=link_fold.subject_for,
        fold=link_fold.fold_link,
        side_view_groups=(link_view.GROUP,),
        lookups=link_view.LinkLookup,
        side_view_keys=link_view.lookup_keys,
    ),
)

decode_act = BODY_KINDS.decode_act
decode_device_body = BODY_KINDS.decode_device_body
