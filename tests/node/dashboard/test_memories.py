"""Searching, and one memory with its forms."""

from playwright.sync_api import expect

from tests.node.dashboard.browsing import PHONE, go, shows, visit
from tests.node.dashboard.story import tell


def test_remember_correct_and_retract_by_keyboard(page, desk):
    def fill_in(button, text):
        page.get_by_role("button", name=button, exact=True).press("Enter")
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.type(text)
        page.get_by_label("Why").press("Enter")

    go(page, "Memories")
    fill_in("Remember", "the port is 5433")
    expect(page.get_by_role("heading", level=1)).to_have_text("the port is 5433")
    fill_in("Correct", "the port is 5433")
    expect(page.locator("dialog").get_by_role("alert")).to_contain_text("cannot replace itself")
    page.keyboard.press("Escape")
    fill_in("Correct", "the port is 6543")
    expect(page.get_by_role("heading", level=1)).to_have_text("the port is 6543")
    expect(page.locator(".row", has_text="the port is 5433")).to_contain_text("superseded")
    assert desk.found() == ["the port is 6543"]
    fill_in("Retract", "it moved again")
    expect(page.get_by_text("Agents are not given this")).to_be_visible()
    assert desk.found() == []


def test_a_search_leads_through_linked_memories_on_a_phone(page, desk, laptop):
    tell(desk, laptop)
    page.set_viewport_size(PHONE)
    visit(page, "memories")
    page.keyboard.press("/")
    page.keyboard.type("job queue")
    page.get_by_label("Kind").select_option("dead_end")
    expect(page.locator(".row")).to_have_count(1)
    page.reload()
    page.locator(".row").click()
    shows(page, "Chosen instead")
    page.locator(".row", has_text="Use Postgres").click()
    page.locator(".row", has_text="5433").click()
    shows(page, "corroborated", "laptop", "port 5432", "hivenode owner forget")
    expect(page.locator("figure circle")).to_have_count(3)
