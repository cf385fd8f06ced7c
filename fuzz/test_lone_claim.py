"""The shortcut for a claim that is alone under its subject gives what the whole fold gives."""

from unittest.mock import patch

from hypothesis import example, given
from hypothesis import strategies as st

from fuzz.home import claim
from fuzz.world import World
from hivenode.crdt.governance.rulings import Rulings
from hivenode.crdt.log.body import Origin
from hivenode.crdt.memories import fold
from hivenode.crdt.memories.bodies import CLAIM_KINDS, Claim
from hivenode.crdt.memories.fold import fold_lone_claim, fold_memory
from hivenode.crdt.memories.statement import read_statement
from hivenode.crdt.views.fold import FoldInput

names = st.sampled_from(["a", "A", "b"])
ids = st.sampled_from([b"1" * 16, b"2" * 16])
FIELDS = {
    "agent": names,
    "role": st.sampled_from(["primary", "cron", "unknown"]),
    "channel": st.sampled_from(["sense", "introspect", None]),
    "why": st.sampled_from(["", "because"]),
    "kind": st.sampled_from(CLAIM_KINDS),
    "origin": st.builds(Origin, names),
    **dict.fromkeys(["volatile", "respells"], st.booleans()),
    **dict.fromkeys(["session", "project", "key", "held"], names),
    **dict.fromkeys(["tags", "entities"], st.lists(names).map(tuple)),
    **dict.fromkeys(["replaces", "informed"], st.lists(ids).map(tuple)),
    **dict.fromkeys(["instead", "reverses", "policy"], ids),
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
@example({}, "0")
def test_shortcut_equals_the_fold(fields, introspect_weight):
    world = World("A1")
    [home] = world.homes
    world.set(home, "introspect_weight", introspect_weight)
    body, subject = claim("Use tabs", **fields), home.subject("Use tabs")
    with home.write() as replica:
        entry = home.author.append(replica, subject, body)
        inputs = FoldInput(replica.entries, replica.authority, subject, [(entry, body)], Rulings(), None)
        said = read_statement(inputs, fold.memory_of(entry, body), entry, body)
        whole = fold_memory(subject, [said], Rulings(), replica.authority)
        is_plain = body.memory_kind != "idea" and not body.held and not body.informed
        assert fold_lone_claim(subject, said, replica.authority) == (whole if is_plain else None)


def test_a_replica_takes_the_shortcut_for_a_lone_claim_and_for_nothing_else():
    [home] = World("A1").homes
    with patch.object(fold, "fold_memory", wraps=fold_memory) as whole_fold:
        view = home.remember("Use tabs")
        assert (view.state, whole_fold.call_count) == ("asserted", 0)
        home.support(view.id, agent="codex")
        assert whole_fold.called
