"""Damaged bytes from a peer.

The invariant: a damaged entry or frame is refused with the peer's error types and no others, and a signed
entry is stored whatever its body holds, with views that still match a rebuild.
"""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from fuzz import checks
from fuzz.damage import damage, damaged
from fuzz.world import World
from hivenode.crdt.errors import PeerFault, UpgradeNeeded
from hivenode.crdt.log.entry import parse, sign, verify
from hivenode.crdt.sync.frames import encode_frame

more_examples = settings(max_examples=settings().max_examples * 2)


def busy_world():
    world = World("A1", "B1")
    one, other = world.homes
    old = one.remember("The cache is Redis", tags=("infra",), project="app")
    other.take_from(one)
    other.remember("The cache is Valkey", replaces=(old.id,))
    world.forget(one, "Use tabs")
    return world


@more_examples
@given(st.data(), damage)
def test_a_damaged_entry_is_refused(data, edits):
    entry = data.draw(st.sampled_from(busy_world().homes[1].entries()))
    with suppress(PeerFault, UpgradeNeeded):
        accepted = verify(parse(damaged(entry.encode(), edits)))
        assert accepted.encode() in (entry.encode(), entry.envelope)


@given(st.data(), damage)
def test_a_damaged_frame_costs_at_most_the_link(data, edits):
    rehearsal = busy_world()
    rehearsal.connect_all()
    rehearsal.repair()
    frame = data.draw(st.sampled_from(rehearsal.links[0].ends[0].sent))

    world = busy_world()
    one, other = world.homes
    link = world.connect(one, other)
    with suppress(PeerFault, UpgradeNeeded):
        link.ends[1].receive(damaged(encode_frame(frame), edits))
        world.settle()
    link.close()
    world.connect_all()
    assert other.digests() == rehearsal.homes[1].digests()


@more_examples
@given(st.data(), damage)
def test_a_signed_entry_is_stored_whatever_its_body(data, edits):
    world = busy_world()
    home = world.homes[1]
    model = data.draw(st.sampled_from([entry for entry in home.entries() if entry.parents]))
    signers = {
        author.key: author.signer for author in (*world.owners.values(), *(h.author for h in world.homes))
    }
    entry = sign(
        signers[model.author],
        act=model.is_act,
        seq=model.seq,
        parents=model.parents,
        time_ms=model.time_ms,
        subject=model.subject,
        body=damaged(model.body, edits),
    )
    home.ingest([entry])
    assert entry.id in home.ids()
    checks.check_views_match_rebuild(home)
