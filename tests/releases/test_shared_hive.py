"""A colleague who runs an old release shares one project, and learns nothing of any other."""

import json

from tests.harness import eventually
from tests.node.hives.people import create_hive, found_in, hives_of, sync

# Makes a node write down every frame that it receives, inside TLS.
RECORDER = """
import aiohttp, aiohttp.web

def recording(receive):
    async def record(self, *arguments, **options):
        message = await receive(self, *arguments, **options)
        if isinstance(message.data, bytes):
            with open({file!r}, "ab") as frames:
                frames.write(message.data)
        return message
    return record

for socket in (aiohttp.ClientWebSocketResponse, aiohttp.web.WebSocketResponse):
    socket.receive = recording(socket.receive)
"""


def test_no_byte_of_anything_else_reaches_them(desk, new_device, new_old_device, tmp_path):
    laptop, work = (desk.admit(new_device(name)) for name in ("laptop", "quetzal-pc"))
    create_hive(desk, "team", "shop", options=["--without", work.name])
    create_hive(desk, "wombat", "example.com/me/narwhal")
    frames = tmp_path / "frames"
    (tmp_path / "sitecustomize.py").write_text(RECORDER.format(file=str(frames)))
    old = new_old_device("colleague")
    old.env["PYTHONPATH"] = str(tmp_path)
    with desk.launch("invite", "--admit", "--hive", "team", "--json") as inviter:
        old.cli("join", json.loads(inviter.stdout.readline())["code"], "--name", "colleague")
        assert inviter.wait() == 0
    sync(desk, laptop)
    for device in (desk, laptop):
        for project in ("example.com/me/narwhal", "axolotl", None):
            place = {"project": project, "session": f"ocelot {project}"}
            device.remember(f"the pangolin of {device.name}", agent="capybara", **place)
            device.post("note_append", name="pangolin", text="pangolin", **place)
            device.post(
                "here", intent="pangolin", worktree="/pangolin", files=["pangolin.py"], mutating=True, **place
            )
            device.post("search", query="prices", session=place["session"])
        device.remember("the pangolin is local", project="shop", local=True)
        device.remember(f"{device.name} keeps prices in cents", project="shop")
        device.post("here", session=f"on {device.name}", project="shop", intent="tidy the prices")
        device.post("handoff", text="half way", project="shop")
    old.remember("VAT is extra", project="shop")
    old.remember("everyone prefers verse", kind="preference")
    sync(desk, laptop, old)

    assert len(old.found("prices", project="shop")) == 2
    eventually(lambda: len(old.post("who")["sessions"]) == 2)
    assert found_in(laptop, "VAT verse") == {"VAT is extra": "team"}
    received = frames.read_bytes()
    assert b"keeps prices in cents" in received and b"tidy the prices" in received
    words = ["pangolin", "narwhal", "axolotl", "ocelot", "capybara", "wombat", "quetzal"]
    ids = [bytes.fromhex(hive["id"]) for name, hive in hives_of(desk).items() if name != "team"]
    kept = b"".join(data for _, data in old.files())
    secrets = [*map(str.encode, words), *ids, *(each.hex().encode() for each in ids)]
    assert [secret for secret in secrets if secret in received or secret in kept] == []
