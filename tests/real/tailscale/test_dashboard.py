"""The dashboard in a browser on another machine of the tailnet, as on a phone."""

import shlex

from playwright.sync_api import expect

from tests.node.dashboard import story
from tests.node.dashboard.browsing import CHROMIUM, PHONE, chromium, go, shows, signed_in, tour

# Conversations and the log of sessions never leave the node's machine.
_NOT_FOR_A_PHONE = ("conversation", "session")


def test_a_phone_on_the_tailnet_reads_and_writes(tailnet, desk, laptop, tmp_path):
    addresses = story.tell(desk, laptop)
    for device in (laptop, desk):
        device.stop()
    tailnet.add_host("desk").install(desk)
    desk.cli("env", "unset", "HIVENODE_TAILSCALE")
    phone = tailnet.add_host("phone")
    for host in (desk.host, phone):
        host.start_daemon("tun")
        host.up()
    address = desk.host.status()["TailscaleIPs"][0]
    desk.cli("start", "--api-listen", f"{address}:7444")
    phone.tailscale("ping", "--until-direct=false", "--c=30", address)
    on_the_phone = tmp_path / "chromium"
    on_the_phone.write_text(f'#!/bin/sh\nexec {shlex.join([*phone.prefix, CHROMIUM])} "$@"\n')
    on_the_phone.chmod(0o700)

    with (
        chromium(on_the_phone, address) as browser,
        signed_in(browser, desk.cli("ui", "--remote")["url"], viewport=PHONE) as page,
    ):
        assert page.url.startswith(f"http://{address}:7444/")
        tour(page, {name: each for name, each in addresses.items() if name not in _NOT_FOR_A_PHONE})
        go(page, "Memories")
        desk.cli("remember", "the vault opens at noon", "--channel", "sense", "--global")
        page.locator(".row", has_text="the vault opens at noon").click()
        page.get_by_role("button", name="Correct", exact=True).click()
        page.locator("dialog textarea").first.fill("the vault opens at one")
        page.locator("dialog button.primary").click()
        shows(page, "the vault opens at one")
        # Plain HTTP to another machine has no clipboard interface.
        page.get_by_role("button", name="Copy").first.click()
        expect(page.locator("#toast")).to_contain_text("Copied")

    [found] = desk.cli("search", '"vault opens"')["results"]
    assert found["text"] == "the vault opens at one"
