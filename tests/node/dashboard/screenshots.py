"""Screenshots of every page, light, dark and on a phone.

Run `python -m tests.node.dashboard.screenshots FOLDER [NAME ...]`.
"""

import sys
from pathlib import Path

from tests.harness import days_ago, throwaway_devices
from tests.node.dashboard import story
from tests.node.dashboard.browsing import PHONE, chromium, open_address, signed_in

DESKTOP = {"width": 1200, "height": 850}
LOOKS = {"light": ("light", DESKTOP), "dark": ("dark", DESKTOP), "phone": ("light", PHONE)}


def main(folder, *names):
    with throwaway_devices() as new, chromium() as browser:
        desk = new("desk", founds=True)
        desk.cli("owner", "admit", "desk", "--principal", "backend")
        addresses = story.tell(desk, desk.admit(new("laptop"), "--principal", "platform"), days_ago)
        for look, (scheme, viewport) in LOOKS.items():
            link = desk.cli("ui", "--no-open")["url"]
            with signed_in(browser, link, color_scheme=scheme, viewport=viewport) as page:
                for name in names or addresses:
                    open_address(page, addresses[name])
                    page.screenshot(path=Path(folder, f"{name}-{look}.png"), full_page=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
