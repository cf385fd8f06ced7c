"""Who gets what from the peer port, seen from a client that speaks the protocol by hand."""

import base64
import os
import socket
import ssl
import threading
from contextlib import suppress

import msgspec
import pytest

from hivenode.crdt import limits as format_limits
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.sync import greeting
from hivenode.crdt.sync.frames import Entries, Heads, Presented, Refused, Unknown, Upgrade, Welcome
from hivenode.crdt.views.authoring import Author, found_hive
from hivenode.node import limits
from hivenode.node.clock import now_ms
from hivenode.node.peers import dial
from hivenode.node.peers.address import split_address
from hivenode.node.peers.tls import listener_context
from tests.harness import Refusal, edit_store, eventually, run_dialler, synced


def call(target, signer, *then, hive=None, listener=None):
    """Greet a node as `signer`, send more, and return the frames that it sends before it hangs up."""
    status = target.status()
    key = bytes.fromhex(status["device"])

    async def talk():
        heard = []
        async with dial.connect(key, status["addresses"]) as wire:
            hive_id = hive or bytes.fromhex(status["hive"])
            await wire.send(
                greeting.answer(await wire.receive(), signer, hive_id, listener or key, os.urandom(16))
            )
            with suppress(ConnectionError):
                heard.append(await wire.receive())
                for frame in then:
                    await (wire._socket.send_bytes(frame) if isinstance(frame, bytes) else wire.send(frame))
                while True:
                    heard.append(await wire.receive())
        return heard

    return run_dialler(talk())


def stranger():
    return Signer(os.urandom(32))


def store_bytes(device):
    return (device.home.store_folder / "data.mdb").read_bytes()


def test_stranger_gets_nothing_and_stores_nothing(desk):
    desk.remember("a private matter")
    signer = stranger()
    own_hive = found_hive(
        *(Author(stranger(), now_ms, os.urandom) for _ in range(2)), "me", signer.key, "mine"
    )
    before = store_bytes(desk)
    for attempt in (
        [Presented()],
        [Heads({})],
        [Entries([act.encode() for act in own_hive]), Presented()],
        [b"\x12?"],
    ):
        assert call(desk, signer, *attempt) == [Unknown(), Refused()]
    assert store_bytes(desk) == before


def test_proof_holds_for_one_hive_and_one_listener(desk, laptop):
    member = Signer(laptop.home.identity().seed)
    assert call(desk, member, hive=os.urandom(32)) == [Refused()]
    assert call(desk, member, listener=stranger().key) == [Refused()]


def test_node_of_another_hive_gets_nothing_and_stores_nothing(desk, new_device):
    other = new_device("other")
    other.cli("init")
    identity = other.home.identity()
    before = store_bytes(desk)
    assert call(desk, Signer(identity.seed), hive=identity.hive) == [Refused()]
    assert call(desk, Signer(identity.seed), Entries(identity.founding), Presented()) == [
        Unknown(),
        Refused(),
    ]
    assert store_bytes(desk) == before


def test_revoked_device_gets_nothing_and_stores_nothing(desk, laptop):
    held = laptop.status()["entries"]
    desk.cli("owner", "revoke", "laptop")
    desk.remember("said after the revoke")
    before = store_bytes(desk)
    laptop.remember("written by the revoked device")
    assert "revoked" in laptop.refused("sync")["message"]
    assert "revoked" in laptop.remember("written by the revoked device")["remarks"][0]
    assert laptop.status()["entries"] == held + 1
    assert call(desk, Signer(laptop.home.identity().seed), Presented()) == [Unknown(), Refused()]
    assert store_bytes(desk) == before


@pytest.mark.parametrize(
    "frame",
    [b"\x12rubbish", Entries([b"\x01" * 300]), b"\x12" + bytes(format_limits.FRAME_BYTES)],
    ids=["undecodable", "malformed entry", "oversized"],
)
def test_bad_frame_costs_only_its_own_connection(desk, laptop, frame):
    before = desk.digests()
    assert isinstance(call(desk, Signer(laptop.home.identity().seed), frame)[0], Welcome)
    assert desk.digests() == before
    desk.remember("life goes on")
    eventually(lambda: laptop.found("life"))


def test_later_frames_are_ignored_and_later_entries_ask_for_an_upgrade(desk, laptop):
    laptop.stop()
    heard = call(
        desk, Signer(laptop.home.identity().seed), b"\xf0from the future", Entries([b"\x02" + bytes(300)])
    )
    # The node sends while it reads, so a frame of the comparison may come after this one.
    assert heard.count(Upgrade()) == 1
    assert "upgrade hivenode" in desk.home.log_file.read_text()
    assert "broke the protocol" not in desk.home.log_file.read_text()


def test_something_else_at_a_peers_address_is_sent_nothing(desk, laptop, tmp_path):
    [address] = laptop.status()["addresses"]
    laptop.stop()
    context = listener_context(os.urandom(32), tmp_path / "impostor.pem")
    received = []

    def answer(listening):
        with suppress(OSError):
            while True:
                with context.wrap_socket(listening.accept()[0], server_side=True) as connection:
                    received.append(connection.recv(4096))

    with socket.create_server(split_address(address)) as listening:
        threading.Thread(target=answer, args=[listening], daemon=True).start()
        assert "something else answers" in desk.post("sync")["unreachable"][0]["problem"]
        assert set(eventually(lambda: received)) == {b""}


def client_context():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def test_older_tls_is_refused(desk):
    context = client_context()
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    with (
        socket.create_connection(split_address(desk.status()["addresses"][0])) as raw,
        pytest.raises(OSError),
    ):
        context.wrap_socket(raw)


def test_idle_strangers_cannot_keep_a_member_out(desk, laptop):
    address = split_address(desk.status()["addresses"][0])
    laptop.stop()
    idle = [
        client_context().wrap_socket(socket.create_connection(address)) for _ in range(limits.GREETINGS + 8)
    ]
    assert [peer["name"] for peer in laptop.start().post("sync")["synced"]] == ["desk"]
    with suppress(ConnectionResetError):
        assert idle[0].recv(1) == b""
    for connection in idle:
        connection.close()


def test_tailscale_addresses_are_bound_and_put_in_invites_even_when_late(new_device, tmp_path):
    state = tmp_path / "status.json"
    state.write_text('{"BackendState": "NeedsLogin", "TailscaleIPs": null}')
    command = tmp_path / "tailscale"
    command.write_text(f"#!/bin/sh\ncat '{state}'\n")
    command.chmod(0o700)
    desk = new_device("desk")
    desk.env["HIVENODE_TAILSCALE"] = str(command)
    desk.cli("init")
    [loopback] = desk.cli("status")["addresses"]
    port = split_address(loopback)[1]
    try:
        socket.create_server(("127.0.0.2", 0)).close()
    except OSError:
        pytest.skip("this system has only one loopback address")
    state.write_bytes(
        msgspec.json.encode({"BackendState": "Running", "TailscaleIPs": ["127.0.0.2"], "TUN": True})
    )
    assert sorted(desk.post("invite")["addresses"]) == [loopback, f"127.0.0.2:{port}"]
    socket.create_connection(("127.0.0.2", port)).close()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.3", port))


def test_old_act_and_another_hives_acts_have_no_effect(desk, laptop, new_device):
    memory = desk.remember("forgotten once")
    for verb in ("forget", "unforget"):
        desk.cli("owner", verb, memory["id"])
    synced(desk, laptop)
    acts = edit_store(laptop, lambda replica: [act.encode() for act in replica.entries.acts()])
    other = new_device("other")
    other.cli("init")
    before, member = desk.digests(), Signer(laptop.home.identity().seed)
    genesis, admission = other.home.identity().founding
    # The replayed forget changes nothing, the admission has no parent here, and the genesis ends the link.
    assert isinstance(
        call(desk, member, Entries([acts[-2]]), Entries([admission]), Entries([genesis]))[0], Welcome
    )
    assert (desk.digests(), desk.found("forgotten")) == (before, ["forgotten once"])
    with pytest.raises(Refusal):
        other.start().post("submit_acts", acts=[base64.b64encode(acts[-2]).decode()])
