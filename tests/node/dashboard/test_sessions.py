"""The pages that read the activity log: sessions and usage."""

import json

from playwright.sync_api import expect

from tests.node.dashboard.browsing import HOSTILE, PHONE, go, shows, signed_in, visit


def test_a_session_shows_what_it_was_told_and_why_until_that_is_forgotten(page, desk, repository):
    go(page, "Agents")
    shows(page, "No sessions yet")
    (repository / "pool.py").write_text("SIZE = 5\n")
    desk.cli("owner", "pin", desk.remember("never force-push")["id"])
    window = {"session_id": "window", "cwd": str(repository)}
    desk.hook("session-start", **window)
    port = desk.remember("staging db port is 5433")
    desk.cli(
        "remember", "five is the most that fits", "--channel", "act", "--file", "pool.py", cwd=repository
    )
    desk.hook("prompt", prompt="which db port does staging use?", **window)
    desk.hook("pre-tool", tool_name="Edit", tool_input={"file_path": str(repository / "pool.py")}, **window)
    saved = desk.remember("the vault is behind the poster", session="window")

    page.locator(".row", has_text="which db port does staging use?").click()

    for when, *details in (
        ("At the start of the session", "Pinned by the owner", "never force-push"),
        ("At a prompt", "which db port", "% likely to help", "staging db port is 5433"),
        ("Before a tool ran", "pool.py", "Anchored to the file", "five is the most that fits"),
        ("Saved", "behind the poster"),
    ):
        for detail in details:
            expect(page.locator(".log-event", has_text=when)).to_contain_text(detail)
    desk.cli("owner", "forget", port["id"])
    shows(page, "Its words are not shown", "since been removed")
    expect(page.locator("main")).not_to_contain_text("db port")
    page.get_by_role("link", name="Saved").click()
    expect(page.locator(".log-event")).to_have_count(1)
    desk.cli("owner", "erase", saved["id"], "--yes")
    expect(page.locator("main")).not_to_contain_text("poster")
    page.go_back()
    page.get_by_role("link", name="never force-push").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("never force-push")


def test_hostile_and_long_text_stays_text_on_a_phone_and_a_long_session_is_paged(page, desk):
    page.set_viewport_size(PHONE)
    caller = {"agent": HOSTILE, "session": HOSTILE, "project": HOSTILE}
    desk.remember(HOSTILE + "x" * 300, **caller)
    for _ in range(30):
        desk.post("search", query=HOSTILE, **caller)
    desk.post("hook", event="prompt", prompt=HOSTILE, **caller)
    visit(page, "usage")
    shows(page, HOSTILE)
    visit(page, "sessions")
    shows(page, HOSTILE)
    page.locator(".row").click()
    shows(page, HOSTILE, "1 to 30 of 32")
    assert page.locator("main img, main script, main b").count() == 0
    page.get_by_role("link", name="Next").click()
    shows(page, "31 to 32 of 32", "Saved")


def test_usage_says_what_it_counts_and_looking_is_no_use(page, desk):
    desk.remember_all([f"shelf {number} is empty" for number in range(35)], project="store")
    helpful = desk.remember("deploys need the VPN", project="shop")
    visit(page, "memories", query="shelf")
    shows(page, "is empty")
    visit(page, "memory", id="0123456789")
    go(page, "Memories", "Usage")
    shows(page, "No memory has been used yet", "activity log of desk", "other devices")
    assert "dashboard" not in json.dumps(desk.post("activity"))

    desk.post("used", ids=[helpful["id"]], session="one")

    expect(page.locator(".row", has_text="VPN")).to_contain_text("1 helped")
    page.get_by_role("link", name="Never used").click()
    shows(page, "1 to 30 of 35")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".row")).to_have_count(5)
    page.get_by_label("Project").select_option("shop")
    shows(page, "Every memory has been used")


def test_a_browser_on_another_machine_gets_no_log_and_no_local_graph(browser, desk):
    desk.remember("this desk reaches Kafka through a proxy", local=True)
    desk.remember("orders go through Kafka")
    desk.post("hook", event="prompt", prompt="where is my diary?", session="one")
    desk.cli("start", "--api-listen", "127.0.0.1:0")
    with signed_in(browser, desk.cli("ui", "--remote")["url"]) as phone:
        for name in ("sessions", "usage"):
            visit(phone, name)
            shows(phone, "The activity log stays on its device")
        visit(phone, "session", session="one")
        shows(phone, "This was not found")
        for fields in ({}, {"name": "Kafka"}):
            visit(phone, "graph", **fields)
            shows(phone, "orders go through Kafka")
            expect(phone.locator("main")).not_to_contain_text("proxy")
