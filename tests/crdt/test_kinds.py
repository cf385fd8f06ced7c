"""The table of kinds refuses rows that would confuse stored data."""

from dataclasses import replace

import pytest

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.kinds import BODY_KINDS
from hivenode.crdt.log.body import DeviceBody
from hivenode.crdt.views.kind import KindTable


class Unheard(DeviceBody, frozen=True, tag="unheard"):
    pass


class SecondClaim(DeviceBody, frozen=True, tag="claim"):
    pass


def test_two_lookups_cannot_share_a_number():
    with pytest.raises(ValueError, match="the next free one is"):
        KindTable(*BODY_KINDS.rows, replace(BODY_KINDS.rows[0], bodies=Unheard))


def test_two_bodies_cannot_share_a_tag():
    with pytest.raises(TypeError, match="unique"):
        KindTable(*BODY_KINDS.rows, replace(BODY_KINDS.rows[0], bodies=SecondClaim, lookups=()))


def test_a_body_with_no_row_is_never_signed(a1):
    with pytest.raises(HivenodeError, match="Unheard has no row"), a1.write() as replica:
        a1.author.append(replica, b"s" * 16, Unheard(agent="test"))
