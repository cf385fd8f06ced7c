"""Where a new appointment goes, and which acts it disowns.

No act says who held the key, so when the owner names none the node can only go by signs. It disowns from:

1. the first act signed elsewhere, on a device where the owner has signed and from which the key never left;
2. or else, if this device has been shut out, the admissions that came with the last revokes.

It refuses to guess about a key that the owner moved. Without a sign it keeps everything.
"""

from itertools import takewhile

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.authority import latest_acts
from hivenode.crdt.governance.bodies import Admit, Appoint, Revoke
from hivenode.crdt.kinds import decode_act
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.views.authoring import Author
from hivenode.crdt.views.replica import Replica
from hivenode.node.governance.replies import find_entry, present_act
from hivenode.node.handlers import admin_handler
from hivenode.node.peers.membership import Membership
from hivenode.node.peers.mesh import Mesh
from hivenode.node.schema.governance import PrepareRecovery, Recovery, Resignable
from hivenode.node.store import signed_here
from hivenode.node.store.commits import Store


@admin_handler
async def prepare_recovery(
    request: PrepareRecovery, store: Store, author: Author, mesh: Mesh, membership: Membership
) -> Recovery:
    with store.read() as replica:
        lineage, root = replica.authority.lineage, replica.entries.root_key()
        if not lineage or root is None:
            raise HivenodeError("unauthorized", membership.why_not_ready(replica))
        acts = replica.entries.acts()
        counted = list(filter(replica.counts, acts))
        if request.disown is None:
            starts, because = _suspects(author.key, mesh, replica, counted, request.key_was_moved)
        else:
            starts, because = [find_entry(replica, prefix, act=True) for prefix in request.disown], None
        gone = {act.id for act in starts}
        for act in acts:
            if not gone.isdisjoint(act.parents):
                gone.add(act.id)
        kept = [act for act in counted if act.id not in gone]
        _require_still_a_member(author.key, kept)
        heads = latest_acts(replica.entries, kept)[-limits.PARENTS :]

        def resignable(act: Entry) -> Resignable:
            return Resignable(present_act(replica, act), act.subject, act.body or b"")

        return Recovery(
            root=root,
            principal=lineage[0].principal,
            seq=heads[-1].seq + 1,
            parents=[act.id for act in heads],
            earliest_time_ms=lineage[0].time_ms + 1,
            disowned=[resignable(act) for act in counted if act.id in gone],
            because=because,
            signed_again=[resignable(find_entry(replica, prefix, act=True)) for prefix in request.sign_again],
        )


def _suspects(
    device: bytes, mesh: Mesh, replica: Replica, counted: list[Entry], key_was_moved: bool
) -> tuple[list[Entry], str | None]:
    authority = replica.authority
    # Only the key in force is in question.
    recent = [act for act in counted if act.author == authority.lineage[0].owner]
    own = [act for act in recent if signed_here.has(replica, act.id)]
    own_ids = {act.id for act in own}
    foreign = [act for act in recent if own and act.seq >= own[0].seq and act.id not in own_ids]
    if foreign and not key_was_moved:
        return foreign, "the owner key has been used on another device"
    if authority.is_member(device) and not mesh.is_shut_out():
        if foreign:
            raise HivenodeError(
                "conflict",
                "the owner key has signed on other devices, which may or may not have been you; read "
                "`hivenode owner log`, then give --keep-all or --disown ACT",
            )
        return [], None

    said = [(act, decode_act(act.body)) for act in reversed(recent)]
    last_revokes = list(takewhile(lambda pair: isinstance(pair[1], Revoke), said))
    victims = {device, *(body.device for _, body in last_revokes if isinstance(body, Revoke))}
    since_victims = takewhile(
        lambda pair: not (isinstance(pair[1], Admit) and pair[1].device in victims), said
    )
    admissions = [
        act for act, body in since_victims if isinstance(body, Admit) and authority.is_member(body.device)
    ]
    own_revokes = [act for act, body in said if isinstance(body, Revoke) and body.device == device]
    # A device is never sent its own revoke. If it has seen no other, only the newest admission is in doubt.
    suspects = [*admissions[: None if last_revokes else 1], *(act for act, _ in last_revokes), *own_revokes]
    return suspects, "this device has been shut out" if suspects else None


def _require_still_a_member(device: bytes, kept: list[Entry]) -> None:
    said = [decode_act(act.body) for act in kept]
    about_it = [body for body in said if isinstance(body, (Admit, Revoke)) and body.device == device]
    if not about_it or Revoke in map(type, about_it) or Appoint not in map(type, said):
        raise HivenodeError(
            "conflict",
            "this device would not be a member afterwards; pick `--disown ACT` from `hivenode owner log`, "
            "after its admission and no later than its revoke",
        )
