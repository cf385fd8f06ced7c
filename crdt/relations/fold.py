"""Which relation stands between two memories.

Each pair of memories has one subject. For example, the laptop's node matches two memories, and an agent on
the desk then says that they differ:

    statement                        relation    confirmed    matched on
    laptop: same, matched            same        no           laptop
    desk: distinct                   distinct    yes          laptop
    laptop: distinct, matched        distinct    yes

The second row tells the laptop that it has a match to undo. It recants the support that it signed, and writes
the third statement to record that it has.

The rules:

- What an agent or a person said always outranks what a node matched, whichever came first.
- Among statements of one sort, only each device's last counts, and it stands unless another is after it.
- Of those that stand, the most cautious wins, by the order of `RELATIONS`.

The fold reads neither memory, so a relation can name a memory that is hidden or has not arrived. Whoever
reads a relation checks both of its ends.
"""

from collections.abc import Sequence

import msgspec

from hivenode.crdt.log.entry import Entry
from hivenode.crdt.memories.statement import Statement, read_statement
from hivenode.crdt.relations.bodies import RELATIONS, Relate
from hivenode.crdt.relations.view import GROUP, RelationView, relation_subject
from hivenode.crdt.views.fold import Fold, FoldInput

_Said = tuple[Statement, Relate]


def subject_for(hive: bytes, entry: Entry, body: Relate) -> bytes | None:
    return None if body.memory == body.other else relation_subject(hive, body.memory, body.other)


def fold_relation(inputs: FoldInput, decoded: Sequence[tuple[Entry, Relate]], fold: Fold) -> Fold:
    said = [(read_statement(inputs, body.memory, entry, body), body) for entry, body in decoded]
    said.sort(key=lambda pair: pair[0].position)
    last = list({(statement.device, body.matched): (statement, body) for statement, body in said}.values())
    fold.kept += [statement.id for statement, _ in last]
    fold.awaited.update(*(statement.unknown for statement, _ in last))

    contenders = [pair for pair in last if not pair[1].matched] or last
    standing = [pair for pair in contenders if not any(other.is_after(pair[0]) for other, _ in contenders)]
    # Forked logs can make every statement seem to follow another.
    _, winner = min(standing or contenders, key=_caution)
    last_words = {statement.device: body.relation for statement, body in said}
    matched_on = tuple(sorted(device for device, relation in last_words.items() if relation == "same"))
    view = RelationView(winner.memory, winner.other, winner.relation, not winner.matched, matched_on)
    fold.side_views[GROUP] = msgspec.msgpack.encode(view)
    return fold


def _caution(said: _Said) -> tuple[float, bytes]:
    statement, body = said
    rank = RELATIONS.index(body.relation) if body.relation in RELATIONS else RELATIONS.index("same") - 0.5
    return rank, statement.id
