import pytest

from fuzz.home import without_body
from fuzz.world import World
from hivenode.crdt.errors import PeerFault
from hivenode.crdt.governance.bodies import Appoint
from hivenode.crdt.log.entry import GOVERNANCE_LOG
from hivenode.crdt.views.authoring import ActSlot
from tests.crdt import forge


@pytest.fixture
def owner(world):
    (author,) = world.owners.values()
    return author.signer


def assert_refused(home, entry, reason):
    before = home.storage.dump()
    with pytest.raises(PeerFault, match=reason):
        home.ingest([entry])
    assert home.storage.dump() == before


def test_a_first_entry_follows_its_own_admission(world, a1, b1):
    signer = b1.author.signer
    genesis = a1.read().entries.get(world.hive_id)
    (write,) = forge.chain(a1, 1, forge.admission(b1).body)
    for parent in (genesis, forge.admission(a1), write):
        assert_refused(a1, forge.device_entry(signer, parent, seq=1), "admission")
    assert a1.ingest([forge.device_entry(signer, forge.admission(b1))]) == 0


def test_a_later_entry_follows_its_authors_previous_one(a1, b1):
    (first,) = forge.chain(a1, 1)
    admission = forge.admission(a1)
    assert_refused(a1, forge.device_entry(a1.author.signer, first, seq=3), "previous")
    assert_refused(a1, forge.device_entry(a1.author.signer, admission, seq=admission.seq + 1), "previous")
    assert_refused(a1, forge.device_entry(b1.author.signer, first), "previous")


def test_an_act_follows_acts_with_the_next_seq(a1, b1, owner):
    parents = [forge.admission(a1), forge.admission(b1)]
    assert_refused(a1, forge.act(owner, forge.chain(a1, 1)), "follows a device")
    assert_refused(a1, forge.act(owner, parents, seq=parents[0].seq + 1), "seq")
    assert_refused(a1, forge.act(owner, parents, seq=parents[1].seq + 2), "seq")
    assert a1.ingest([forge.act(owner, parents)]) == 0


def test_an_act_needs_a_signer_whom_an_ancestor_appointed(world, a1):
    earlier = forge.admission(a1)
    appointment = world.appoint(a1)
    new_owner = world.owners[a1.authority.lineage[0].owner].signer
    assert_refused(a1, forge.act(a1.author.signer, [appointment]), "not appointed")
    assert_refused(a1, forge.act(new_owner, [earlier]), "not appointed")
    assert a1.ingest([forge.act(new_owner, [appointment])]) == 0


def test_an_owner_cannot_introduce_another_owner(world, a1):
    crony = world.new_signer()
    act = world.govern(a1, Appoint(owner=crony.key, principal="M"))
    assert_refused(a1, forge.act(crony, [act]), "not appointed")


def test_a_second_genesis_is_refused_even_from_the_root(world, a1, owner):
    genesis = world.root.act(ActSlot(0, ()), Appoint(owner=owner.key, principal="A"))
    assert_refused(a1, genesis, "genesis")


def test_another_hives_entries_have_no_place(a1):
    (foreign,) = World("A1", seed=1).homes
    foreign.remember("Use tabs")
    before = a1.storage.dump()
    genesis, *rest = foreign.entries()
    assert_refused(a1, genesis, "genesis")
    assert a1.ingest(rest) == len(rest)
    assert a1.storage.dump() == before


def test_an_entry_waits_for_its_parent(a1, b1):
    first, second = forge.chain(a1, 2)
    assert b1.ingest([second]) == 1
    assert second.id not in b1.ids()
    assert b1.ingest([first, second]) == 0
    assert b1.digests() == a1.digests()


def test_replaying_the_whole_set_changes_nothing(world, a1, b1):
    a1.remember("Use tabs")
    world.forget(a1, "Use tabs")
    world.unforget(a1, "Use tabs")
    world.revoke(a1, b1)
    before = a1.storage.dump()
    with a1.write() as replica:
        replica.ingest([*a1.entries(), *map(without_body, a1.entries())])
    assert not replica.arrivals
    assert a1.storage.dump() == before


def test_a_revoked_devices_later_entries_are_still_in_the_set(world, a1, b1):
    world.revoke(a1, b1)
    b1.remember("Use tabs")
    a1.take_from(b1)
    assert b1.head().id in a1.ids()
    assert not a1.views()


def test_both_sides_of_a_fork_are_kept_and_the_greater_is_extended(world, a1):
    a1.remember("shared")
    twin = world.clone(a1)
    a1.remember("left")
    twin.remember("right")
    lesser, greater = sorted([a1.head().position, twin.head().position])
    a1.take_from(twin)
    assert a1.texts() == {"shared", "left", "right"}
    assert a1.read().entries.heads(a1.key) == [greater, lesser]
    a1.remember("next")
    assert a1.head().parents == (greater[1],)
    assert a1.read().entries.count(a1.key) == 4


def test_a_merge_leaves_one_head_and_a_merged_branch_can_still_grow(a1, b1, owner):
    left, right = (forge.act(owner, [forge.admission(b1)], body) for body in (b"\x01", b"\x02"))
    merge, late = forge.act(owner, [left, right]), forge.act(owner, [left])
    a1.ingest([left, right, merge])
    assert a1.read().entries.heads(GOVERNANCE_LOG) == [merge.position]
    a1.ingest([late])
    entries = a1.read().entries
    assert set(entries.heads(GOVERNANCE_LOG)) == {merge.position, late.position}
    ancestors = entries.reach(GOVERNANCE_LOG, [merge.id])
    assert [entries.is_within(ancestors, act.id) for act in (left, right, late)] == [True, True, False]


def test_an_aborted_transaction_leaves_no_authority_behind(world, a1, a2, b1):
    revoke = world.revoke(a2, b1)
    with a1.storage.transaction(commit=False):
        replica = a1.read()
        replica.ingest([revoke])
        assert not replica.authority.is_member(b1.key)
    world.set(a1, "device_cap", 3)
    assert a1.authority.is_member(b1.key)
