"""Headless Chromium, and what the tests of every page do with it."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
HOSTILE = '<img src=x onerror="window.hit=1"><script>window.hit=1</script></div><b>bold</b>'
PHONE = {"width": 375, "height": 720}

_QUIET = (
    "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
)


@contextmanager
def chromium(program=CHROMIUM, only_host="127.0.0.1"):
    with sync_playwright() as playwright:
        # Nothing else resolves, so nothing can leave the machine.
        flags = [*_QUIET.split(), f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {only_host}"]
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        yield browser
        browser.close()


@contextmanager
def signed_in(browser, link, **options):
    """A page that has opened a link. It must load nothing foreign, break no policy and throw nothing."""
    page, trouble = browser.new_page(**options), []
    page.link, page.origin = link, link.partition("#")[0]
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and trouble.append(message))
    page.on("request", lambda request: request.url.startswith(page.origin) or trouble.append(request))
    page.goto(link)
    expect(page.locator("#connection")).to_have_text("Live")
    try:
        yield page
        assert page.evaluate("window.hit") is None
    finally:
        page.close()
    assert trouble == []


def visit(page, name, /, **fields):
    open_address(page, f"{name}{'?' if fields else ''}{urlencode(fields)}")


def open_address(page, address):
    """Open the page at `#/ADDRESS`, and wait until it has loaded."""
    page.evaluate(
        """address => new Promise((resolve) => {
            if (location.hash === address) return resolve();
            addEventListener("hashchange", () => resolve(), {once: true});
            location.hash = address;
        })""",
        f"#/{address}",
    )
    expect(page.locator("main .loading")).to_have_count(0, timeout=60_000)


def go(page, section, tab=None):
    page.locator("#sections").get_by_role("link", name=section).click()
    if tab:
        page.locator("#tabs").get_by_role("link", name=tab).click()


def shows(page, *texts):
    """The page has each text, and does not scroll sideways."""
    for text in texts:
        expect(page.locator("main")).to_contain_text(text)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def tour(page, addresses):
    """Every page loads with no refusal or fault, and fits the screen."""
    for name, address in addresses.items():
        open_address(page, address)
        assert page.locator("main .trouble").all_inner_texts() == [], name
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], name
