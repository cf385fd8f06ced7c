"""Devices that tell each other their placements agree, and one that is left out learns no names."""

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from hivenode.crdt.hives.placements import Placements

HIVES, DEVICES = ([bytes([first + n]) * 32 for n in range(3)] for first in (1, 11))
hive, device, time_ms = st.sampled_from(HIVES), st.sampled_from(DEVICES), st.integers(0, 5)
changes = st.one_of(
    st.tuples(st.just("assign"), st.sampled_from(["shop", "diary"]), hive, time_ms),
    st.tuples(st.just("exclude"), hive, device, time_ms, st.booleans()),
)


def after(steps):
    placements = Placements()
    for kind, *fields in steps:
        if kind == "assign":
            placements = placements.with_assignment(*fields).with_name(fields[1], f"name {fields[1][0]}")
        else:
            placements = placements.with_exclusions(fields[0], [fields[1]], fields[2], is_out=fields[3])
    return placements


states = st.lists(changes, max_size=8).map(after)


@given(states, states, states)
def test_merging_is_commutative_associative_and_idempotent(one, two, three):
    assert one.merged(two) == two.merged(one) == one.merged(two).merged(two)
    assert one.merged(two).merged(three) == one.merged(two.merged(three))


@given(states, hive)
def test_a_new_assignment_wins_though_the_clock_has_gone_back(before, chosen):
    assert before.merged(before.with_assignment("shop", chosen, 0)).assignment_of("shop").hive == chosen


@given(states, device)
def test_a_device_that_is_left_out_can_tell_a_project_but_not_read_its_name(placements, told):
    seen = placements.as_told_to(told)
    for each in placements.assignments:
        is_out = each.hive in placements.closed_to(told)
        assert seen.assignment_of(each.project).hive == each.hive
        assert (each.project.encode() in msgspec.msgpack.encode(seen)) != is_out
    assert placements.merged(seen) == placements
