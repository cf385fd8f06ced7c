"""The faults end, and the replicas must agree.

1. A link that kept its frames in order brings its ends to one set by pushes alone. Any other link does
   so after repair, without reconnecting.
2. Two replicas that would both be members if they pooled their acts are linked, provided that one knows to
   dial the other.
3. Linked replicas have equal set digests and view digests, and so has a new replica that is given the
   same entries in another order.
4. A replica holds every write that it or a linked replica acknowledged, with its body if it counts. Only
   restoring a backup can lose a write, and only an erase a body. If the erase is disowned, a body that a
   linked replica still has comes back.
5. Every replica agrees with the reference, those that have been upgraded from 0.1.0 included.
6. No dispatched task is lost. Once its leases and offers have run out, a worker who comes to any replica is
   offered it, and all the linked replicas agree on that offer, and then on the worker's claim. An install
   that has been replaced may leave the offer to its successor.

All of that holds in the further hive too, and `placing` says what holds between the hives.
"""

from itertools import combinations

from fuzz import checks
from fuzz.reference.government import Government
from fuzz.reference.tasks import judge_tasks
from hivenode.crdt.log.entry import verify
from hivenode.crdt.tasks.bodies import Lease, WorkerName
from hivenode.crdt.tasks.holders import holders, running_offer
from hivenode.crdt.tasks.verbs import has_had_a_turn, offer
from hivenode.crdt.tasks.view import TaskLookup, task_detail


def heal(scenario):
    for each in scenario.with_further():
        _heal_hive(each)
    if scenario.person:
        scenario.person.heal()


def _heal_hive(scenario):
    world = scenario.world
    for home in world.homes:
        home.cannot_reach.clear()
        home.withholds_bodies = False
    world.settle()
    _check_sets_are_equal([link for link in world.links if not link.is_damaged])
    if any(link.is_damaged for link in world.links):
        # The first tick asks, the second sees that nothing moved, and the third covers what that set off.
        for _ in range(3):
            world.repair()
        _check_sets_are_equal(world.links)
    # A body is asked for once a connection, so only a new connection makes up for a lost request.
    for link in world.links:
        if link.is_damaged:
            link.close()
    world.connect_all()
    scenario.check()
    # An outdated home has relayed what it could not read. Now it learns to.
    for home in world.homes:
        if home.is_outdated:
            _check_sets_are_equal([end.link for end in home.ends])
            home.upgrade()
            home.finish_backlog()
            world.connect_all()

    scenario.check()
    _check_nobody_is_cut_off(world)
    _check_linked_homes_agree(world)
    _check_nothing_is_lost(scenario)
    for home in {home.digests(): home for home in world.homes}.values():
        batch_size, refolded_at_once = world.random.choice([(1, None), (3, None), (500, None), (1, 1)])
        replay = checks.check_order_is_irrelevant(world, home, batch_size, refolded_at_once)
        checks.check_erased_is_gone(replay, scenario.expectations.of(home).government, scenario.bodies)
    _check_no_task_is_lost(world)


def _check_no_task_is_lost(world):
    home = world.random.choice(world.homes)
    linked = [home, *(end.peer.home for end in home.ends)]
    if not (home.authority.is_member(home.key) and home.read().views.has_any(TaskLookup.STATUS)):
        return
    home.clock.now_ms = at_ms = max(entry.time_ms for entry in home.entries()) + 61_000
    expected = judge_tasks(Government(home.entries()))
    listed = {view.id for view in home.read().views.look_up(TaskLookup.DISPATCHED)}
    for (_, task), standing in expected.items():
        if not (standing.wanted and (view := home.read().views.get(task)) and view.is_live):
            continue
        seat = home.authority.seat((*standing.wanted.devices, home.key)[0]).device
        newcomer = WorkerName(seat, standing.wanted.agent or "claude", "newcomer")
        dispatch = task_detail(view).dispatch
        assert task in listed
        is_ruled_out = any(home.authority.seat(each).device == seat for each in standing.wanted.not_devices)
        if is_ruled_out or has_had_a_turn(dispatch, newcomer):
            continue
        with home.write() as replica:
            is_offered = offer(replica, home.author, task, newcomer, [], {"agent": "dispatch"})
        if not is_offered:
            assert home.authority.seat(home.key).device != home.key, "only a replaced install may hold back"
            continue
        world.settle()
        offers = [running_offer(each.view(task), at_ms) for each in linked]
        assert {each and each.to for each in offers} == {newcomer}
        with home.write() as replica:
            home.author.append(replica, view.subject, Lease(memory=task, agent="newcomer", seconds=60))
        world.settle()
        leases = [holders(each.view(task), at_ms)[0] for each in linked]
        assert {each and each.by.agent for each in leases} == {"newcomer"}


def _check_sets_are_equal(links):
    for one, other in (link.homes for link in links):
        assert one.set_digest() == other.set_digest()


def _check_nobody_is_cut_off(world):
    for one, other in combinations(world.homes, 2):
        would_dial = one.authority.is_member(other.key) or other.authority.is_member(one.key)
        if would_dial and not world.link_between(one, other):
            pooled = world.outsider()
            pooled.ingest(verify(entry) for entry in one.entries() + other.entries() if entry.is_act)
            assert not (pooled.authority.is_member(one.key) and pooled.authority.is_member(other.key))


def _check_linked_homes_agree(world):
    held = {home: (home.views(), home.digests(), home.ids(), home.read().wanted()) for home in world.homes}
    for one, other in (link.homes for link in world.links):
        assert held[one] == held[other]


def _check_nothing_is_lost(scenario):
    for home in scenario.homes:
        replica = home.read()
        writers = [home, *(end.peer.home for end in home.ends)]
        acknowledged = set().union(*(scenario.acknowledged[writer] for writer in writers))
        assert all(map(replica.entries.place, acknowledged))
        for entry in map(replica.entries.get, acknowledged.intersection(replica.wanted())):
            assert scenario.ever_erased & {entry.id, entry.subject}
