"""The list of what needs a person."""

import pytest

from hivenode.node.inbox.surveys import SMALL_HIVE_CHANGES
from tests.harness import Refusal, eventually, git, synced
from tests.node.hives.people import create_hive
from tests.node.inbox.waiting import (
    ask_to_join,
    change_uploads,
    checkout_with_uploads,
    hold,
    listed,
    mine_patterns,
)


def test_it_lists_every_sort_of_item_with_who_said_it(desk, laptop, new_device, tmp_path):
    desk.remember("send_upload retries three times", **checkout_with_uploads(tmp_path / "uploads"))
    change_uploads(tmp_path / "uploads")
    old, doubted = (desk.remember(text) for text in ("the sandbox allows 100 requests", "CI runs on Jenkins"))
    desk.remember("the line length is 100")
    desk.remember("the line length is 88", agent="codex", session="s1")
    desk.post("task_add", text="Sign the vendor contract", person="Sam")
    desk.post("task_add", text="Rotate the staging certificates")
    desk.post("task_add", text="fix it")
    mine_patterns(desk)
    synced(desk, laptop)
    laptop.remember("the sandbox allows 60 requests", replaces=old["id"])
    laptop.post("retract", id=doubted["id"], channel="sense", why="it moved to Actions")
    ask_to_join(laptop, new_device("joiner"), "build box", "--principal", "contractor")
    synced(desk, laptop)

    inbox = desk.post("inbox")

    items = {item["reason"]: item for item in inbox["items"]}
    assert [item["reason"] for item in inbox["items"]] == [
        *("join", "for_person", "contested", "correction", "suspected_conflict"),
        *("vague", "code_changed", "mined", "mined_proposal"),
    ]
    counts = {"joins": 1, "tasks": 1, "disputes": 2, "conflicts": 1, "held": 1, "code": 1, "patterns": 2}
    assert inbox["counts"] == counts and inbox["is_complete"]
    joiner = items["join"]["device"]
    assert (joiner["invited_by"], joiner["principal"]) == ("laptop", "contractor")
    [speaker] = items["suspected_conflict"]["memories"][0]["speakers"]
    assert (speaker["agent"], speaker["device_name"], speaker["session"]) == ("codex", "desk", "s1")
    assert items["contested"]["memories"][0]["speakers"][-1]["why"] == "it moved to Actions"
    assert [memory["backed_elsewhere"] for memory in items["correction"]["memories"]] == [True, False]


def test_rivals_from_two_devices_leave_both_inboxes_once_the_owner_has_ruled(desk, laptop):
    old = desk.remember("deploys go out on Monday")
    synced(desk, laptop)
    desk.stop()
    theirs = [
        laptop.remember("the pager goes to the platform team", key="on-call"),
        laptop.remember("releases are continuous", replaces=old["id"]),
    ]
    laptop.stop()
    ours = [
        desk.start().remember("the backend team is on call", key="on-call"),
        desk.remember("we ship every Thursday", replaces=old["id"]),
    ]
    synced(desk, laptop.start())
    assert listed(laptop, group="conflicts") == [("conflict", memory["text"]) for memory in ours]

    for kept, other in zip(ours, theirs, strict=True):
        desk.post("relate", new=kept["id"], old=other["id"], relation="replaces", channel="told")

    assert listed(desk) == [("correction", memory["text"]) for memory in ours]
    desk.cli("owner", "settle", "--approve", ours[0]["id"], "--reject", ours[1]["id"])
    synced(desk, laptop)
    assert listed(desk) == listed(laptop) == []


def test_pages_join_all_hives_and_a_scoped_token_has_none(desk):
    create_hive(desk, "team", "shop")
    places = [{}, {"project": "shop"}, {"local": True}]
    texts = [f"waiting thing number {number}" for number in range(7)]
    ids = [hold(desk, text, **places[at % 3]) for at, text in enumerate(texts)]

    pages = [desk.post("inbox", group="held", offset=offset, limit=3) for offset in (0, 3, 6, 9)]

    assert [item["id"] for page in pages for item in page["items"]] == ids
    assert [page["omitted"] for page in pages] == [4, 1, 0, 0]
    assert [item["hive"] for item in pages[0]["items"]] == ["first", "team", "local"]
    desk.post("retract", id=ids[1], channel="told")
    assert desk.post("inbox", limit=0, watched=ids)["settled"] == [ids[1]]
    token = desk.post("token_create", agent="tool")["token"]
    assert desk.request("POST", "/v1/inbox", "{}", {"Authorization": f"Bearer {token}"})[0] == 401
    with pytest.raises(Refusal, match="group"):
        desk.post("inbox", group="other")


def test_code_is_checked_in_the_main_checkout_also_after_a_restart(desk, tmp_path):
    main, linked = tmp_path / "uploads", tmp_path / "experiment"
    memory = desk.remember("send_upload retries three times", **checkout_with_uploads(main))
    git(main, "worktree", "add", str(linked))
    desk.post("search", worktree=str(linked))
    change_uploads(linked, 9)
    assert listed(desk) == []

    desk.stop()
    (main / "upload.py").unlink()
    [item] = desk.start().post("inbox")["items"]

    assert (item["reason"], item["worktree"]) == ("code_gone", str(main))
    desk.post("support", id=memory["id"], channel="told", worktree=item["worktree"])
    assert listed(desk) == []


def test_in_a_large_hive_a_settled_item_leaves_at_once(desk):
    old, new = (desk.remember(f"the line length is {length}") for length in (100, 88))
    words = (f"w{number}" for number in range(SMALL_HIVE_CHANGES))
    desk.remember_all(list(words))
    eventually(lambda: listed(desk) == [("suspected_conflict", new["text"])])

    desk.post("relate", new=new["id"], old=old["id"], relation="distinct")

    inbox = desk.post("inbox")
    assert (inbox["items"], inbox["counts"]["conflicts"]) == ([], 0)
    desk.remember("the line length is 120")
    eventually(lambda: ("suspected_conflict", "the line length is 120") in listed(desk))
