"""The requests with which the fuzzer has made a node meet a fault."""

import pytest

from tests.harness import Refusal


def test_a_cleared_session_starts_on_a_node_with_several_hives(desk):
    desk.cli("hive", "create", "team")
    desk.remember("Use tabs", kind="preference")
    reply = desk.post("hook", event="session-start", session="new", process=1, replaces=True)
    assert "Use tabs" in reply["text"]


def test_a_graph_of_recent_memories_passes_over_the_names_that_only_older_ones_have(shared):
    old = shared.remember("the port is 5433", entities=["Postgres"])["id"]
    new = shared.post("decide", text="keep that port", why="it works", informed=[old])["id"]
    assert {node["id"] for node in shared.post("graph", recent=1)["nodes"]} == {old, new}


@pytest.mark.parametrize("operation", ["source_add", "source_remove", "conversation_import"])
def test_a_path_that_the_system_cannot_follow_is_not_found(shared, tmp_path, operation):
    (loop := tmp_path / "loop").symlink_to(loop)
    for path in (loop, tmp_path / ("x" * 300)):
        with pytest.raises(Refusal, match="not_found"):
            shared.post(operation, path=str(path))


def test_a_command_names_a_link_that_leads_to_itself(shared, tmp_path):
    (loop := tmp_path / "loop").symlink_to(loop)
    assert shared.refused("skill", "share", loop)["code"] != "internal"


@pytest.mark.parametrize(("kind", "field"), [("fact", "project"), ("note", "name")])
def test_an_imported_item_with_a_huge_field_costs_only_itself(shared, kind, field):
    items = [{"text": "Use tabs", "kind": kind, field: "x" * 70_000}, {"text": "Use spaces"}]
    refused, imported = shared.post("import_many", tag="a", items=items)["outcomes"]
    assert f"`{field}` has more than" in refused["reason"] and imported["id"]
