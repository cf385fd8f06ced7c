import pytest
from playwright.sync_api import expect

from tests.node.dashboard.browsing import CHROMIUM, chromium, signed_in

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("no Chromium is on the PATH; install it to test the dashboard")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, desk):
    with signed_in(browser, desk.cli("ui", "--no-open")["url"]) as opened:
        yield opened
