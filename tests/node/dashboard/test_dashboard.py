"""The dashboard in headless Chromium, against real nodes."""

import json

import pytest
from playwright.sync_api import expect

from tests.node.dashboard.story import CHROMIUM, chromium, tell
from tests.node.hives.people import create_hive

HOSTILE = '<img src=x onerror="window.hit=1"><script>window.hit=1</script></div><b>bold</b>'

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("no Chromium is on the PATH; install it to test the dashboard")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, desk):
    """Signed in. It may load nothing from elsewhere, break no policy and throw nothing."""
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and trouble.append(message))
    page.on(
        "request", lambda request: request.url.startswith(desk.endpoint["url"]) or trouble.append(request)
    )
    page.link = desk.cli("ui", "--no-open")["url"]
    page.goto(page.link)
    expect(page.get_by_text("Live", exact=True).first).to_be_visible()
    yield page
    page.close()
    assert trouble == []


def go(page, section):
    page.get_by_role("navigation").get_by_role("link", name=section).click()


def test_a_link_works_once_and_its_token_does_little(browser, page, desk):
    expect(page.get_by_text("No live memories yet")).to_be_visible()
    assert "code" not in page.url
    stranger = browser.new_page()
    policy = stranger.goto(page.link).headers["content-security-policy"]
    expect(stranger.get_by_text("Sign in from a terminal")).to_be_visible()
    assert "default-src 'none'" in policy and "unsafe" not in policy

    headers = {"Authorization": f"Bearer {page.evaluate('localStorage.token')}"}
    for operation in ("invite", "token_create", "submit_acts", "ui", "export", "stop"):
        assert desk.request("POST", f"/v1/{operation}", "{}", headers)[0] == 401
    _, written = desk.request("POST", "/v1/remember", json.dumps({"text": "x", "channel": "sense"}), headers)
    assert desk.post("show", id=written["id"])["evidence"][0]["channel"] == "told"


def test_a_peers_write_appears_live_and_markup_stays_text(page, desk, laptop):
    fields = {"tags": [HOSTILE], "why": HOSTILE, "agent": HOSTILE, "project": HOSTILE}
    memory = laptop.remember(HOSTILE, **fields)
    laptop.post("here", agent=HOSTILE, branch=HOSTILE)
    laptop.post("note_write", name=HOSTILE, text=HOSTILE)
    page.locator(".row", has_text="asserted").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    expect(page.locator("#presence")).to_contain_text(HOSTILE)
    assert page.locator("main img, main script, main b, #presence img").count() == 0
    desk.cli("owner", "forget", memory["id"])
    expect(page.get_by_text("This is gone")).to_be_visible()
    go(page, "Notes")
    page.locator(".row").click()
    expect(page.locator("pre")).to_have_text(HOSTILE)
    assert page.evaluate("window.hit") is None


def test_remember_correct_and_retract_by_keyboard(page, desk):
    def fill_in(button, text):
        page.get_by_role("button", name=button, exact=True).press("Enter")
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.type(text)
        page.get_by_label("Why").press("Enter")

    fill_in("Remember", "the port is 5433")
    expect(page.get_by_role("heading", level=1)).to_have_text("the port is 5433")
    fill_in("Correct", "the port is 5433")
    expect(page.get_by_role("alert")).to_contain_text("cannot replace itself")
    page.keyboard.press("Escape")
    fill_in("Correct", "the port is 6543")
    expect(page.get_by_role("heading", level=1)).to_have_text("the port is 6543")
    expect(page.locator(".row", has_text="the port is 5433")).to_contain_text("superseded")
    assert desk.found() == ["the port is 6543"]
    fill_in("Retract", "it moved again")
    expect(page.get_by_text("Agents are not given this")).to_be_visible()
    assert desk.found() == []


def test_every_page_shows_the_hive_and_fits_a_narrow_window(page, desk, laptop):
    tell(desk, laptop)
    page.set_viewport_size({"width": 360, "height": 700})

    def shows(*texts):
        for text in texts:
            expect(page.locator("main")).to_contain_text(text)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    expect(page.locator(".collision")).to_contain_text("src/auth")
    page.keyboard.press("/")
    page.keyboard.type("job queue")
    page.get_by_label("Kind").select_option("dead_end")
    expect(page.locator(".row")).to_have_count(1)
    page.reload()
    page.locator(".row").click()
    shows("Chosen instead")
    page.locator(".row", has_text="Use Postgres").click()
    page.locator(".row", has_text="5433").click()
    shows("corroborated", "laptop", "port 5432", "hivenode owner forget")
    expect(page.locator("figure circle")).to_have_count(3)
    for section, texts in {
        "Review": ["60 requests", "100 requests", "hivenode owner approve"],
        "Tasks": ["claimed", "codex on laptop"],
        "Notes": ["deploy runbook"],
        "Devices": ["connected", "up to date"],
        "Proposals": ["recall 0.82"],
    }.items():
        go(page, section)
        shows(*texts)
    page.locator(".row").click()
    shows("usd 41", "hivenode owner decide")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_a_phone_sees_every_hive_but_the_local_one(browser, page, desk):
    create_hive(desk, "team", "shop")
    desk.remember("the queue is NATS", project="shop")
    desk.remember("the dentist is on Friday", project="diary")
    desk.remember("this desk needs the proxy", local=True)
    desk.cli("start", "--api-listen", "127.0.0.1:0")
    expect(page.locator(".row")).to_have_count(3)

    phone = browser.new_page(viewport={"width": 390, "height": 800})
    phone.goto(desk.cli("ui", "--remote")["url"])

    expect(phone.locator(".row")).to_have_count(2)
    expect(phone.locator(".row", has_text="NATS")).to_contain_text("team")
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
    desk.remember("deploys need the VPN", project="shop")
    phone.locator(".row", has_text="VPN").click()
    expect(phone.get_by_role("heading", level=1)).to_have_text("deploys need the VPN")
    phone.close()
