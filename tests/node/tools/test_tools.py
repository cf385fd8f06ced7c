"""A tool's own settings and links, through the Python client, HTTP and the command line."""

import json
from xml.etree import ElementTree

import pytest

from hivenode.cli.client import Client, HivenodeError
from hivenode.crdt import limits as format_limits
from hivenode.node import limits
from tests.harness import synced
from tests.node.hives.people import create_hive


def client(device, agent, **scope):
    token = device.post("token_create", agent=agent, **scope)["token"]
    tool = Client(device.path, token=token)
    tool.env = {"HIVENODE_TOKEN": token}
    return tool


def code_of(call, *arguments):
    with pytest.raises(HivenodeError) as refusal:
        call(*arguments)
    return refusal.value.code


def facts(device, project, *texts):
    return [device.remember(text, project=project)["id"] for text in texts]


def test_settings_are_private_and_outlast_a_restart_and_a_token(desk):
    values = {"cursor": "41b7", "boards": ["web", {"n": 2**70}], "off": None, "../キー": "ghp_" + "a1B2" * 9}
    planner, other = client(desk, "planner"), client(desk, "Planner")
    for key, value in values.items():
        planner.set_setting(key, value)
    assert (other.settings(), other.unset_setting("cursor")) == ({}, False)
    assert (
        desk.refused("tool", "get", "cursor", "--agent", "planner", env=other.env)["code"] == "unauthorized"
    )
    assert desk.refused("tool", "clear", "planner", env=other.env)["code"] == "unauthorized"
    assert desk.status()["entries"] == 2

    desk.post("token_revoke", id="planner")
    desk.stop()
    desk.start()
    assert code_of(planner.settings) == "unauthorized"
    reader = client(desk, "planner", read_only=True)
    assert reader.settings() == values and reader.get_setting("absent", 7) == 7
    assert code_of(reader.set_setting, "cursor", "0") == "unauthorized"

    assert [(each["tool"], each["settings"]) for each in desk.cli("tool", "list")["tools"]] == [
        ("planner", 4)
    ]
    desk.cli("tool", "clear", "planner")
    assert reader.settings() == {} and desk.holders('41b7"') == []


def test_settings_from_the_command_line(shared):
    env = client(shared, "shell").env
    shared.cli("tool", "set", "port", "5433", env=env)
    shared.cli("tool", "set", "boards", "-", "--parse", stdin='["web"]\n', env=env)
    assert shared.cli("tool", "settings", "--agent", "shell")["settings"] == {
        "boards": ["web"],
        "port": "5433",
    }
    assert shared.run("tool", "get", "port", env=env).stdout == "5433\n"
    assert shared.cli("tool", "unset", "port", env=env)["existed"]
    assert shared.refused("tool", "get", "port", env=env)["code"] == "not_found"
    assert shared.refused("tool", "set", "port", "{", "--parse", env=env)["code"] == "invalid"


def test_settings_past_a_limit_change_nothing(shared):
    tool, longest = client(shared, "hoarder", quota=1), "x" * (limits.TOOL_VALUE_BYTES - 2)
    for value in (longest + "x", json.loads("[" * 17 + "]" * 17)):
        assert code_of(tool.set_setting, "key", value) == "too_large"
    assert {code_of(tool.set_setting, "key", value) for value in (object(), float("nan"))} == {"invalid"}
    for number in range(15):
        tool.set_setting(str(number), longest)
    assert code_of(tool.set_setting, "one more", longest) == "quota"
    assert len(tool.settings()) == 15
    assert tool.remember("settings spend none of the quota", channel="sense").state == "asserted"


def test_damaged_settings_are_reported_and_can_be_cleared(shared):
    tool = client(shared, "unlucky")
    tool.set_setting("key", "soon damaged")
    [file] = shared.holders("soon damaged")
    file.write_text("{")
    assert code_of(tool.set_setting, "key", 1) == "unavailable"
    shared.post("tool_clear", tool="unlucky")
    assert tool.settings() == {}


def test_erasing_a_string_removes_the_settings_that_hold_it(shared):
    tool = client(shared, "leaky")
    tool.set_setting("login", {"password": "Hunter22x"})
    tool.set_setting("cursor", 3)
    erased = shared.run("owner", "erase", "--containing", "--yes", stdin="hunter22x")
    assert "1 setting of this device's tools" in erased.stdout
    assert tool.settings() == {"cursor": 3} and shared.holders("hunter22x") == []


def test_links_sync_and_change_no_memory(desk, laptop):
    rack, wiring = facts(desk, "shop", "The rack arrives in May", "Wiring takes two days")
    before = desk.post("feed", after="now")["cursor"]
    planner = client(desk, "planner")
    link = planner.link(rack[:8], "blocks", wiring)
    entries = desk.status()["entries"]
    assert planner.link(rack, "planner:blocks", wiring) == link and desk.status()["entries"] == entries
    assert (link.kind, link.source.id, link.target.id) == ("planner:blocks", rack, wiring)
    assert desk.post("feed", after=before)["events"] == []

    synced(desk, laptop)
    assert "<- planner:blocks" in laptop.run("show", wiring).stdout
    assert client(laptop, "planner").unlink(rack, "blocks", wiring)
    synced(desk, laptop)
    assert planner.links() == [] and not planner.unlink(rack, "blocks", wiring)


def test_links_keep_to_their_namespace_and_scope(shared):
    one, two = facts(shared, "mine", "The pump is blue", "Valves close at night")
    [foreign], [everywhere] = facts(shared, "theirs", "Rent is due"), facts(shared, None, "Use metric units")
    tool, rival = client(shared, "mapper", projects=["mine"]), client(shared, "rival")
    tool.link(one, "cites", everywhere)
    rival.link(foreign, "cites", one)
    for source, kind, target, code in (
        (one, "rival:cites", two, "unauthorized"),
        (one, "hivenode:same", two, "unauthorized"),
        (one, ":same", two, "unauthorized"),
        (everywhere, "cites", one, "unauthorized"),
        (one, "cites", foreign, "not_found"),
        (one, "cites", one, "invalid"),
        (one, "Two Words", two, "invalid"),
        (one, "ghp_" + "a1b2" * 9, two, "invalid"),
    ):
        assert code_of(tool.link, source, kind, target) == code, kind
    assert code_of(rival.unlink, one, "mapper:cites", everywhere) == "unauthorized"
    assert tool.link(one, "same", two).kind == "mapper:same" and tool.show(one).related == []
    assert sorted(each.kind for each in tool.show(one).tool_links) == ["mapper:cites", "mapper:same"]
    for kind, count in ((None, 3), ("mapper:", 2), ("mapper:cites", 1), ("cites", 1), ("nobody:", 0)):
        assert len(rival.links(one, kind=kind)) == count
    assert len(rival.links(kind="mapper:")) == 2 and tool.links(kind="rival:") == []


def test_links_are_edges_and_go_with_a_hidden_memory(shared):
    hub, forgotten, erased = facts(shared, "web", "The gateway has two ports", "Owls hunt", "Tea is hot")
    tool = client(shared, 'odd|"<tool>\x07')
    for kind, target in (("a", forgotten), ("b", forgotten), ("a", erased)):
        tool.link(hub, kind, target)
    assert len([e for e in shared.post("graph", name=forgotten)["edges"] if ":" in e["kind"]]) == 3
    assert "<tool>" not in shared.run("graph", hub, "--format", "mermaid").stdout
    assert len(ElementTree.fromstring(shared.run("graph", hub, "--format", "graphml").stdout)) > 0

    shared.cli("owner", "forget", forgotten)
    shared.cli("owner", "erase", erased, "--yes")
    assert tool.links(hub) == tool.show(hub).tool_links == shared.post("graph", name=hub)["edges"] == []
    assert code_of(tool.link, hub, "c", forgotten) == "forgotten"
    shared.cli("owner", "unforget", forgotten)
    assert len(tool.links(hub)) == 2


def test_links_are_bounded_and_paged(shared):
    source, target = facts(shared, "many", "Snow is cold", "Ships float")
    tool = client(shared, "busy")
    made = sorted(tool.link(source, f"k{n}", target).id for n in range(format_limits.TOOL_LINKS))
    assert code_of(tool.link, source, "more", target) == "quota"
    assert tool.show(source).tool_links_omitted == len(made) - limits.SHOWN_TOOL_LINKS
    page = shared.cli("tool", "links", "--kind", "busy:", "--limit", "3", "--after", made[4])
    assert ([each["id"] for each in page["links"]], page["omitted"]) == (made[5:8], len(made) - 8)


def test_links_stay_in_one_hive_and_move_with_their_project(desk):
    rack, wiring = facts(desk, "shop", "The rack arrives in May", "Wiring takes two days")
    [private] = facts(desk, "home", "Rent is due")
    tool = client(desk, "planner")
    tool.link(rack, "blocks", wiring)
    create_hive(desk, "team")
    desk.cli("hive", "assign", "shop", "team", "--move", "--yes")
    [moved] = tool.links()
    assert tool.show(moved.source.id).hive == "team" and tool.links(rack) == [moved]
    assert code_of(tool.link, moved.source.id, "blocks", private) == "invalid"
    assert tool.unlink(rack, "blocks", wiring)
    desk.cli("hive", "assign", "shop", "team", "--move", "--yes")
    assert tool.links() == []
    tool.set_setting("cursor", 1)
    assert tool.settings() == {"cursor": 1}
