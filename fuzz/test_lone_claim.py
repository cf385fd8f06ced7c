"""The shortcut for a claim that is alone under its subject gives what the whole fold gives."""

from hypothesis import given
from hypothesis import strategies as st

from fuzz.home import claim
from fuzz.world import World
from hivenode.crdt.bodies import Claim, Origin
from hivenode.crdt.memory.fold import fold_lone_claim, fold_memory
from hivenode.crdt.memory.rulings import Rulings
from hivenode.crdt.memory.statement import read_statement
from hivenode.crdt.memory.view import KINDS

names = st.sampled_from(["a", "A", "b"])
ids = st.sampled_from([b"1" * 16, b"2" * 16])
FIELDS = {
    "agent": names,
    "role": st.sampled_from(["primary", "cron", "unknown"]),
    "channel": st.sampled_from(["sense", "introspect", None]),
    "why": st.sampled_from(["", "because"]),
    "kind": st.sampled_from(KINDS),
    "origin": st.builds(Origin, names),
    "volatile": st.booleans(),
    **dict.fromkeys(["session", "project", "key", "held"], names),
    **dict.fromkeys(["tags", "entities"], st.lists(names).map(tuple)),
    **dict.fromkeys(["replaces", "informed"], st.lists(ids).map(tuple)),
    **dict.fromkeys(["instead", "reverses"], ids),
    **dict.fromkeys(["importance", "valid_from_ms", "valid_until_ms"], st.integers(0, 1_000)),
}


def test_every_field_is_tried():
    assert set(Claim.__struct_fields__) - FIELDS.keys() == {
        "salt",
        "saw",
        "text",
        "normalisation",
        "memory_kind",
    }


@given(st.fixed_dictionaries({}, optional=FIELDS), st.sampled_from(["0", "0.5"]))
def test_shortcut_equals_the_fold(fields, introspect_weight):
    world = World("A1")
    [home] = world.homes
    world.set(home, "introspect_weight", introspect_weight)
    body, subject = claim("Use tabs", **fields), home.subject("Use tabs")
    with home.write() as replica:
        said = read_statement(
            replica.entries, replica.authority, home.author.append(replica, subject, body), body
        )
        whole = fold_memory(subject, [said], Rulings(), replica.authority)
        assert fold_lone_claim(subject, said, replica.authority) in (whole, None)
