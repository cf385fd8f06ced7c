import pytest
from msgspec.structs import replace

from fuzz.world import World
from hivenode.crdt.errors import PeerFault, UpgradeNeeded
from hivenode.crdt.governance.bodies import Admit
from hivenode.crdt.sync import greeting
from hivenode.crdt.sync.frames import PROTOCOL, Entries
from tests.crdt import forge

CHALLENGE = greeting.challenge(b"N" * 16)
INSTANCE = b"I" * 16


@pytest.fixture
def hello(world, a1, b1):
    return greeting.answer(CHALLENGE, a1.author.signer, world.hive_id, b1.key, INSTANCE)


def test_a_proof_is_good_for_one_challenge_hive_listener_and_process(world, a2, b1, hello):
    hive = world.hive_id
    greeting.check_hello(hello, CHALLENGE, hive, b1.key)
    for arguments in [
        (hello, greeting.challenge(bytes(16)), hive, b1.key),
        (hello, CHALLENGE, bytes(32), b1.key),
        (hello, CHALLENGE, hive, a2.key),
        (replace(hello, device=a2.key), CHALLENGE, hive, b1.key),
        (replace(hello, instance=bytes(16)), CHALLENGE, hive, b1.key),
    ]:
        with pytest.raises(PeerFault, match="did not prove"):
            greeting.check_hello(*arguments)


@pytest.mark.parametrize("protocol", [0, PROTOCOL + 1])
def test_the_dialler_must_choose_a_protocol_on_offer(world, b1, hello, protocol):
    with pytest.raises(PeerFault, match="not offered"):
        greeting.check_hello(replace(hello, protocol=protocol), CHALLENGE, world.hive_id, b1.key)


def test_a_later_listener_is_answered_for_as_long_as_it_speaks_this_protocol(world, a1, b1):
    later = replace(CHALLENGE, protocol=PROTOCOL + 1)
    rest = a1.author.signer, world.hive_id, b1.key, INSTANCE
    assert greeting.answer(later, *rest).protocol == PROTOCOL
    with pytest.raises(UpgradeNeeded):
        greeting.answer(replace(later, oldest_protocol=PROTOCOL + 1), *rest)


def assert_turned_away(world, dialler, listener):
    assert dialler.authority.is_member(listener.key)
    before = listener.storage.dump()
    assert world.connect(dialler, listener) is None
    assert listener.storage.dump() == before


def test_a_device_admitted_elsewhere_presents_its_admission(world, a1, b1):
    newcomer = world.join("C1", a1)
    assert world.connect(b1, newcomer) is None
    assert world.connect(newcomer, b1)
    assert b1.authority.is_member(newcomer.key)


def test_a_stranger_with_genuine_acts_stores_nothing(world, a1, b1):
    stranger = world.outsider()
    world.set(a1, "device_cap", 3)
    world.appoint(b1)
    world.appoint(b1)
    world.appoint(a1)
    world.owner_clock.now_ms += 1_000
    world.appoint(b1)
    stranger.take_from(a1)
    assert_turned_away(world, stranger, b1)


def test_a_revoked_device_loses_its_link_and_cannot_return(world, a1, a2, b1):
    link = world.connect(b1, a1)
    world.revoke(a1, b1)
    assert not link.is_open
    world.admit(b1, b1)
    assert_turned_away(world, b1, a1)


def test_a_replaced_key_cannot_admit_a_dialler(world, a1, b1):
    (stolen,) = world.owners.values()
    world.appoint(a1)
    mole = world.outsider()
    world.govern(b1, Admit(device=mole.key, name="mole"), owner=stolen)
    mole.take_from(b1)
    assert_turned_away(world, mole, a1)


def test_a_new_appointment_reaches_a_listener_that_a_thief_turned_against_the_dialler(world, a1, b1):
    world.revoke(b1, a1, keep=[])
    assert_turned_away(world, a1, b1)
    world.appoint(a1)
    assert world.connect(a1, b1)
    world.settle()
    assert a1.digests() == b1.digests()


def test_a_new_appointment_is_kept_even_from_a_dialler_that_it_does_not_admit(world, a1, b1):
    appointment = world.appoint(a1)
    courier = world.outsider()
    courier.take_from(a1)
    assert world.connect(courier, b1) is None
    assert b1.authority.lineage[0].id == appointment.id


def test_a_presentation_can_span_frames_and_owner_keys(world, a1, b1, monkeypatch):
    monkeypatch.setattr("hivenode.crdt.limits.BATCH_ENTRIES", 2)
    for _ in range(3):
        world.appoint(a1)
        world.set(a1, "device_cap", 3)
    newcomer = world.join("C1", a1)
    assert len(list(greeting.credentials(newcomer.read(), newcomer.key))) > 3
    assert world.connect(newcomer, b1)


def test_only_this_hives_owners_can_make_a_listener_hold_anything(world, a1, b1):
    (owner,) = world.owners.values()
    parent = forge.admission(b1)
    genuine = forge.act(owner.signer, [parent])
    for data, reason in [
        (forge.chain(a1, 1)[0].encode(), "other than acts"),
        (forge.act(a1.author.signer, [parent]).encode(), "no owner"),
        (World("A1", seed=1).homes[0].entries()[0].encode(), "no owner"),
        (genuine.envelope[:-64] + bytes(64) + genuine.body, "signature"),
    ]:
        presentation = greeting.Presentation(a1.key)
        with pytest.raises(PeerFault, match=reason):
            presentation.add(b1.read(), Entries([data]))
        assert not presentation
