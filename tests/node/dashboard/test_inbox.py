"""The inbox: settling by key, and the command that it copies."""

import re
import subprocess
from pathlib import Path

from playwright.sync_api import expect

from tests.harness import HIVENODE, eventually, synced
from tests.node.dashboard.browsing import HOSTILE, PHONE, shows, signed_in, visit
from tests.node.hives.people import create_hive, found_in, join_hive
from tests.node.inbox.waiting import (
    ask_to_join,
    change_uploads,
    checkout_with_uploads,
    hold,
    listed,
    mine_patterns,
)


def item(page, text):
    return page.locator(".inbox-item", has_text=text)


def press(page, text, key):
    """Press a key once the item with that text is the current one."""
    expect(page.locator(".inbox-item[aria-current]")).to_contain_text(text)
    expect(page.locator(".inbox-item[aria-busy]")).to_have_count(0)
    page.keyboard.press(key)


def paste(page, device):
    """Run what the page has copied, in a shell."""
    expect(page.locator("#toast")).to_have_text("Copied.")
    environment = device.environment()
    environment["PATH"] = f"{Path(HIVENODE).parent}:{environment['PATH']}"
    copied = page.evaluate("navigator.clipboard.readText()")
    done = subprocess.run(["sh", "-c", copied], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done
    return copied


def with_clipboard(browser, device):
    link = device.cli("ui", "--no-open")["url"]
    return signed_in(browser, link, permissions=["clipboard-read", "clipboard-write"])


def test_keys_settle_conflicts_and_tasks_on_every_device(page, desk, laptop):
    desk.post("task_add", text="Sign the vendor contract", person="Sam")
    for sentence, values in (
        ("the line length is {}", (100, 88)),
        ("the cache holds {} entries", (500, 900)),
        ("the build takes {} minutes", (5, 7)),
    ):
        for value in values:
            desk.remember(sentence.format(value), agent="codex")
    laptop.remember("backups are kept for 30 days")
    synced(desk, laptop)
    desk.remember("backups are kept for 90 days")
    visit(page, "inbox")
    expect(item(page, "line length").locator("mark")).to_have_text(["88", "100"])
    shows(page, "Conflicts (4)", "For Sam", "codex on desk saw it")
    expect(page.locator("#sections .count")).to_have_text("5")

    press(page, "vendor", "j")
    press(page, "line length", "k")
    press(page, "vendor", "d")
    press(page, "line length", "2")
    press(page, "cache", "b")
    press(page, "build", "s")
    press(page, "backups", "1")

    # The laptop still stands for its memory, so that correction goes on to the owner.
    shows(page, "Disputes (1)", "It would replace")
    expect(page.locator(".inbox-item")).to_have_count(1)
    assert desk.found("line length") == ["the line length is 100"]
    assert len(desk.found("cache")) == 2
    synced(desk, laptop)
    assert listed(laptop) == [("correction", "backups are kept for 90 days")]


def test_disputes_and_holds_that_need_no_key(page, desk, laptop):
    old = desk.remember("the sandbox allows 100 requests", agent="codex")
    synced(desk, laptop)
    laptop.remember("the sandbox allows 60 requests", replaces=old["id"])
    desk.post("decide", text="Serve product images from the CDN", agent="codex", project="shop")
    desk.post("task_add", text="fix it", agent="codex")
    desk.post("decide", text="Archive invoices in cold storage", agent="codex", local=True)
    for text in ("Use Postgres instead of Redis", "Use Redis instead of Postgres"):
        desk.post("decide", text=text, why="it costs less", agent="codex", project="jobs")
    mine_patterns(desk)
    laptop.post("decide", text="Bill customers in their own currency")
    synced(desk, laptop)
    visit(page, "inbox")
    expect(item(page, "Bill customers").get_by_role("button")).to_have_text(
        ["Give a reason…e", "Approvea", "Rejectr"]
    )

    press(page, "sandbox", "y")
    for text in ("CDN", "fix it", "invoices", "reverses another", "Bill customers"):
        press(page, text, key := {"fix it": "x", "reverses another": "y"}.get(text, "e"))
        if key == "e":
            page.get_by_label("Why", exact=True).fill("it costs less")
            page.keyboard.press("Enter")
        expect(item(page, text)).to_have_count(0)
        expect(page.locator("dialog")).to_have_count(0)
    press(page, "deploy/lock-timeout", "x")
    press(page, "release/changelog", "o")

    expect(page).to_have_url(re.compile("#/proposal"))
    synced(desk, laptop)
    assert [reason for reason, _ in listed(laptop)] == ["mined_proposal"]
    decisions = desk.post("search", kind="decision")["results"]
    assert sorted((each["hive"], each["project"] or "", each["why"]) for each in decisions) == [
        (hive, project, "it costs less")
        for hive, project in (("first", ""), ("first", "jobs"), ("first", "shop"), ("local", ""))
    ]


def test_memories_whose_code_changed(browser, page, desk, tmp_path):
    place = checkout_with_uploads(tmp_path / "uploads")
    for text in ("uploads are posted whole", "a failed transfer is retried three times", "nothing is logged"):
        desk.remember(text, agent="codex", valid_until="2999-01-01" if "whole" in text else None, **place)
    visit(page, "inbox")
    shows(page, "Nothing needs you")

    change_uploads(tmp_path / "uploads")

    shows(page, "Changed code (3)", "upload.py", str(tmp_path / "uploads"))

    def arrive_meanwhile(route):
        hold(desk, "this desk needs the proxy", local=True)
        route.continue_()

    # An item that arrives above the current one must not become the next.
    page.route("**/v1/remember", arrive_meanwhile, times=1)
    press(page, "posted whole", "y")
    shows(page, "Changed code (2)")
    desk.cli("start", "--api-listen", "127.0.0.1:0")
    with signed_in(browser, desk.cli("ui", "--remote")["url"]) as phone:
        visit(phone, "inbox")
        shows(phone, "Nothing needs you")
    press(page, "three times", "e")
    page.get_by_label("What is right").fill("a failed transfer is retried five times")
    page.get_by_role("button", name="Save the correction").click()
    expect(page.locator("dialog")).to_have_count(0)
    press(page, "nothing is logged", "x")
    expect(page.locator(".inbox-item")).to_have_count(1)
    change_uploads(tmp_path / "uploads", 7)
    shows(page, "Changed code (2)", "five times")
    assert desk.post("search", query="whole")["results"][0]["valid_until"].startswith("2999")

    # What was written before its project was shared is not shared by one key.
    desk.post("decide", text="Drop the upload vendor in spring", project=place["project"])
    create_hive(desk, "team", place["project"])
    item(page, "whole").get_by_role("button", name="It still holds…").click()
    expect(page.locator("dialog")).to_contain_text("puts the text in the hive team, which desk can read")
    page.keyboard.press("Escape")
    item(page, "vendor").get_by_role("button", name="Give a reason").click()
    expect(page.locator("dialog")).to_contain_text("puts the text in the hive team")
    page.keyboard.press("Escape")
    item(page, "five times").get_by_role("button", name="It still holds").click()
    expect(item(page, "five times")).to_have_count(0)
    assert set(found_in(desk, state="all").values()) == {"first", "local"}


def test_one_copied_command_gives_mixed_verdicts_across_pages_and_hives(browser, desk, new_device):
    create_hive(desk, "the team's", "shop")
    places = [{}, {"project": "shop"}, {"local": True}]
    ids = [hold(desk, f"waiting thing w{number}.", **places[number % 3]) for number in range(22)]
    joiner = ask_to_join(desk, new_device("joiner"), "box; exit 1", "--hive", "the team's")
    with with_clipboard(browser, desk) as page:
        visit(page, "inbox")
        shows(page, "1 to 20 of 23", "Held writes (22)")
        press(page, "asks to join", "a")
        page.get_by_role("button", name="Select these 19 to approve").click()
        item(page, "w1.").get_by_role("button", name="Reject").click()
        item(page, "w18.").get_by_role("heading").click()
        press(page, "w18.", "j")
        press(page, "w19.", "r")
        page.reload()
        shows(page, "21 items selected: approve 18, reject 2, admit 1")

        page.keyboard.press("c")
        assert paste(page, desk).count("hivenode") == 1

        expect(page.locator(".inbox-selection")).to_have_count(0)
        expect(page.locator(".inbox-item")).to_have_count(2)
        expect(page.locator("#sections .count")).to_have_text("2")
    refuted = [at for at, each in enumerate(ids) if desk.post("show", id=each)["state"] == "refuted"]
    assert refuted == [1, 19]
    eventually(lambda: joiner.status()["membership"] == "member")


def test_a_members_page_copies_an_admit_command_that_works_for_the_owner(browser, desk, new_device):
    """The hive is the member's first, and a further one on the owner's device."""
    create_hive(desk, "team", "shop")
    laptop = join_hive(desk, "team", new_device("laptop"), "--name", "laptop")
    joiner = ask_to_join(laptop, new_device("joiner"), "build box", "--principal", "contractor")
    with with_clipboard(browser, laptop) as page:
        visit(page, "inbox")
        shows(page, "build box asks to join", "Invited bylaptop", "contractor", "just now")

        page.get_by_role("button", name="Copy").click()
        paste(page, desk)

        shows(page, "Nothing needs you")
    eventually(lambda: joiner.status()["membership"] == "member")
    [admitted] = [each for each in laptop.post("devices")["devices"] if each["name"] == "build box"]
    assert admitted["principal"] == "contractor"


def test_text_stays_text_and_differences_are_marked_in_any_script(page, desk):
    page.set_viewport_size(PHONE)
    hold(desk, HOSTILE + "x" * 300, **dict.fromkeys(("why", "agent", "session", "project"), HOSTILE))
    desk.post("task_add", text=f"Read {HOSTILE}", person=HOSTILE)
    for texts in (
        ("数据库在北京运行", "数据库在上海运行"),
        ("Keep it at -5 degrees.", "keep it at 5 degrees"),
    ):
        old, new = (desk.remember(text)["id"] for text in texts)
        desk.post("relate", new=new, old=old, relation="contradicts")

    visit(page, "inbox")

    shows(page, HOSTILE)
    expect(item(page, "北京").locator("mark")).to_have_text(["上海", "北京"])
    expect(item(page, "degrees").locator("mark")).to_have_text(["-"])
    assert page.locator("main img, main script, main b").count() == 0
    script = "import(new URL('pages/inbox/waiting.js', document.scripts[0].src))"
    groups = page.evaluate(f"{script}.then((script) => script.waitingByKind())")
    assert groups[1] == {"label": "Conflicts", "count": 2, "href": "#/inbox?group=conflicts"}

    page.evaluate("localStorage.token = 'expired'")
    shows(page, "Sign in from a terminal")
    # The frame after a key is the earliest that could show what the key repainted.
    page.keyboard.press("j")
    page.evaluate("new Promise(requestAnimationFrame)")
    assert page.locator(".inbox-item").count() == 0
