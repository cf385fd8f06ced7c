"""Homes are restored and copied, keep bad time, run other releases, and misbehave."""

from contextlib import suppress

import msgspec

from fuzz.home import HOUR_MS, claim
from fuzz.link import dial
from fuzz.releases import first_release
from fuzz.speech import TEXTS
from hivenode.crdt.errors import PeerFault
from hivenode.crdt.governance.bodies import Forget
from hivenode.crdt.log.body import encode as encode_body
from hivenode.crdt.log.entry import sign, verify

_YEAR_MS = 365 * 24 * HOUR_MS


def jump_clock(scenario, random):
    home = random.choice(scenario.homes)
    home.clock.now_ms += random.choice([2 * HOUR_MS, -2 * HOUR_MS, _YEAR_MS, -_YEAR_MS // 12])
    scenario.say(home, random)


def back_up(scenario, random):
    scenario.back_up(random.choice(scenario.homes))


def restore_and_write(scenario, random):
    home = random.choice(scenario.homes)
    scenario.restore(home)
    scenario.say(home, random)


def clone_and_write(scenario, random):
    if scenario.has_room():
        home = random.choice(scenario.homes)
        twin = scenario.adopt(scenario.world.clone(home))
        scenario.say(home, random)
        scenario.say(twin, random)


def change_release(scenario, random):
    """An upgraded node takes in entries at once, while most of its views are still those of 0.1.0."""
    home, peer = random.sample(scenario.homes, 2)
    if home.is_outdated:
        home.upgrade()
        home.take_from(peer)
        home.finish_backlog()
    elif first_release() and not home.siblings:
        scenario.go_back(home)


def lose_store(scenario, random):
    """A device with an empty store believes a member who presents the hive's acts, and no stranger."""
    world, (lost, member) = scenario.world, random.sample(scenario.homes, 2)
    empty, stranger = world.emptied(lost), world.outsider()
    stranger.ingest(verify(entry) for entry in member.entries() if entry.is_act)
    with suppress(PeerFault):
        assert dial(stranger, empty, random.randbytes) is None
    assert not empty.entries()
    if all(member.authority.is_member(home.key) for home in (lost, member)):
        try:
            link = dial(member, empty, random.randbytes)
        except PeerFault as fault:
            raise AssertionError("a member was refused") from fault
        assert link
        link.close()


def withhold_bodies(scenario, random):
    home = random.choice(scenario.homes)
    home.withholds_bodies = not home.withholds_bodies


def sign_rubbish(scenario, random):
    """A member signs a body that no release reads, or a claim under another text's subject."""
    home = random.choice(scenario.homes)
    if not home.read().entries.heads(home.key):
        return
    salt, text, head = random.randbytes(16), random.choice(TEXTS), home.head()
    body = random.choice(
        [
            b"\xc1" + salt,
            msgspec.msgpack.encode({"kind": "from a later release", "salt": salt, "agent": "claude"}),
            msgspec.msgpack.encode({"kind": "claim", "salt": salt, "text": 7}),
            encode_body(claim("Not what the subject says", salt=salt)),
            encode_body(Forget(salt=salt)),
        ]
    )
    entry = sign(
        home.author.signer,
        act=False,
        seq=head.seq + 1,
        parents=[head.id],
        time_ms=home.clock(),
        subject=home.subject(text),
        body=body,
    )
    home.ingest([entry])
    scenario.acknowledge(home, entry)
