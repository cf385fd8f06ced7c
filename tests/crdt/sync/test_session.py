import pytest

from fuzz.link import settle
from fuzz.world import World
from hivenode.crdt import limits
from hivenode.crdt.errors import PeerFault
from hivenode.crdt.log.entry import parse, verify
from hivenode.crdt.sync.frames import Compare, Compared, Entries, Heads, Probe, Refused, Want, encode_frame
from tests.crdt import forge


def sent(end, frame_type):
    return [frame for frame in end.sent if isinstance(frame, frame_type)]


def sent_ids(end):
    return [parse(data).id for frame in sent(end, Entries) for data in frame.entries]


def sync(world, one, other):
    """Link two homes until they agree, and return the flights that took and the two ends."""
    link = world.connect(one, other)
    flights = settle(link)
    assert one.digests() == other.digests()
    assert not any(end.orphans for end in link.ends)
    return flights, *link.ends


def test_equal_replicas_trade_heads_and_nothing_else(world, a1, b1):
    for home in world.homes:
        forge.chain(home, 200)
    world.share()
    flights, near, far = sync(world, a1, b1)
    assert flights == 1
    world.repair()
    assert near.session.agreed and far.session.agreed
    assert [type(frame) for frame in near.sent] == [Heads, Compare, Compared]
    assert sum(len(encode_frame(frame)) for frame in near.sent + far.sent) < 1_000


def test_chains_take_two_flights_and_send_only_what_is_missing(world, a1, b1):
    forge.chain(a1, 50)
    world.share()
    ours, theirs = forge.chain(a1, 30), forge.chain(b1, 7)
    flights, near, far = sync(world, a1, b1)
    assert flights == 2
    assert sent_ids(near) == [entry.id for entry in ours]
    assert sent_ids(far) == [entry.id for entry in theirs]


@pytest.mark.parametrize(("shared", "left", "right"), [(0, 3, 3), (1, 1, 1), (300, 1, 1), (300, 5, 40)])
def test_a_fork_takes_three_flights_and_traffic_in_step_with_the_change(world, a1, shared, left, right):
    forge.chain(a1, shared)
    twin = world.clone(a1)
    forge.chain(a1, left, b"left")
    forge.chain(twin, right, b"right")
    flights, near, far = sync(world, a1, twin)
    assert flights == 3
    assert len(sent_ids(near)) + len(sent_ids(far)) <= 2 * (left + right)
    assert all(len(ids) <= 12 for probe in sent(near, Probe) for ids in probe.logs.values())


def test_a_tangled_governance_graph_takes_three_flights(world, a1, a2, b1):
    for _ in range(3):
        for home in world.homes:
            world.set(home, "device_cap", 3)
        a1.take_from(a2)
        b1.take_from(a2)
    for sponsor in (a1, b1):
        newcomer = world.join("C1", sponsor)
        newcomer.remember(f"admitted by {sponsor.name}")
        sponsor.take_from(newcomer)
    flights, _, _ = sync(world, a1, b1)
    assert flights == 3
    assert a1.texts() == {"admitted by A1", "admitted by B1"}


def test_a_restored_backup_loses_nothing(world, a1, b1):
    backup = a1.storage.copy()
    a1.remember("x")
    sync(world, a1, b1)
    a1.restore(backup)
    a1.remember("y")
    sync(world, a1, b1)
    assert a1.texts() == {"x", "y"}


def test_more_forks_than_a_frame_can_name_still_sync(world, a1, b1, monkeypatch):
    monkeypatch.setattr(limits, "HEAD_IDS", 8)
    for home in (a1, b1):
        bodies = [f"{home.name} {number}".encode() for number in range(30)]
        home.ingest(forge.device_entry(a1.author.signer, forge.admission(a1), body) for body in bodies)
    _, near, _ = sync(world, a1, b1)
    assert all(sum(map(len, frame.logs.values())) <= 8 for frame in sent(near, Heads | Probe))


def test_frames_are_bounded_in_entries_and_in_bytes(world, a1, b1):
    forge.chain(a1, limits.BATCH_ENTRIES + 10)
    forge.chain(a1, 1, bytes(limits.BATCH_BYTES - 10_000))
    forge.chain(a1, 3, bytes(limits.BODY_BYTES))
    _, near, _ = sync(world, a1, b1)
    assert [len(frame.entries) for frame in sent(near, Entries)] == [limits.BATCH_ENTRIES, 12, 1, 1]
    assert max(len(encode_frame(frame)) for frame in near.sent) <= limits.FRAME_BYTES


def test_a_write_is_pushed_and_relayed_without_an_echo(world, a1, a2, b1):
    sync(world, a1, a2)
    sync(world, a2, b1)
    a1.remember("Use tabs")
    world.settle()
    assert b1.texts() == {"Use tabs"}
    traffic = {(end.home, end.peer.home): sent_ids(end) for link in world.links for end in link.ends}
    assert traffic == {(a1, a2): [a1.head().id], (a2, b1): [a1.head().id], (a2, a1): [], (b1, a2): []}


def test_polling_between_the_commit_and_stored_does_not_echo(world, a1, b1):
    _, near, far = sync(world, a1, b1)
    a1.remember("Use tabs")
    b1.ingest(map(verify, far.session.receive(b1.read(), near.session.poll(a1.read()))))
    assert far.session.poll(b1.read()) is None


def test_a_log_that_arrives_from_elsewhere_is_not_sent_to_a_peer_whose_heads_named_it(world, a1, a2, b1):
    forge.chain(b1, 20)
    a2.take_from(b1)
    link = world.connect(a1, b1)
    link.fly()
    a1.take_from(a2)
    settle(link)
    assert sent_ids(link.ends[0]) == []


def test_a_revoked_devices_entries_still_travel_between_members(world, a1, a2, b1):
    b1.remember("Use tabs")
    a1.take_from(b1)
    world.revoke(a1, b1, keep=[])
    sync(world, a1, a2)
    assert b1.head().id in a2.ids()


def test_a_wanted_body_is_asked_for_once_and_delivered_late(world, a1, a2, b1):
    a1.remember("Use tabs")
    a2.take_from(a1, bodies=False)
    _, near, _ = sync(world, b1, a2)
    assert b1.read().wanted() == [a1.head().id]
    world.set(b1, "device_cap", 3)
    world.repair()
    assert near.session.agreed
    assert sent(near, Want) == [Want([a1.head().id])]

    sync(world, a2, a1)
    world.settle()
    assert (b1.texts(), b1.read().wanted()) == ({"Use tabs"}, [])


def test_no_want_is_dropped_however_many_there_are(world, a1, a2, b1, monkeypatch):
    monkeypatch.setattr(limits, "UNKNOWN_WANTS", 3)
    for number in range(10):
        a1.remember(f"fact {number}")
    b1.take_from(a1, bodies=False)
    sync(world, b1, a2)
    a2.take_from(a1)
    world.settle()
    assert (len(b1.texts()), b1.read().wanted()) == (10, [])


def test_wants_for_entries_that_nobody_has_seen_are_bounded(world, a1, b1, monkeypatch):
    monkeypatch.setattr(limits, "UNKNOWN_WANTS", 3)
    _, near, _ = sync(world, a1, b1)
    near.session.receive(near.home.read(), Want([bytes([number]) * 32 for number in range(10)]))
    assert len(near.session._owed) == 3


def test_a_want_that_has_been_met_makes_room_for_another(world, a1, a2, b1, monkeypatch):
    monkeypatch.setattr(limits, "UNKNOWN_WANTS", 1)
    _, near, _ = sync(world, a1, b1)
    a2.remember("Use tabs")
    [(_, entry)] = a2.read().entries.heads(a2.key)
    near.session.receive(a1.read(), Want([entry]))
    a1.take_from(a2)
    world.settle()
    near.session.receive(a1.read(), Want([bytes(32)]))
    assert near.session._owed == {bytes(32)}


def test_a_body_is_wanted_only_once_it_would_count(world, a1, a2, b1):
    b1.remember("Use tabs")
    a2.take_from(b1)
    a1.take_from(b1, bodies=False)
    world.revoke(a1, b1, keep=[])
    _, near, _ = sync(world, a1, a2)
    assert sent(near, Want) == []
    world.appoint(a1, after=forge.admission(b1))
    world.settle()
    assert a1.texts() == {"Use tabs"}


def test_an_orphan_makes_the_ends_trade_heads_again(world, a1, b1):
    _, near, far = sync(world, a1, b1)
    a1.remember("lost on the way")
    near.send()
    near.in_flight.clear()
    a1.remember("its child")
    world.settle()
    assert far.orphans == 1
    assert b1.digests() == a1.digests()


def test_repair_finds_what_a_push_missed(world, a1, b1):
    _, near, _ = sync(world, a1, b1)
    a1.remember("lost on the way")
    near.send()
    near.in_flight.clear()
    world.settle()
    assert not b1.texts()
    world.repair()
    assert b1.digests() == a1.digests()


def run_round(link, end):
    number = end.session.compare()
    while end.session.answered_round < number:
        assert link.fly()


@pytest.mark.parametrize("asker", [0, 1])
def test_once_a_round_is_answered_each_side_holds_what_the_other_held(world, a1, asker):
    forge.chain(a1, 5)
    twin = world.clone(a1)
    forge.chain(a1, limits.BATCH_ENTRIES + 1, b"left")
    forge.chain(twin, 3, b"right")
    world.set(a1, "device_cap", 3)
    world.set(twin, "device_cap", 4)
    link = world.connect(a1, twin)
    run_round(link, link.ends[asker])
    assert link.ends[asker].session.agreed
    assert a1.digests() == twin.digests()


@pytest.mark.parametrize("asker", [0, 1])
def test_a_round_covers_the_bodies_that_either_side_can_supply(world, a1, b1, asker):
    a1.remember("Use tabs")
    b1.take_from(a1, bodies=False)
    link = world.connect(a1, b1)
    near, far = link.ends[asker], link.ends[asker].peer
    number = near.session.compare()
    # The ends take turns, so a frame is never helped along by one that crosses it.
    for end in [far, near] * 5:
        end.send()
        while end.in_flight and near.session.answered_round < number:
            end.deliver()
    assert near.session.answered_round >= number
    assert b1.texts() == {"Use tabs"}


def test_a_round_does_not_wait_for_a_body_that_nobody_has(world, a1, a2, b1):
    a2.remember("Use tabs")
    a1.take_from(a2, bodies=False)
    link = world.connect(a1, b1)
    run_round(link, link.ends[0])
    assert link.ends[0].session.agreed
    assert a1.read().wanted() == b1.read().wanted() == [a2.head().id]


def test_a_peer_cannot_answer_a_round_before_it_is_asked(world, a1, b1):
    _, near, _ = sync(world, a1, b1)
    near.receive(encode_frame(Compared(99, a1.set_digest())))
    assert near.session.answered_round < near.session.compare()


def test_a_bad_frame_stores_nothing(world, a1, b1):
    _, near, _ = sync(world, a1, b1)
    good, second = forge.chain(b1, 2)
    forged = second.envelope[:-1] + bytes([second.envelope[-1] ^ 1])
    misplaced = forge.device_entry(b1.author.signer, good, seq=5).encode()
    foreign = World("A1", seed=1).homes[0].entries()[0].encode()
    before = a1.storage.dump()
    for frame in [
        Refused(),
        *(Entries([good.encode(), bad]) for bad in (b"\x01", forged, misplaced, foreign)),
    ]:
        with pytest.raises(PeerFault):
            near.receive(encode_frame(frame))
    assert a1.storage.dump() == before
