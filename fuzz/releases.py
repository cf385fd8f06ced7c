"""An earlier release, which is this one without some of its body kinds."""

from contextlib import contextmanager
from unittest.mock import patch

from msgspec.msgpack import Decoder

from hivenode.crdt.governance import bodies
from hivenode.crdt.governance.bodies import (
    Admit,
    Appoint,
    Approve,
    ChangeSetting,
    Erase,
    Forget,
    Grant,
    Reject,
    Revoke,
    Unforget,
)
from hivenode.crdt.kinds import BODY_KINDS
from hivenode.crdt.memories.bodies import Claim, Retract, Support

_ACTS = Decoder(
    Appoint | Admit | Revoke | Grant | ChangeSetting | Erase | Forget | Unforget | Approve | Reject
)
_DEVICE_BODIES = Decoder(Claim | Support | Retract)
_ROWS = dict.fromkeys([Claim, Support, Retract], BODY_KINDS.rows[0])


@contextmanager
def earlier_release():
    """In this context the core knows no outcomes, recanting, aliases, pins, notes, leases, proposals,
    relations, anchors, policies or links.
    """
    with (
        patch.multiple(BODY_KINDS, _act_decoder=_ACTS, _device_decoder=_DEVICE_BODIES, _row_by_body=_ROWS),
        patch.object(bodies, "_decoder", _ACTS),
    ):
        yield
