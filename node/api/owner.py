"""Handlers for owner acts. Their authority is the signature, never the API token."""

from hivenode.crdt import limits
from hivenode.crdt.authoring import next_act_slot
from hivenode.crdt.entry import AUTHORITY_SUBJECT, parse, verify
from hivenode.crdt.errors import HivenodeError, PeerFault, UpgradeNeeded
from hivenode.crdt.replica import Replica
from hivenode.node.api.handlers import handler
from hivenode.node.api.present import resolve
from hivenode.node.node import Node
from hivenode.node.schema.owner import NextAct, PrepareAct, SubmitActs, Submitted


def _require_current_release(replica: Replica) -> None:
    if replica.authority.is_ahead_of_this_release():
        needed = replica.authority.settings.min_version
        raise HivenodeError(
            "unavailable", f"this hive needs hivenode {needed} or later to govern; upgrade first"
        )


@handler
async def prepare_act(node: Node, request: PrepareAct) -> NextAct:
    with node.store.read() as replica:
        if not replica.authority.lineage:
            node.require_membership(replica)
        _require_current_release(replica)
        view = resolve(replica, request.id) if request.id is not None else None
        slot = next_act_slot(replica, view.subject if view else AUTHORITY_SUBJECT)
        appointment = replica.authority.lineage[0]
        return NextAct(
            owner=appointment.owner,
            principal=appointment.principal,
            seq=slot.seq,
            parents=list(slot.parents),
            subject=slot.subject,
            saw=list(slot.saw),
            memory=view.id.hex() if view else None,
            device_heads=replica.entries.heads(request.device)[: limits.LINKS] if request.device else [],
        )


@handler
async def submit_acts(node: Node, request: SubmitActs) -> Submitted:
    def store(replica: Replica) -> list[str]:
        _require_current_release(replica)
        acts = [verify(parse(data)) for data in request.acts]
        if not all(act.is_act for act in acts) or replica.ingest(acts):
            raise HivenodeError(
                "invalid", "these are not acts that follow this hive's; start from `prepare_act`"
            )
        if not all(replica.counts(act) for act in acts):
            raise HivenodeError(
                "unauthorized", "the key that signed this is no longer the owner's; nothing was stored"
            )
        return [act.id.hex() for act in acts]

    try:
        return Submitted(await node.store.write(store))
    except (PeerFault, UpgradeNeeded) as error:
        raise HivenodeError(
            "unauthorized", f"nothing was stored, because {error}; sign with the owner key"
        ) from error
