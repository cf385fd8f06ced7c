"""Owner-signed requests. The owner's process imports this too, so it loads nothing of the node."""

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.keys import is_signed
from hivenode.crdt.views.replica import Replica
from hivenode.node import limits
from hivenode.node.schema.governance import Proved
from hivenode.node.schema.operation import OPERATIONS, Request

DOMAIN = "owner request"


def signed_part(request: Proved, hive: bytes, device: bytes, time_ms: int) -> bytes:
    assert isinstance(request, Request)
    fields = msgspec.structs.replace(request, proof=None)
    return hive + device + msgspec.msgpack.encode((time_ms, OPERATIONS[type(request)].name, fields))


def require_proof(request: Proved, replica: Replica, device: bytes, now_ms: int) -> None:
    proof, lineage = request.proof, replica.authority.lineage
    if not (
        proof
        and lineage
        and abs(now_ms - proof.time_ms) <= limits.PROOF_SECONDS * 1000
        and is_signed(
            lineage[0].owner,
            proof.signature,
            DOMAIN,
            signed_part(request, replica.hive.id, device, proof.time_ms),
        )
    ):
        raise HivenodeError(
            "unauthorized", "this needs the owner's signature; use the `hivenode owner` command"
        )
