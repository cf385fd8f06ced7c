"""Something of every sort that waits for a person."""

from tests.harness import Device, synced
from tests.node.inbox.waiting import ask_to_join, change_uploads, checkout_with_uploads, mine_patterns

SHOP = {"project": "shop"}


def tell(desk, laptop):
    folder = desk.path.parent / "uploads"
    uploads = checkout_with_uploads(folder)
    desk.remember("send_upload retries three times before it gives up", agent="claude-code", **uploads)
    change_uploads(folder)
    desk.remember("Checkout sessions expire after 30 minutes", agent="claude-code", session="1", **SHOP)
    synced(desk, laptop)
    laptop.remember("Checkout sessions expire after 45 minutes", agent="codex", session="2", **SHOP)
    desk.post("decide", text="Serve product images from the CDN", agent="codex", **SHOP)
    laptop.post("task_add", text="fix the thing", agent="codex", **SHOP)
    desk.post(
        "task_add", text="Sign the payment provider's new terms", person="finance", agent="codex", **SHOP
    )
    mine_patterns(desk, **SHOP)
    joiner = Device(desk.path.parent / "build-box")
    try:
        ask_to_join(laptop, joiner, "build box", "--principal", "contractor")
    finally:
        joiner.stop()
    synced(desk, laptop)
    return {"inbox": "inbox", "inbox-conflicts": "inbox?group=conflicts"}
