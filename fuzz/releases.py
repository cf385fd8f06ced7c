"""An earlier release, which is this one without some of its body kinds."""

from unittest.mock import patch

from msgspec.msgpack import Decoder

from hivenode.crdt import bodies
from hivenode.crdt.bodies import (
    Admit,
    Appoint,
    Approve,
    Claim,
    Erase,
    Forget,
    Grant,
    Reject,
    Retract,
    Revoke,
    Set,
    Support,
    Unforget,
)

_ACTS = Decoder(Appoint | Admit | Revoke | Grant | Set | Erase | Forget | Unforget | Approve | Reject)
_DEVICE_BODIES = Decoder(Claim | Support | Retract)


def earlier_release():
    """In this context the core knows no outcomes, recanting, aliases, pins, notes, leases or proposals."""
    return patch.multiple(bodies, _acts=_ACTS, _device_bodies=_DEVICE_BODIES)
