import pytest
from msgspec.msgpack import encode
from msgspec.structs import replace

from hivenode.crdt import limits
from hivenode.crdt.errors import PeerFault
from hivenode.crdt.hives.placements import Assignment, Exclusion, HiveName, Placements
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.sync import frames
from hivenode.crdt.sync.cards import Card, read_card, sign_card
from hivenode.crdt.sync.frames import decode_frame, encode_frame

KEY, ID, NONCE, PROOF = b"K" * 32, b"I" * 32, b"N" * 16, b"P" * 64

PINNED = [
    (
        frames.Beats([frames.SignedBeat(b"K" * 32, b"c", b"S" * 64, 5)]),
        b"\x17\x81\xa5beats\x91\x84\xa6device\xc4\x20%b\xa7content\xc4\x01c\xa9signature\xc4\x40%b\xa7held_ms\x05"
        % (b"K" * 32, b"S" * 64),
    ),
    (
        frames.Challenge(NONCE, 2, 1),
        b"\x01\x83\xa5nonce\xc4\x10%b\xa8protocol\x02\xafoldest_protocol\x01" % NONCE,
    ),
    (
        frames.Hello(KEY, PROOF, NONCE, 1, NONCE, "desk"),
        b"\x02\x86\xa6device\xc4\x20%b\xa5proof\xc4\x40%b\xa8instance\xc4\x10%b\xa8protocol\x01"
        b"\xa6invite\xc4\x10%b\xa4name\xa4desk" % (KEY, PROOF, NONCE, NONCE),
    ),
    (frames.Welcome(NONCE), b"\x03\x81\xa8instance\xc4\x10" + NONCE),
    (frames.Unknown(), b"\x04\x80"),
    (frames.Presented(), b"\x05\x80"),
    (frames.Waiting(), b"\x06\x80"),
    (frames.Refused(), b"\x07\x80"),
    (
        frames.OwnHives(
            Placements(
                (HiveName(KEY, "team"),),
                (Assignment(ID, KEY, 5, "shop", (ID,)),),
                (Exclusion(KEY, ID, 6, True),),
            ),
            [frames.OwnInvite(KEY, NONCE)],
        ),
        b"\x18\x82\xaaplacements\x83\xa5names\x91\x82\xa4hive\xc4\x20%b\xa4name\xa4team"
        b"\xabassignments\x91\x85\xa3key\xc4\x20%b\xa4hive\xc4\x20%b\xa7time_ms\x05\xa7project\xa4shop"
        b"\xa7earlier\x91\xc4\x20%b"
        b"\xaaexclusions\x91\x84\xa4hive\xc4\x20%b\xa6device\xc4\x20%b\xa7time_ms\x06\xa6is_out\xc3"
        b"\xa7invites\x91\x82\xa4hive\xc4\x20%b\xa6secret\xc4\x10%b"
        % (KEY, ID, KEY, ID, KEY, ID, KEY, NONCE),
    ),
    (frames.Upgrade(), b"\x08\x80"),
    (
        frames.Heads({KEY: [ID]}, wants_reply=True),
        b"\x10\x82\xa4logs\x81\xc4\x20%b\x91\xc4\x20%b\xabwants_reply\xc3" % (KEY, ID),
    ),
    (frames.Probe({KEY: [ID]}), b"\x11\x81\xa4logs\x81\xc4\x20%b\x91\xc4\x20%b" % (KEY, ID)),
    (frames.Entries([b"entry"]), b"\x12\x81\xa7entries\x91\xc4\x05entry"),
    (frames.Want([ID]), b"\x13\x81\xa3ids\x91\xc4\x20" + ID),
    (frames.Compare(7), b"\x14\x81\xa5round\x07"),
    (frames.Compared(7, KEY), b"\x15\x82\xa5round\x07\xa6digest\xc4\x20" + KEY),
    (
        frames.Cards([frames.SignedCard(KEY, b"card", PROOF)]),
        b"\x16\x81\xa5cards\x91\x83\xa6device\xc4\x20%b\xa7content\xc4\x04card"
        b"\xa9signature\xc4\x40%b" % (KEY, PROOF),
    ),
]

REFUSED = {
    "nothing": b"",
    "no map": b"\x14",
    "a missing field": b"\x14\x80",
    "a wrong type": b"\x14" + encode({"round": "7"}),
    "a negative round": b"\x14" + encode({"round": -1}),
    "a short id": b"\x13" + encode({"ids": [b"id"]}),
    "too many ids": b"\x13" + encode({"ids": [ID] * (limits.WANT_IDS + 1)}),
    "too many entries": b"\x12" + encode({"entries": [b""] * (limits.BATCH_ENTRIES + 1)}),
    "too many bytes": b"\x12" + encode({"entries": [bytes(limits.FRAME_BYTES)]}),
    "trailing bytes": b"\x04\x80\x00",
    "endless nesting": b"\x04\x81\xa1x" + b"\x91" * 100_000 + b"\0",
}


@pytest.mark.parametrize(("frame", "data"), PINNED, ids=[type(frame).__name__ for frame, _ in PINNED])
def test_pinned_frames(frame, data):
    assert encode_frame(frame) == data
    assert decode_frame(data) == frame


def test_every_frame_is_pinned():
    assert {type(frame) for frame, _ in PINNED} == set(frames.Frame.__subclasses__())


@pytest.mark.parametrize("data", REFUSED.values(), ids=REFUSED)
def test_a_bad_frame_is_the_peers_fault(data):
    with pytest.raises(PeerFault):
        decode_frame(data)


def test_what_a_later_release_may_add_is_ignored():
    assert decode_frame(b"\xf0 anything") is None
    assert decode_frame(b"\x14" + encode({"round": 7, "hurry": True})) == frames.Compare(7)


def test_a_relay_cannot_alter_a_card():
    card = Card(7, ["desk:1"], [ID])
    signed = sign_card(Signer(KEY), ID, card)
    assert signed.content == b"\x83\xa7time_ms\x07\xa9addresses\x91\xa6desk:1\xa8erasures\x91\xc4\x20" + ID
    assert read_card(signed, ID) == card
    for altered, hive in (
        (signed, KEY),
        (replace(signed, content=signed.content.replace(b"desk", b"dusk")), ID),
        (replace(signed, device=Signer(bytes(32)).key), ID),
    ):
        with pytest.raises(PeerFault):
            read_card(altered, hive)
