"""Planning `owner recover`: where the new owner key's appointment goes, and which acts that disowns.

Theory of operation
-------------------

The recovery code gives the root key, whose only job is to appoint an owner key. Once a newer appointment
exists, an earlier act counts only if it is an ancestor of that appointment (`crdt/governance/authority.py`).
So nothing is deleted in a recovery. An act is *disowned* by choosing parents for the appointment that do not
descend from it.

For example, a thief copies the owner key from desk, and signs acts 3 and 4 on another machine:

    0 appoint key A -- 1 admit desk -- 2 admit laptop -+- 3 admit intruder -- 4 revoke laptop
                                                       |
                                                       +- appoint key B

The new appointment has act 2 as its parent. Acts 3 and 4 stay in the set but no longer count, so the intruder
is out and laptop is a member again. Nothing that key A signs later counts, and neither does any act of key A
that this node did not hold.

This module only reads. `cli/owner/recovering.py` signs the appointment from its plan. The plan is made so:

1. Choose the acts to disown. The owner can name them with `--disown`, or name none with `--keep-all`.
   Otherwise the node guesses, as described below.
2. Disown every descendant of those acts too, because keeping an act keeps all its ancestors.
3. Refuse the plan if the acts that remain would not make this device a member.
4. Make the latest of the remaining acts the parents. The appointment must also be dated after the one in
   force, because the appointment with the latest date wins.
5. Include any acts that the owner asked to sign again, so that the command can repeat them with the new key.

Guessing where the theft began
------------------------------

No act says who held the key, so the node goes by signs. It suspects only acts of the key in force, and the
first of these rules that fits decides:

1. The key has signed on this device, was never exported or imported here, and has since signed elsewhere.
   Every act that was signed elsewhere since then is disowned. This is how desk finds acts 3 and 4. The node
   knows which acts were signed here from `store/signed_here.py`.
2. This device has been revoked, or its peers refuse it. A thief probably admitted devices of their own and
   then revoked the owner's.
   - If the log ends in revokes, they are disowned. So is every admission of a current member since this
     device, or one of the revoked ones, was last admitted.
   - If it does not, only the newest such admission is disowned. This is how laptop, which is never sent its
     own revoke, finds act 3.
   - If this device does hold a revoke of itself, that is disowned too.
3. The key has signed here and then elsewhere, but the owner had moved it. Those acts may be the owner's own,
   so the node refuses to guess.
4. There is no sign of a theft, and every act is kept.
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
        # Acts are listed with parents before their children, so one pass finds every descendant.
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
    """The acts that look like a thief's, and the reason to give the owner. The module lists the rules."""
    authority = replica.authority
    # Only acts of the key in force are suspected. An earlier recovery has dealt with those of earlier keys.
    recent = [act for act in counted if act.author == authority.lineage[0].owner]
    own = [act for act in recent if signed_here.has(replica, act.id)]
    own_ids = {act.id for act in own}
    # Acts from before the first one signed here are no sign of theft: the key may have been elsewhere then.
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

    # This device is shut out. Read the log backwards, from the newest act.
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
    # Peers never send a device its own revoke, so the log may show no revoke at all. In that case only the
    # newest admission is suspected.
    suspects = [*admissions[: None if last_revokes else 1], *(act for act, _ in last_revokes), *own_revokes]
    return suspects, "this device has been shut out" if suspects else None


def _require_still_a_member(device: bytes, kept: list[Entry]) -> None:
    """Refuse a plan unless the kept acts have an appointment, and admit this device without revoking it."""
    said = [decode_act(act.body) for act in kept]
    about_it = [body for body in said if isinstance(body, (Admit, Revoke)) and body.device == device]
    if not about_it or Revoke in map(type, about_it) or Appoint not in map(type, said):
        raise HivenodeError(
            "conflict",
            "this device would not be a member afterwards; pick `--disown ACT` from `hivenode owner log`, "
            "after its admission and no later than its revoke",
        )
