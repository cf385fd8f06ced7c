"""Every page of a small team's hive, as it is reached and set up in different ways."""

import socket
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.node.dashboard import story
from tests.node.dashboard.browsing import PHONE, shows, signed_in, tour, visit
from tests.node.dashboard.forwarding import forwarded_port

_PAGE_NAMES = """async () => {
    const { SECTIONS } = await import(new URL("frame/sections.js", document.scripts[0].src));
    return SECTIONS.flatMap((section) => section.pages.map((page) => page.name));
}"""


def test_every_page_through_a_forwarded_port_with_the_model_off_and_on(browser, desk, laptop, model_folder):
    addresses = story.tell(desk, laptop)
    desk.remember("the office dog is called Biscuit")

    for model, search_is in (("off", "By words alone"), (model_folder, "By words and meaning")):
        desk.stop()
        desk.cli("sync", env={"HIVENODE_MODEL": str(model)})
        link = desk.cli("ui", "--no-open")["url"]
        own = urlsplit(link).port
        with (
            forwarded_port(lambda own=own: socket.create_connection(("127.0.0.1", own))) as port,
            signed_in(browser, link.replace(f":{own}/", f":{port}/"), viewport=PHONE) as page,
        ):
            shows(page, search_is, "Requests to join")
            expect(page.locator("main")).not_to_contain_text("owner admit")
            visit(page, "memories", query="pet's name")
            expect(page.locator(".row", has_text="Biscuit")).to_have_count(int(model != "off"))
            tour(page, addresses)
            assert {each.partition("?")[0] for each in addresses.values()} == set(page.evaluate(_PAGE_NAMES))
