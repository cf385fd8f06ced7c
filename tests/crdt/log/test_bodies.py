import pytest
from msgspec.msgpack import encode

from fuzz import checks
from fuzz.home import claim
from hivenode.crdt import limits
from hivenode.crdt.anchors.anchor import Anchor
from hivenode.crdt.anchors.bodies import Anchors
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import (
    Admit,
    Appoint,
    Approve,
    ChangeSetting,
    Erase,
    Forget,
    Grant,
    Pin,
    Reject,
    Revoke,
    SetPolicy,
    Unforget,
    Unpin,
)
from hivenode.crdt.handoffs.bodies import Handoff
from hivenode.crdt.kinds import BODY_KINDS, decode_act, decode_device_body
from hivenode.crdt.log.body import Origin, introduced_by
from hivenode.crdt.log.body import encode as encode_body
from hivenode.crdt.memories.bodies import Claim, Outcome, Recant, Retract, Support
from hivenode.crdt.names.bodies import Alias
from hivenode.crdt.notes.bodies import Edit
from hivenode.crdt.proposals.bodies import (
    AcceptOrReject,
    Evaluate,
    EvidenceItem,
    Propose,
    Reason,
    RollBack,
    Supersede,
)
from hivenode.crdt.relations.bodies import Relate
from hivenode.crdt.tasks.bodies import (
    Close,
    Decline,
    Lease,
    Offer,
    Reopen,
    Routing,
    Terms,
    Wanted,
    WorkerName,
)
from hivenode.crdt.tools.bodies import Link
from tests.crdt import forge

KEY, ID, MEMORY, OTHER = b"K" * 32, b"I" * 32, b"M" * 16, b"N" * 16


def pinned(shape, kind, **fields):
    return shape(agent="cli", **fields), encode({"kind": kind, "agent": "cli", **fields})


# A body that stops decoding stops counting, so these bytes must be read the same way for ever.
ACTS = [
    (
        Grant(device=KEY, agent="a", role="decider", withdraws=True, keep=((7, ID),)),
        encode(
            {
                "kind": "grant",
                "device": KEY,
                "agent": "a",
                "role": "decider",
                "withdraws": True,
                "keep": [[7, ID]],
            }
        ),
    ),
    (
        Grant(device=KEY, agent="a", role="decider", spares_superseded=True),
        encode({"kind": "grant", "device": KEY, "agent": "a", "role": "decider", "spares_superseded": True}),
    ),
    (
        Appoint(owner=KEY, principal="ann", salt=b"salt"),
        b"\x84\xa4kind\xa7appoint\xa4salt\xc4\x04salt\xa5owner\xc4\x20" + KEY + b"\xa9principal\xa3ann",
    ),
    (
        Admit(device=KEY, name="desk", principal="bob"),
        b"\x84\xa4kind\xa5admit\xa6device\xc4\x20" + KEY + b"\xa4name\xa4desk\xa9principal\xa3bob",
    ),
    (
        Revoke(device=KEY, keep=((7, ID),)),
        b"\x83\xa4kind\xa6revoke\xa6device\xc4\x20" + KEY + b"\xa4keep\x91\x92\x07\xc4\x20" + ID,
    ),
    (ChangeSetting(key="device_cap", value="3"), b"\x83\xa4kind\xa3set\xa3key\xaadevice_cap\xa5value\xa13"),
    (
        SetPolicy(reason="vague", project="p", ends=True),
        b"\x84\xa4kind\xa6policy\xa6reason\xa5vague\xa7project\xa1p\xa4ends\xc3",
    ),
    (Forget(saw=(ID,)), b"\x82\xa4kind\xa6forget\xa3saw\x91\xc4\x20" + ID),
    (Unforget(), b"\x81\xa4kind\xa8unforget"),
    (
        Admit(device=KEY, name="desk", replaces=ID),
        b"\x84\xa4kind\xa5admit\xa6device\xc4\x20%b\xa4name\xa4desk\xa8replaces\xc4\x20%b" % (KEY, ID),
    ),
    (
        Erase(subjects=((OTHER, (MEMORY,)),), entries=(ID,)),
        b"\x83\xa4kind\xa5erase\xa8subjects\x91\x92\xc4\x10%b\x91\xc4\x10%b\xa7entries\x91\xc4\x20%b"
        % (OTHER, MEMORY, ID),
    ),
    (Pin(memory=MEMORY), b"\x82\xa4kind\xa3pin\xa6memory\xc4\x10" + MEMORY),
    (Unpin(memory=MEMORY), b"\x82\xa4kind\xa5unpin\xa6memory\xc4\x10" + MEMORY),
    (Approve(memory=MEMORY), b"\x82\xa4kind\xa7approve\xa6memory\xc4\x10" + MEMORY),
    (
        Reject(memory=MEMORY, replacement=OTHER),
        b"\x83\xa4kind\xa6reject\xa6memory\xc4\x10%b\xabreplacement\xc4\x10%b" % (MEMORY, OTHER),
    ),
]
EVENT = {"why": "w", "key": "k", "task": "t", "commit": "c", "grant": ID}
AT_HEAD = {**EVENT, "heads": (MEMORY,), "reason": OTHER, "device": KEY}
EXHIBIT = {
    "label": "l",
    "digest": ID,
    "size": 1,
    "media_type": "t",
    "visibility": "internal",
    "retention_days": 2,
    "content": "c",
}
EITHER = [
    pinned(AcceptOrReject, "decide", **AT_HEAD, accepts=False, considered=(ID,), no_evaluation=True),
    pinned(Supersede, "supersede", **AT_HEAD, seed=OTHER),
    pinned(RollBack, "roll_back", **AT_HEAD),
]
ANCHOR = {
    "path": "src/app.py",
    "symbol": "App.run",
    "scheme": 2,
    "covers": "lines",
    "line": 3,
    "lines": 4,
    "size": 50,
    "digest": b"D" * 16,
    "sketch": b"S" * 4,
    "around": b"A" * 6,
    "twins": 1,
    "likeness": 2,
}
DEVICE_BODIES = [
    pinned(Relate, "relate", memory=MEMORY, other=OTHER, relation="same", matched=True),
    pinned(Support, "support", memory=MEMORY, restatement=OTHER),
    pinned(Link, "link", memory=MEMORY, other=OTHER, name="blocks", withdraws=True),
    pinned(Claim, "claim", text="x", normalisation=1, held="vague", policy=OTHER),
    pinned(Claim, "claim", text="X", normalisation=1, respells=True),
    (
        Anchors(agent="cli", memory=MEMORY, anchors=(Anchor(**ANCHOR),), repository="r"),
        encode({"kind": "anchors", "agent": "cli", "memory": MEMORY, "anchors": [ANCHOR], "repository": "r"}),
    ),
    pinned(Reason, "reason", **EVENT, revision="r", reference="x"),
    (
        Claim(agent="cli", text="x", normalisation=1, origin=Origin("s", "a", 5)),
        encode(
            {
                "kind": "claim",
                "agent": "cli",
                "text": "x",
                "normalisation": 1,
                "origin": {"source": "s", "author": "a", "time_ms": 5},
            }
        ),
    ),
    pinned(
        Propose,
        "propose",
        **EVENT,
        subject_kind="k",
        subject_ref="r",
        revision="1",
        change="c",
        project="p",
        supersedes=MEMORY,
        retries=OTHER,
    ),
    (
        Evaluate(
            agent="cli",
            key="k",
            method="m",
            result="r",
            metrics=(("n", 0.5),),
            links=("l",),
            evidence=(EvidenceItem(**EXHIBIT),),
        ),
        encode(
            {
                "kind": "evaluate",
                "agent": "cli",
                "key": "k",
                "method": "m",
                "result": "r",
                "metrics": [["n", 0.5]],
                "links": ["l"],
                "evidence": [EXHIBIT],
            }
        ),
    ),
    (
        Claim(agent="cli", text="Use tabs", normalisation=1),
        b"\x84\xa4kind\xa5claim\xa5agent\xa3cli\xa4text\xa8Use tabs\xadnormalisation\x01",
    ),
    (
        claim(
            "x",
            role="cron",
            session="s",
            why="w",
            kind="idea",
            project="p",
            tags=("t",),
            volatile=True,
            replaces=(MEMORY,),
        ),
        b"\x8d\xa4kind\xa5claim\xa5agent\xa3cli\xa4role\xa4cron\xa7channel\xa5sense\xa7session\xa1s\xa3why\xa1w"
        b"\xa4text\xa1x\xadnormalisation\x01\xabmemory_kind\xa4idea\xa7project\xa1p\xa4tags\x91\xa1t"
        b"\xa8volatile\xc3\xa8replaces\x91\xc4\x10" + MEMORY,
    ),
    (
        Support(agent="cli", memory=MEMORY),
        b"\x83\xa4kind\xa7support\xa5agent\xa3cli\xa6memory\xc4\x10" + MEMORY,
    ),
    (
        Retract(agent="cli", memory=MEMORY, replacement=OTHER),
        b"\x84\xa4kind\xa7retract\xa5agent\xa3cli\xa6memory\xc4\x10%b\xabreplacement\xc4\x10%b"
        % (MEMORY, OTHER),
    ),
    (
        claim(
            "x",
            channel=None,
            key="k",
            entities=("e",),
            importance=300,
            informed=(MEMORY,),
            instead=OTHER,
            held="vague",
            reverses=OTHER,
        ),
        b"\x8b\xa4kind\xa5claim\xa5agent\xa3cli\xa4text\xa1x\xadnormalisation\x01\xa3key\xa1k\xa8entities\x91\xa1e"
        b"\xaaimportance\xcd\x01\x2c\xa8informed\x91\xc4\x10%b\xa7instead\xc4\x10%b\xa4held\xa5vague"
        b"\xa8reverses\xc4\x10%b" % (MEMORY, OTHER, OTHER),
    ),
    (
        Recant(agent="cli", memory=MEMORY),
        b"\x83\xa4kind\xa6recant\xa5agent\xa3cli\xa6memory\xc4\x10" + MEMORY,
    ),
    (
        Outcome(agent="cli", memory=MEMORY, good=False),
        b"\x84\xa4kind\xa7outcome\xa5agent\xa3cli\xa6memory\xc4\x10%b\xa4good\xc2" % MEMORY,
    ),
    (
        Alias(agent="cli", space="entity", name="pg", target="postgres"),
        b"\x85\xa4kind\xa5alias\xa5agent\xa3cli\xa5space\xa6entity\xa4name\xa2pg\xa6target\xa8postgres",
    ),
    (
        Lease(agent="cli", memory=MEMORY, seconds=60),
        b"\x84\xa4kind\xa5lease\xa5agent\xa3cli\xa6memory\xc4\x10%b\xa7seconds\x3c" % MEMORY,
    ),
    pinned(
        Terms,
        "terms",
        memory=MEMORY,
        parent=OTHER,
        person="owner",
    ),
    (
        Terms(agent="cli", memory=MEMORY, wanted=Wanted((KEY,), (ID,), "codex", "qa", "linux", 60)),
        encode(
            {
                "kind": "terms",
                "agent": "cli",
                "memory": MEMORY,
                "wanted": {
                    "devices": [KEY],
                    "not_devices": [ID],
                    "agent": "codex",
                    "work_class": "qa",
                    "system": "linux",
                    "offer_seconds": 60,
                },
            }
        ),
    ),
    (
        Offer(
            agent="cli",
            memory=MEMORY,
            to=WorkerName(KEY, "a", "s"),
            seconds=60,
            reasons=("r",),
            passed=(WorkerName(ID, "b"),),
        ),
        encode(
            {
                "kind": "offer",
                "agent": "cli",
                "memory": MEMORY,
                "to": {"device": KEY, "agent": "a", "session": "s"},
                "seconds": 60,
                "reasons": ["r"],
                "passed": [{"device": ID, "agent": "b"}],
            }
        ),
    ),
    pinned(Decline, "decline", memory=MEMORY),
    pinned(Routing, "routing", project="shop", preferred_device=KEY, allowed_agents=("codex",)),
    (
        Close(agent="cli", memory=MEMORY),
        b"\x83\xa4kind\xa5close\xa5agent\xa3cli\xa6memory\xc4\x10" + MEMORY,
    ),
    (
        Reopen(agent="cli", memory=MEMORY),
        b"\x83\xa4kind\xa6reopen\xa5agent\xa3cli\xa6memory\xc4\x10" + MEMORY,
    ),
    pinned(
        Edit,
        "edit",
        name="n",
        project="p",
        generation=1,
        parents=(ID,),
        update=b"\0\0",
        is_snapshot=True,
    ),
    pinned(
        Handoff,
        "handoff",
        nonce=OTHER,
        text="t",
        project="p",
        to="a",
        follows=MEMORY,
        tasks=(MEMORY,),
        decisions=(OTHER,),
        changed=(MEMORY,),
    ),
]


@pytest.mark.parametrize(("body", "data"), ACTS, ids=[type(body).__name__ for body, _ in ACTS])
def test_pinned_acts(body, data):
    assert encode_body(body) == data
    assert (decode_act(data), decode_device_body(data)) == (body, None)


@pytest.mark.parametrize(
    ("body", "data"), DEVICE_BODIES, ids=[type(body).__name__ for body, _ in DEVICE_BODIES]
)
def test_pinned_device_bodies(body, data):
    assert encode_body(body) == data
    assert (decode_act(data), decode_device_body(data)) == (None, body)


@pytest.mark.parametrize(("body", "data"), EITHER, ids=[type(body).__name__ for body, _ in EITHER])
def test_pinned_bodies_that_either_log_can_hold(body, data):
    assert encode_body(body) == data
    assert decode_act(data) == decode_device_body(data) == body


def test_every_kind_is_pinned():
    kinds = {*BODY_KINDS.act_bodies, *BODY_KINDS.device_bodies}
    assert {type(body) for body, _ in ACTS + EITHER + DEVICE_BODIES} == kinds


TEXT = "Use tabs"
CLAIM = {"kind": "claim", "agent": "cli", "channel": "sense", "text": TEXT, "normalisation": 1}


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def with_fields(*raw_fields):
    """The claim with more fields, which an encoder might refuse to write."""
    return bytes([0x80 + len(CLAIM) + len(raw_fields)]) + encode(CLAIM)[1:] + b"".join(raw_fields)


SKIPPED = {
    "an unknown kind": encode({**CLAIM, "kind": "poem"}),
    "no kind": encode({key: value for key, value in CLAIM.items() if key != "kind"}),
    "an act's kind": encode({"kind": "forget"}),
    "a wrong type": encode({**CLAIM, "tags": "infra"}),
    "too long a name": encode({**CLAIM, "agent": "x" * (limits.NAME_CHARS + 1)}),
    "not a map": encode([CLAIM]),
    "not MessagePack": b"\xc1",
    "trailing bytes": encode(CLAIM) + b"\0",
    "broken UTF-8": with_fields(b"\xa3why\xa1\xff"),
    "a key that is not text": with_fields(b"\x01\x01"),
    "a key that is a map": with_fields(b"\x80\x01"),
    "a date beyond the calendar": with_fields(b"\xa1x\xc7\x0c\xff" + bytes(4) + b"\x7f" + b"\xff" * 7),
    "an array longer than the body": with_fields(b"\xa1x\xdd\xff\xff\xff\xff"),
    "one level too deep": encode({**CLAIM, "x": nested(limits.BODY_DEPTH)}),
    "deeper than any stack": with_fields(b"\xa1x" + b"\x91" * 100_000 + b"\0"),
    "depth hidden by a repeated key": with_fields(b"\xa1x" + b"\x91" * 200 + b"\0", b"\xa1x\0"),
    "another subject's text": encode({**CLAIM, "text": "Use spaces"}),
    "a later normalisation": encode({**CLAIM, "normalisation": 2}),
    "an unknown memory kind": encode({**CLAIM, "memory_kind": "rumour"}),
    "support for nothing": encode({"kind": "support", "agent": "cli", "memory": MEMORY}),
}
READ = {
    "an unknown field": encode({**CLAIM, "mood": {"calm": 0.5}}),
    "the greatest depth": encode({**CLAIM, "x": nested(limits.BODY_DEPTH - 1)}),
    "an unknown id in saw": encode({**CLAIM, "saw": [ID]}),
}


def write(home, body, text=TEXT):
    entry = forge.device_entry(home.author.signer, forge.admission(home), body, home.subject(text))
    home.ingest([entry])
    return entry


@pytest.mark.parametrize("body", SKIPPED.values(), ids=SKIPPED)
def test_a_body_that_cannot_be_used_is_stored_relayed_and_skipped(world, a1, a2, b1, body):
    entry = write(a1, body)
    a1.remember("The next entry counts")
    world.connect(a1, a2)
    world.connect(a2, b1)
    world.settle()
    assert b1.read().entries.get(entry.id).body == body
    assert b1.texts() == {"The next entry counts"}
    assert b1.remember(TEXT).state == "asserted"
    checks.check_views_match_rebuild(b1)


@pytest.mark.parametrize("body", READ.values(), ids=READ)
def test_what_a_later_release_may_add_is_ignored(a1, body):
    write(a1, body)
    assert a1.texts() == {TEXT}


def test_a_claim_of_nothing_is_skipped(a1):
    write(a1, encode({**CLAIM, "text": " "}), " ")
    assert not a1.views()


def test_an_objection_under_another_subject_does_not_reach_the_memory(a1, b1):
    view = a1.remember(TEXT)
    write(b1, encode({"kind": "retract", "agent": "cli", "channel": "sense", "memory": view.id}), "Elsewhere")
    a1.take_from(b1)
    assert a1.views() == [view]


def test_an_admission_that_does_not_decode_introduces_its_device_but_gives_it_no_voice(world, a1):
    (owner,) = world.owners.values()
    device = world.new_signer()
    act = forge.act(owner.signer, [forge.admission(a1)], encode({"kind": "admit", "device": device.key}))
    entry = forge.device_entry(device, act, encode(CLAIM), a1.subject(TEXT))
    assert a1.ingest([act, entry]) == 0
    assert not a1.authority.is_member(device.key)
    assert not a1.views()


@pytest.mark.parametrize("fields", [{}, {"kind": "revoke"}, {"kind": "enrol"}, {"kind": ["admit"]}])
def test_no_other_kind_introduces_an_author(fields):
    assert introduced_by(encode({**fields, "device": KEY, "owner": KEY})) == (None, None)


UNREADABLE = {
    "no agent": {"agent": ""},
    "an empty project": {"project": ""},
    "a long text": {"text": "x" * (limits.TEXT_CHARS + 1)},
    "a very long project": {"project": "x" * 70_000},
    "too many tags": {"tags": ("tag",) * (limits.TAGS + 1)},
    "a lone surrogate in the text": {"text": "half \ud83d"},
    "a lone surrogate in a tag": {"tags": ("\ud83d",)},
    "an unknown memory kind": {"kind": "rumour"},
}


@pytest.mark.parametrize("fields", UNREADABLE.values(), ids=UNREADABLE)
def test_a_device_does_not_write_what_its_peers_would_skip(a1, fields):
    before = a1.storage.dump()
    with pytest.raises(HivenodeError) as refusal:
        a1.remember(**{"text": TEXT, **fields})
    assert refusal.value.code == "invalid"
    assert a1.storage.dump() == before


def test_the_largest_claim_and_control_characters_reach_a_peer(world, a1, b1):
    wide = "\U0001f41d"
    view = a1.remember(
        "-\0\x1b" + wide * (limits.TEXT_CHARS - 3),
        why=wide * limits.WHY_CHARS,
        project=wide * limits.PROJECT_CHARS,
        tags=(wide * limits.NAME_CHARS,) * limits.TAGS,
    )
    world.connect(a1, b1)
    world.settle()
    assert b1.views() == [view]
