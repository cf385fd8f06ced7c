"""Every decoder either parses its input or raises its one expected error.

Random bytes rarely get past the first check, so most inputs are good ones with a little damage, or are well
formed on the outside with any values inside.
"""

import json
from contextlib import suppress
from functools import cache

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hivenode.node.api.routes  # noqa: F401
from fuzz.damage import damage, damaged
from fuzz.shapes import anything, shaped_like
from fuzz.simulate import simulate
from hivenode.cli.owner.root import root_signer
from hivenode.crdt.errors import HivenodeError, PeerFault, UpgradeNeeded
from hivenode.crdt.kinds import BODY_KINDS, decode_act, decode_device_body
from hivenode.crdt.log.body import introduced_by, require_readable, texts_in
from hivenode.crdt.log.entry import parse
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.presence.beats import Beat, read_beat
from hivenode.crdt.sync.cards import Card, read_card
from hivenode.crdt.sync.frames import Frame, SignedBeat, SignedCard, decode_frame, encode_frame
from hivenode.node.api.routes import ROUTES
from hivenode.node.codes import spell
from hivenode.node.peers.invite_code import InviteCode, parse_invite_code
from hivenode.node.schema.decoding import decode_request

HIVE = bytes(range(32))
SIGNER = Signer(HIVE)
DEEP = 100_000


@cache
def real_entries():
    return [entry.encode() for entry in simulate(0).homes[0].entries()]


def spoiled(inputs):
    return inputs | st.builds(damaged, inputs, damage) | st.binary()


def packed(*shapes):
    nested = st.just(b"\x81\xa1x" + b"\x91" * DEEP)
    return spoiled(st.one_of(*map(shaped_like, shapes)).map(msgspec.msgpack.encode)) | nested


def mistyped(codes):
    def retype(code, at, removed, inserted):
        return code[:at] + inserted + code[at + removed :]

    return (
        codes
        | st.builds(retype, codes, st.integers(0, 200), st.integers(0, 2), st.text(max_size=2))
        | st.text()
    )


@given(spoiled(st.deferred(lambda: st.sampled_from(real_entries()))))
def test_an_entry_parses_to_its_own_bytes_or_is_the_peers_error(data):
    with suppress(PeerFault, UpgradeNeeded):
        assert parse(data).encode() == data


@given(packed(*BODY_KINDS.act_bodies, *BODY_KINDS.device_bodies))
def test_a_body_decodes_or_is_skipped(data):
    for body in filter(None, [decode_act(data), decode_device_body(data)]):
        require_readable(body)
    assert all(key is None or len(key) == 32 for key in introduced_by(data))
    assert all(isinstance(text, str) for text in texts_in(data))


@given(packed(*Frame.__subclasses__()))
def test_a_frame_of_any_type_decodes_or_is_a_peer_fault(content):
    for data in [content, *(bytes([number]) + content for number in range(32))]:
        with suppress(PeerFault):
            frame = decode_frame(data)
            assert frame is None or decode_frame(encode_frame(frame)) == frame


@given(packed(Card), st.binary(min_size=32, max_size=32))
def test_a_card_is_read_if_its_device_signed_it_and_is_otherwise_a_peer_fault(content, other_key):
    signature = SIGNER.sign("card", HIVE + content)
    assert isinstance(read_card(SignedCard(SIGNER.key, content, signature), HIVE), Card)
    for forged in (
        SignedCard(other_key, content, signature),
        SignedCard(SIGNER.key, content + b"!", signature),
    ):
        with pytest.raises(PeerFault):
            read_card(forged, HIVE)


@given(packed(Beat))
def test_a_beat_is_read_if_its_device_signed_it_and_is_otherwise_a_peer_fault(content):
    signature = SIGNER.sign("beat", HIVE + content)
    assert isinstance(read_beat(SignedBeat(SIGNER.key, content, signature), HIVE), Beat)
    with pytest.raises(PeerFault):
        read_beat(SignedBeat(SIGNER.key, content + b"!", signature), HIVE)


@given(mistyped(packed(InviteCode).map(lambda content: "hive1" + spell("hive1", content))))
def test_an_invite_code_parses_or_is_invalid(text):
    try:
        code = parse_invite_code(text)
    except HivenodeError as error:
        assert error.code == "invalid"
    else:
        assert parse_invite_code(code.encode()) == code


@given(mistyped(st.binary(max_size=30).map(lambda secret: spell("recovery", secret).upper())))
def test_a_recovery_code_gives_a_key_or_is_invalid(text):
    try:
        root_signer(text)
    except HivenodeError as error:
        assert error.code == "invalid"


@pytest.mark.parametrize("operation", ROUTES.values(), ids=lambda operation: operation.name)
@settings(max_examples=settings().max_examples // 5)
@given(data=st.data())
def test_a_request_decodes_or_is_refused(operation, data):
    values = shaped_like(operation.request) | anything
    body = data.draw(spoiled(values.map(lambda value: json.dumps(msgspec.to_builtins(value)).encode())))
    try:
        assert isinstance(decode_request(operation.request, body), operation.request)
    except HivenodeError as error:
        assert error.code in ("invalid", "too_large")
        # The reply must be able to carry it.
        assert error.message.encode()


@pytest.mark.parametrize("name", ["x` - at `$.y", "length <= " + "9" * 5_000], ids=["path", "limit"])
def test_an_unknown_field_is_invalid_whatever_its_name(name):
    with pytest.raises(HivenodeError) as refusal:
        decode_request(ROUTES["/v1/remember"].request, json.dumps({name: 1}).encode())
    assert refusal.value.code == "invalid"
