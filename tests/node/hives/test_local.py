"""Memories that never leave their device."""

import pytest

from hivenode.cli.agents.calls import ToolCall, ToolCalls
from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from tests.node.hives.people import found_in, sync
from tests.node.test_stalls import running_node


def test_not_even_a_header_leaves(desk, laptop):
    sync(desk, laptop)
    before = desk.status()
    call = ToolCall(
        "remember",
        {"text": "this laptop needs the proxy", "channel": "sense", "local": True},
        "editor",
        None,
        [],
    )
    written = ToolCalls(laptop.home, None, "/").answer(call)
    corrected = laptop.cli(
        "remember", "this laptop needs the squid proxy", "--replaces", written["id"], "--channel", "told"
    )
    laptop.post("support", id=corrected["id"], channel="sense", agent="other")
    sync(laptop, desk)

    assert (written["hive"], corrected["remarks"][-1]) == ("local", "It stays on this device.")
    assert (desk.status()["set_digest"], desk.holders("proxy")) == (before["set_digest"], [])
    laptop.stop()
    assert found_in(laptop.start(), "proxy", project="any") == {"this laptop needs the squid proxy": "local"}
    assert "this device only" in laptop.hook("session-start", session_id="new")
    assert desk.hook("session-start", session_id="new") == ""


def test_it_cannot_replace_what_others_have_or_be_shared(desk, tmp_path):
    shared = desk.remember("the proxy is off", project="shop")
    assert (
        "cannot replace"
        in desk.refused("remember", "it is on here", "--local", "--replaces", shared["id"])["message"]
    )
    desk.remember("the zanzibar proxy is on here", local=True, project="shop")
    assert desk.refused("invite", "--hive", "local")["code"] == "invalid"
    assert desk.refused("hive", "assign", "shop", "local")["code"] == "invalid"
    assert desk.cli("capsule", "export", tmp_path / "gift", "--project", "shop")["exported"] == 1


def test_any_device_governs_its_own_without_a_passphrase(laptop):
    secret = laptop.remember("the zanzibar code is 1234", local=True)
    laptop.cli(
        "owner", "erase", secret["id"], "--hive", "local", "--yes", env={"HIVENODE_OWNER_PASSPHRASE": ""}
    )
    assert not laptop.holders("zanzibar")


def test_an_export_brings_it_back_as_local(desk, shared, tmp_path):
    desk.remember("this laptop needs the proxy", local=True), desk.remember("the queue is NATS")
    desk.cli("export", tmp_path / "all.jsonl", "--all-projects")
    shared.cli("import", tmp_path / "all.jsonl", "--channel", "told")
    assert found_in(shared) == {"this laptop needs the proxy": "local", "the queue is NATS": "first"}


async def test_the_limit_on_further_hives_leaves_room_for_it(workshop, monkeypatch):
    monkeypatch.setattr(limits, "HIVES", 0)
    async with running_node(workshop) as call:
        hives = call.node.hives
        try:
            with pytest.raises(HivenodeError, match="0 further hives"):
                await hives.add(bytes(32), "desk", [])
            assert hives.name_of((await hives.local_hive()).id) == "local"
        finally:
            await hives.close()
