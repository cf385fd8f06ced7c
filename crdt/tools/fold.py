"""Whether a tool's link stands.

Each link has a subject of its own. Only each device's last statement counts, and a withdrawal ends only what
its writer had seen. So if one device withdraws a link while another makes it, the link stands.

The fold reads neither memory, so a link can name one that is hidden or has not arrived. Whoever reads a link
checks both of its ends.
"""

from collections.abc import Sequence

import msgspec

from hivenode.crdt.log.entry import Entry
from hivenode.crdt.memories.statement import read_statement
from hivenode.crdt.tools.bodies import Link
from hivenode.crdt.tools.view import GROUP, LinkView, link_subject
from hivenode.crdt.views.fold import Fold, FoldInput


def subject_for(hive: bytes, entry: Entry, body: Link) -> bytes | None:
    if body.memory == body.other:
        return None
    return link_subject(hive, body.memory, body.other, body.agent, body.name)


def fold_link(inputs: FoldInput, decoded: Sequence[tuple[Entry, Link]], fold: Fold) -> Fold:
    said = [(read_statement(inputs, body.memory, entry, body), body) for entry, body in decoded]
    said.sort(key=lambda pair: pair[0].position)
    last = list({statement.device: (statement, body) for statement, body in said}.values())
    fold.kept += [statement.id for statement, _ in last]
    fold.awaited.update(*(statement.unknown for statement, _ in last))

    made = [statement for statement, body in last if not body.withdraws]
    withdrawals = [statement for statement, body in last if body.withdraws]
    standing = [each for each in made if not any(withdrawal.is_after(each) for withdrawal in withdrawals)]
    if standing:
        first, body = min(standing, key=lambda each: (each.time_ms, each.id)), last[0][1]
        ends = body.memory, body.other
        view = LinkView(inputs.subject, *ends, body.agent, body.name, first.device, first.time_ms)
        fold.side_views[GROUP] = msgspec.msgpack.encode(view)
    return fold
