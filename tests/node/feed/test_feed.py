import json
import shutil

import pytest

from tests.harness import Refusal, synced


def changes(reply):
    return [(event["change"], event["memory"] and event["memory"]["text"]) for event in reply["events"]]


def test_each_change_comes_once_in_arrival_order_and_hidden_text_never(desk, laptop):
    desk.stop()
    laptop.remember("written first, arrives last")
    laptop.stop()
    desk.start()
    kept, forgotten, erased = (desk.remember(text) for text in ("kept", "to forget", "to erase"))
    desk.post("support", id=kept["id"], agent="second", channel="sense")
    seen, cursor = [], "0"
    while (page := desk.post("feed", after=cursor, limit=3))["events"]:
        seen, cursor = seen + changes(page), page["cursor"]
    assert seen == [("added", "kept"), ("added", "to forget"), ("added", "to erase"), ("updated", "kept")]

    desk.cli("owner", "forget", forgotten["id"])
    desk.cli("owner", "erase", erased["id"], "--yes")
    desk.stop()
    synced(desk.start(), laptop.start())
    rest = desk.cli("feed", "--after", cursor)
    assert changes(rest) == [("forgotten", None), ("erased", None), ("added", "written first, arrives last")]
    assert [event["id"] for event in rest["events"][:2]] == [forgotten["id"], erased["id"]]
    assert changes(desk.post("feed")) == [("added", "kept"), ("updated", "kept"), *changes(rest)]


def test_follow_prints_what_a_peer_writes(desk, laptop):
    desk.remember("before")
    with desk.launch("feed", "--follow", "--json") as follower:
        try:
            assert json.loads(follower.stdout.readline())["memory"]["text"] == "before"
            laptop.remember("after")
            assert json.loads(follower.stdout.readline())["memory"]["text"] == "after"
        finally:
            follower.kill()


def test_cursor_from_before_a_restore_is_stale_and_skips_nothing(desk, tmp_path):
    desk.stop()
    shutil.copytree(desk.home.store_folder, tmp_path / "backup")
    desk.start().remember("lost with the restore")
    cursor = desk.post("feed", after="now")["cursor"]
    desk.stop()
    shutil.copytree(tmp_path / "backup", desk.home.store_folder, dirs_exist_ok=True)
    desk.start().remember("has the same number")
    for after, code in ((cursor, "stale"), ("nonsense", "invalid")):
        with pytest.raises(Refusal, match=code):
            desk.post("feed", after=after)


def test_a_link_and_its_end_update_both_memories_on_every_device(desk, laptop):
    texts = ["deploys need a tag", "releases are weekly"]
    one, other = (desk.remember(text)["id"] for text in texts)
    for relation, links in (("extends", 1), ("supports", 1), ("distinct", 0)):
        synced(desk, laptop)
        cursor = laptop.post("feed", after="now")["cursor"]
        desk.post("relate", new=one, old=other, relation=relation)
        synced(desk, laptop)
        page = laptop.post("feed", after=cursor)
        assert sorted(changes(page)) == [("updated", text) for text in texts]
        assert [len(event["memory"]["related"]) for event in page["events"]] == [links, links]
    assert laptop.found("tag") == texts[:1] and laptop.post("doctor")["ok"]
