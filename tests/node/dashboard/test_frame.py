"""What surrounds every page: signing in, the connection, and live changes."""

import json
import os
import signal

from playwright.sync_api import expect

from tests.node.dashboard.browsing import HOSTILE, go, shows, visit
from tests.node.hives.people import create_hive
from tests.node.inbox.waiting import checkout_with_uploads


def test_a_link_works_once_and_its_token_does_little(browser, page, desk, tmp_path):
    assert "code" not in page.url
    stranger = browser.new_page()
    answer = stranger.goto(page.link)
    policy = answer.headers["content-security-policy"]
    script = stranger.request.get(stranger.evaluate("document.scripts[0].src"))
    assert answer.headers["cache-control"] == "no-store" and "immutable" in script.headers["cache-control"]
    expect(stranger.get_by_text("Sign in from a terminal")).to_be_visible()
    assert "default-src 'none'" in policy and "unsafe" not in policy

    headers = {"Authorization": f"Bearer {page.evaluate('localStorage.token')}"}
    for operation in ("invite", "token_create", "submit_acts", "ui", "export", "stop"):
        assert desk.request("POST", f"/v1/{operation}", "{}", headers)[0] == 401
    _, written = desk.request("POST", "/v1/remember", json.dumps({"text": "x", "channel": "sense"}), headers)
    assert desk.post("show", id=written["id"])["evidence"][0]["channel"] == "told"

    def status_of(operation, **fields):
        return desk.request("POST", f"/v1/{operation}", json.dumps(fields), headers)[0]

    worktree = checkout_with_uploads(tmp_path / "uploads")["worktree"]
    about = {"id": written["id"]}
    calls = {"remember": {"text": "see upload.py"}, "support": about, "show": about, "search": {}}
    assert {status_of(name, worktree=worktree, **fields) for name, fields in calls.items()} == {400}
    (tmp_path / "link").symlink_to(worktree)
    desk.post("search", worktree=str(tmp_path / "link"))
    assert {status_of(name, worktree=worktree, **fields) for name, fields in calls.items()} == {200}
    assert status_of("support", worktree=worktree, files=["upload.py"], **about) == 400


def test_a_peers_write_appears_live_and_markup_stays_text(page, desk, laptop):
    fields = {"tags": [HOSTILE], "why": HOSTILE, "agent": HOSTILE, "project": HOSTILE}
    memory = laptop.remember(HOSTILE, **fields)
    laptop.post("here", agent=HOSTILE, branch=HOSTILE)
    laptop.post("note_write", name=HOSTILE, text=HOSTILE)
    go(page, "Memories")
    page.locator(".row", has_text="asserted").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    expect(page.locator("#presence")).to_contain_text(HOSTILE)
    assert page.locator("main img, main script, main b, #presence img").count() == 0
    desk.cli("owner", "forget", memory["id"])
    expect(page.get_by_text("This is gone")).to_be_visible()


def test_a_phone_sees_every_hive_but_the_local_one(browser, page, desk):
    create_hive(desk, "team", "shop")
    desk.remember("the queue is NATS", project="shop")
    desk.remember("the dentist is on Friday", project="diary")
    desk.remember("this desk needs the proxy", local=True)
    desk.cli("start", "--api-listen", "127.0.0.1:0")
    visit(page, "memories")
    expect(page.locator(".row")).to_have_count(3)

    phone = browser.new_page(viewport={"width": 390, "height": 800})
    phone.goto(desk.cli("ui", "--remote")["url"])
    go(phone, "Memories")

    expect(phone.locator(".row")).to_have_count(2)
    expect(phone.locator(".row", has_text="NATS")).to_contain_text("team")
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
    desk.remember("deploys need the VPN", project="shop")
    phone.locator(".row", has_text="VPN").click()
    expect(phone.get_by_role("heading", level=1)).to_have_text("deploys need the VPN")
    phone.close()


def test_a_paused_node_is_not_live_and_the_page_recovers(page, desk):
    desk.remember("the queue is NATS")
    visit(page, "memories")
    pid = desk.pid
    os.kill(pid, signal.SIGSTOP)
    try:
        expect(page.locator("#connection")).to_have_text("Not answering")
        expect(page.locator("#banner")).to_contain_text("may be out of date")
        shows(page, "the queue is NATS")
        go(page, "Notes")
        shows(page, "Loading")
    finally:
        os.kill(pid, signal.SIGCONT)
    expect(page.locator("#connection")).to_have_text("Live")
    expect(page.locator("#banner")).to_be_empty()
    shows(page, "No notes")


def test_signing_out_leaves_no_badge_form_or_text(page, desk):
    memory = desk.remember("the queue is NATS")
    desk.post("decide", text="Use Postgres for the job queue")
    desk.post("here", agent="codex")
    visit(page, "memory", id=memory["id"])
    page.get_by_role("button", name="Correct").click()
    expect(page.locator("#sections .count")).to_have_text("1")

    page.evaluate("localStorage.token = 'expired'")

    expect(page.locator("#connection")).to_have_text("Signed out")
    shows(page, "Sign in from a terminal")
    expect(page.locator("#sections .count, dialog, #presence li")).to_have_count(0)
    expect(page.locator("body")).not_to_contain_text("NATS")


def test_a_change_keeps_the_focus_and_the_selection(page, desk):
    desk.remember("the queue is NATS")
    visit(page, "memories")
    page.locator(".row").focus()
    page.evaluate("getSelection().selectAllChildren(document.querySelector('.row .clamp'))")

    desk.remember("deploys need the VPN")

    expect(page.locator(".row")).to_have_count(2)
    expect(page.locator(".row", has_text="NATS")).to_be_focused()
    assert page.evaluate("getSelection().toString()").strip() == "the queue is NATS"


def test_old_addresses_lead_on_and_a_refusal_is_a_sentence(page, desk):
    desk.remember("the queue is NATS")
    visit(page, "", query="queue")
    expect(page.locator("main input[type=search]")).to_have_value("queue")
    visit(page, "review")
    assert page.url.endswith("#/inbox")
    visit(page, "no-such-page")
    shows(page, "There is no such page")
    visit(page, "memory", id="0123456789")
    shows(page, "This was not found")
    expect(page.locator("main")).not_to_contain_text("`")
