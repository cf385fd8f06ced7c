"""The unlock agent: as a real process through the commands, and in this process with a clock of our own."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from msgspec.structs import replace

from hivenode.cli.owner.key import read_sealed, unseal
from hivenode.cli.owner.unlock_agent import channel, client
from hivenode.cli.owner.unlock_agent.keeper import IDLE_MS, LIFETIME_MS, Keeper, Moment
from hivenode.cli.owner.unlock_agent.messages import AskAdmit, Handover, Permit
from hivenode.cli.owner.unlock_agent.server import Server
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.keys import Signer
from tests.harness import PASSPHRASE, eventually

NO_PASSPHRASE = {"env": {"HIVENODE_OWNER_PASSPHRASE": ""}}


def some_key():
    return Signer(os.urandom(32)).key.hex()


def members(device):
    listed = device.post("devices")["devices"]
    return {
        each["name"]: (each["device"], each["principal"]) for each in listed if each["membership"] == "member"
    }


@pytest.fixture
def deep(new_device, unstarted):
    """The owner's device, in a home whose path is too long for a socket's address."""
    device = new_device(f"{'deep' * 30}/desk")
    shutil.copytree(unstarted.path, device.path)
    yield device.start()
    for home in (device.home, *device.home.hive_homes()):
        client.stop(home)


def test_only_what_was_named_is_signed_without_the_passphrase(deep, new_device):
    named, impostor = some_key(), new_device("impostor")
    impostor.cli("join", deep.post("invite")["code"], "--name", "worker")
    assert deep.refused("owner", "unlock", named, **NO_PASSPHRASE)["code"] == "unauthorized"
    state = deep.cli("owner", "unlock", named, "--name", "laptop", "--invite", "worker", "--principal", "ci")
    joined = new_device("worker").cli("join", state["codes"]["worker"], "--name", "vm-7")

    for arguments in (
        ("admit", impostor.cli("status")["device"]),
        ("admit", "laptop", "--principal", "someone-else"),
        ("admit", "worker", "--name", "boss"),
        ("set", "device_cap", "3"),
    ):
        assert "passphrase" in deep.refused("owner", *arguments, **NO_PASSPHRASE)["message"]
    for reference in (named, "worker"):
        deep.cli("owner", "admit", reference, **NO_PASSPHRASE)
    admitted = members(deep)
    assert (admitted["laptop"], admitted["worker"]) == ((named, "ci"), (joined["device"], "ci"))
    assert (
        deep.refused("owner", "revoke", "worker", "--keep-nothing", **NO_PASSPHRASE)["code"] == "unauthorized"
    )
    assert deep.cli("owner", "revoke", "worker", **NO_PASSPHRASE)["membership"] == "revoked"
    assert set(members(deep)) == {"desk", "laptop"}

    # The name now stands for another member, which was not named.
    deep.cli("owner", "admit", "laptop", "--name", "spare")
    deep.cli("owner", "admit", some_key(), "--name", "laptop", "--principal", "ci")
    assert deep.refused("owner", "revoke", "laptop", **NO_PASSPHRASE)["code"] == "unauthorized"

    shown = deep.cli("owner", "unlocked", **NO_PASSPHRASE)["hives"]
    assert [(each["hive"], len(each["permits"])) for each in shown] == [("first", 2)]
    assert deep.cli("owner", "lock", **NO_PASSPHRASE)["was_unlocked"]
    assert deep.refused("owner", "revoke", "spare", **NO_PASSPHRASE)["code"] == "unauthorized"


def test_an_invited_device_is_admitted_by_the_id_that_join_prints(deep, new_device):
    codes = deep.cli("owner", "unlock", "--invite", "unused", "--invite", "worker")["codes"]
    joined = new_device("worker").cli("join", codes["worker"], "--name", "vm-7")["device"]
    assert deep.refused("owner", "admit", some_key(), **NO_PASSPHRASE)["code"] == "unauthorized"
    deep.cli("owner", "admit", joined, **NO_PASSPHRASE)
    assert members(deep)["worker"][0] == joined
    inviting = deep.run("invite", "--admit", **NO_PASSPHRASE)
    assert inviting.returncode != 0 and "owner unlock --invite NAME" in inviting.stderr


def is_gone(pid):
    """A process that has ended may stay listed, if nothing reaps it."""
    try:
        os.kill(pid, 0)
        return sys.platform == "linux" and Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except (ProcessLookupError, FileNotFoundError):
        return True


def test_the_process_is_replaced_after_a_crash_and_by_a_second_unlock(deep):
    crashed = deep.cli("owner", "unlock", some_key())["pid"]
    if sys.platform == "linux":
        limits = Path(f"/proc/{crashed}/limits").read_text().splitlines()
        assert next(line for line in limits if "core file" in line).split()[4:6] == ["0", "0"]
        # Only root can read the environment of a process that is not dumpable.
        environment = Path(f"/proc/{crashed}/environ")
        with suppress(PermissionError):
            assert PASSPHRASE.encode() not in environment.read_bytes()
    os.kill(crashed, signal.SIGKILL)
    eventually(lambda: is_gone(crashed))
    assert channel.socket_file(deep.home).exists() and client.state_of(deep.home) is None

    first = deep.cli("owner", "unlock", some_key())["pid"]
    deep.cli("owner", "unlock", key := some_key())
    eventually(lambda: is_gone(first))
    second = client.state_of(deep.home)
    assert [permit.device for permit in second.permits] == [key]
    deep.cli("owner", "passphrase", env={"HIVENODE_NEW_OWNER_PASSPHRASE": "another one"})
    assert client.state_of(deep.home) is None
    eventually(lambda: is_gone(second.pid))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has this flag")
def test_the_process_is_not_dumpable():
    script = (
        "import ctypes; from hivenode.cli.owner.unlock_agent.__main__ import hide_memory; "
        "hide_memory(); PR_GET_DUMPABLE = 3; print(ctypes.CDLL(None).prctl(PR_GET_DUMPABLE))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0\n"


def test_each_hive_is_unlocked_by_itself(deep):
    deep.cli("hive", "create", "shop")
    deep.cli("owner", "unlock", key := some_key(), "--name", "till", "--hive", "shop")
    assert deep.refused("owner", "admit", key, **NO_PASSPHRASE)["code"] == "unauthorized"
    assert deep.cli("owner", "admit", "till", "--hive", "shop", **NO_PASSPHRASE)["device"] == key
    assert set(members(deep)) == {"desk"}
    assert [each["hive"] for each in deep.cli("owner", "unlocked")["hives"]] == ["shop"]
    assert deep.cli("owner", "lock")["was_unlocked"]


class Clock:
    def __init__(self):
        self.now = Moment(0, 10**12)

    def __call__(self):
        return self.now

    def advance(self, steady_ms, wall_ms):
        self.now = Moment(self.now.steady_ms + steady_ms, self.now.wall_ms + wall_ms)


def keeper_of(device, permits, clock=None, seed=None):
    handover = Handover(
        home=str(device.path),
        hive_home=str(device.path),
        hive=None,
        seed=seed or unseal(read_sealed(device.home), PASSPHRASE),
        key_file=device.home.owner_key_file.read_bytes(),
        permits=permits,
        codes={},
    )
    return Keeper(handover, clock or Clock())


def permit_for(name):
    return Permit(name=name, principal="ci", device=some_key())


@pytest.mark.parametrize("elapsed", [(1, 1), (1, -(10**9)), (0, 1)], ids=["idle", "clock set back", "paused"])
def test_it_locks_when_idle_and_only_signing_is_use(shared, elapsed):
    clock, permit = Clock(), permit_for("idle")
    keeper = keeper_of(shared, [permit], clock)
    clock.advance(IDLE_MS - 1, IDLE_MS - 1)
    keeper.state()
    with pytest.raises(HivenodeError, match="not named"):
        keeper.admit(permit_for("idle"))
    assert not keeper.is_locked()
    clock.advance(*elapsed)
    with pytest.raises(HivenodeError, match="has locked"):
        keeper.admit(permit)
    clock.advance(-IDLE_MS, -IDLE_MS)
    assert keeper.is_locked() and "idle" not in members(shared)


def test_it_locks_after_twelve_hours_however_busy(shared):
    step_ms = IDLE_MS - 1
    clock, permits = Clock(), [permit_for(f"busy-{number}") for number in range(LIFETIME_MS // step_ms)]
    keeper = keeper_of(shared, permits, clock)
    for permit in permits:
        clock.advance(step_ms, step_ms)
        keeper.admit(permit)
    clock.advance(LIFETIME_MS % step_ms - 1, 0)
    assert not keeper.is_locked()
    clock.advance(1, 0)
    assert keeper.is_locked()


def test_it_refuses_what_has_changed_since_the_unlock(shared):
    permit, rival = permit_for("taken"), permit_for("TAKEN")
    keeper = keeper_of(shared, [permit])
    for altered in (replace(permit, principal="owner"), replace(permit, device=some_key())):
        with pytest.raises(HivenodeError, match="not named"):
            keeper.admit(altered)
    keeper_of(shared, [rival]).admit(rival)
    with pytest.raises(HivenodeError, match="another member"):
        keeper.admit(permit)
    relabelled = replace(rival, principal="someone-else")
    with pytest.raises(HivenodeError, match="name or principal"):
        keeper_of(shared, [relabelled]).admit(relabelled)
    replaced = keeper_of(shared, [late := permit_for("late")], seed=os.urandom(32))
    with pytest.raises(HivenodeError, match="replaced the key"):
        replaced.admit(late)
    assert replaced.is_locked()


@contextmanager
def serving(keeper, user):
    thread = threading.Thread(target=Server(keeper, user).run)
    thread.start()
    try:
        yield thread
    finally:
        keeper.lock()
        client.state_of(keeper.hive_home)
        thread.join()


def said_to(home, line):
    with socket.socket(socket.AF_UNIX) as connection:
        with channel.address_of(channel.socket_file(home)) as address:
            connection.connect(address)
        connection.sendall(line + b"\n")
        return json.loads(channel.receive(connection, 30))


def test_the_socket_serves_one_user_and_signs_no_given_bytes(shared):
    clock, permit = Clock(), permit_for("served")
    with serving(keeper_of(shared, [permit]), os.geteuid() + 1), pytest.raises(HivenodeError):
        client.ask(shared.home, AskAdmit(permit))
    with serving(keeper_of(shared, [permit], clock), os.geteuid()) as thread:
        assert channel.socket_file(shared.home).stat().st_mode & 0o077 == 0
        for line in (b"", b"\xff", b'{"type": "sign", "data": "AAAA"}', b'{"type": "state", "seq": 1}'):
            assert said_to(shared.home, line)["error"]["code"] == "invalid"
        assert client.state_of(shared.home).permits == [permit] and "served" not in members(shared)
        clock.advance(IDLE_MS, IDLE_MS)
        thread.join()
        assert not channel.socket_file(shared.home).exists()
