"""Handlers that prepare, store and list the owner's acts.

An act is accepted because the owner key signed it. The API token alone never lets a caller govern.
"""

from contextlib import suppress
from itertools import islice

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError, PeerFault, UpgradeNeeded
from hivenode.crdt.kinds import BODY_KINDS, decode_act, decode_device_body
from hivenode.crdt.log.entry import GOVERNANCE_LOG, Position, parse, verify
from hivenode.crdt.proposals.bodies import LifecycleEvent
from hivenode.crdt.proposals.verbs import require_in_turn
from hivenode.crdt.views.authoring import Author, next_act_slot, saw
from hivenode.crdt.views.lookups import RulingLookup
from hivenode.crdt.views.replica import Replica
from hivenode.node.access.proofs import require_proof
from hivenode.node.access.reader import ScopedReader
from hivenode.node.clock import from_iso, now_ms
from hivenode.node.governance.replies import find_entry, present_act
from hivenode.node.handlers import admin_handler
from hivenode.node.peers.membership import Membership
from hivenode.node.proposals.presenter import find_proposal
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.governance import (
    ActLog,
    Hidden,
    HiddenList,
    ListForgotten,
    NextAct,
    OwnerLog,
    PrepareAct,
    SubmitActs,
    Submitted,
    Target,
)
from hivenode.node.store import signed_here
from hivenode.node.store.commits import Store

_PREVIEW_CHARS = 200


def _require_able_to_govern(membership: Membership, replica: Replica) -> None:
    """Refuse unless this device is a ready member, and its release is new enough for the hive.

    Membership matters because peers would never hear of an act that a revoked device stored.
    """
    membership.require_ready(replica)
    if replica.authority.is_ahead_of_this_release():
        needed = replica.authority.settings.min_version
        raise HivenodeError(
            "unavailable", f"this hive needs hivenode {needed} or later to govern; upgrade first"
        )


@admin_handler
async def prepare_act(request: PrepareAct, store: Store, membership: Membership) -> NextAct:
    def read(replica: Replica) -> NextAct:
        _require_able_to_govern(membership, replica)
        slot, appointment, entries = next_act_slot(replica), replica.authority.lineage[0], replica.entries
        keep, dropped = [], 0
        if device := request.device:
            keep = _last_to_keep(replica, device, request)[: limits.LINKS]
            kept = entries.reach(device, [entry_id for _, entry_id in keep])
            dropped = sum(
                c.last_seq - kept.get(n, c.first_seq - 1) for n, c in entries.chains(device).items()
            )
        return NextAct(
            owner=appointment.owner,
            principal=appointment.principal,
            seq=slot.seq,
            parents=list(slot.parents),
            targets=[
                Target(
                    subject=view.subject, saw=list(saw(replica, view.subject, GOVERNANCE_LOG)), memory=view.id
                )
                for view in map(ScopedReader(replica).resolve, request.ids)
            ],
            keep=keep,
            dropped=dropped,
            roles=[
                (r.agent, r.role)
                for r in replica.authority.roles.values()
                if r.device == device and not r.cuts
            ],
        )

    return await store.read_in_thread(read)


def _last_to_keep(replica: Replica, device: bytes, request: PrepareAct) -> list[Position]:
    """The last entries of a device's log that should still count after a revoke or the end of a role."""
    entries = replica.entries
    if request.keep_through is not None:
        last = find_entry(replica, request.keep_through, act=False)
        if last.log != device:
            raise HivenodeError("invalid", "another device wrote that entry; name one of this device's")
        return [last.position]
    if request.keep_until is None:
        return entries.heads(device)
    # The log is cut at its first entry with a later date, so an entry after that one cannot be kept by giving
    # it an early date.
    until_ms, kept, tips = from_iso(request.keep_until), set[bytes](), dict[bytes, Position]()
    for _, entry in entries.between({}, entries.whole(device)):
        if entry.time_ms <= until_ms and (entry.seq == 1 or entry.parents[0] in kept):
            kept.add(entry.id)
            tips.pop(entry.parents[0], None)
            tips[entry.id] = entry.position
    return sorted(tips.values(), reverse=True)


@admin_handler
async def submit_acts(request: SubmitActs, store: Store, membership: Membership) -> Submitted:
    def add_acts(replica: Replica) -> tuple[list[str], bool]:
        generation = replica.backlog.generation
        acts = [verify(parse(data)) for data in request.acts]
        # A recovery is signed by the root key, and skips these checks so that a thief's acts cannot block it.
        if acts[0].author != replica.entries.root_key():
            _require_able_to_govern(membership, replica)
            # A proposal's head may have moved since the act was prepared.
            if isinstance(event := decode_act(acts[0].body), LifecycleEvent) and replica.entries.is_news(
                acts[0]
            ):
                proposal = find_proposal(ScopedReader(replica), acts[0].subject.hex())
                require_in_turn(replica, proposal, event, may_revive=True)
        if not all(act.is_act for act in acts) or replica.ingest(acts):
            raise HivenodeError(
                "invalid", "these are not acts that follow this hive's; start from `prepare_act`"
            )
        if not all(replica.counts(act) for act in acts):
            raise HivenodeError(
                "unauthorized", "the key that signed this is no longer the owner's; nothing was stored"
            )
        signed_here.add(replica, (act.id for act in acts))
        return [act.id.hex() for act in acts], replica.backlog.generation != generation

    try:
        stored, has_added_to_backlog = await store.write(add_acts)
    except (PeerFault, UpgradeNeeded) as error:
        raise HivenodeError(
            "unauthorized", f"nothing was stored, because {error}; sign with the owner key"
        ) from error
    if has_added_to_backlog:
        # Whatever the owner asks next must show what these acts changed. They are stored even if this fails.
        with suppress(HivenodeError):
            await store.refolded()
    return Submitted(stored)


@admin_handler
async def owner_log(request: OwnerLog, store: Store) -> ActLog:
    def read(replica: Replica) -> ActLog:
        acts = replica.entries.acts()
        omitted = max(len(acts) - request.limit, 0) if request.limit >= 0 else 0
        return ActLog([present_act(replica, act) for act in acts[omitted:]], omitted)

    return await store.read_in_thread(read)


@admin_handler
async def list_forgotten(request: ListForgotten, store: Store, author: Author) -> HiddenList:
    def read(replica: Replica) -> HiddenList:
        require_proof(request, replica, author.key, now_ms())
        views = replica.views.look_up(RulingLookup.FORGOTTEN)
        listed = [
            Hidden(
                id=view.id.hex(),
                project=view.project,
                text=_title(replica, view.subject)[:_PREVIEW_CHARS],
            )
            for view in islice(views, bounded(request.limit))
        ]
        return HiddenList(listed, sum(1 for _ in views))

    return await store.read_in_thread(read)


def _title(replica: Replica, subject: bytes) -> str:
    bodies = (decode_device_body(entry.body) for entry in replica.entries.under(subject) if not entry.is_act)
    return next(filter(None, map(BODY_KINDS.title_of, bodies)), "")
