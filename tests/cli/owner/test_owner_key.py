import base64
import json
import os

import pytest

from hivenode.cli.owner.key import SealedKey, unseal
from hivenode.cli.owner.root import root_signer
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import ChangeSetting
from hivenode.crdt.log.entry import parse
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.views.authoring import ActSlot, Author
from hivenode.node.clock import now_ms
from tests.harness import PASSPHRASE, Refusal

NONE = {"HIVENODE_OWNER_PASSPHRASE": ""}
AN_ACT = ("owner", "set", "device_cap", "3")


def test_recovery_code_is_the_root_key_and_no_file_holds_a_secret_of_the_owners(desk):
    code = desk.founded["recovery_code"]
    genesis = parse(desk.home.identity().founding[0])
    assert (
        root_signer(code).key
        == root_signer(f"\ufeff{code.lower().replace('-', ' ')}\r\n").key
        == genesis.author
    )
    with pytest.raises(HivenodeError, match="mistake"):
        root_signer(code[:-1] + ("A" if code[-1] != "A" else "B"))
    seed = unseal(desk.home.read(desk.home.owner_key_file, SealedKey), PASSPHRASE)
    files = b"".join(data for _, data in desk.files())
    for secret in (code.encode(), seed, seed.hex().encode(), b64(seed).encode()):
        assert secret not in files


def b64(data):
    return base64.b64encode(data).decode()


def test_init_refuses_a_used_home(desk):
    key = desk.home.owner_key_file.read_bytes()
    assert desk.refused("init")["code"] == "conflict"
    assert desk.cli("init", "--if-missing") == {name: desk.founded[name] for name in ("hive", "device")}
    assert desk.home.owner_key_file.read_bytes() == key


def test_init_without_a_passphrase_makes_one_and_shows_it(new_device):
    desk = new_device("desk")
    shown = desk.run("init", env=NONE).stdout
    assert "Keep the recovery code" in shown
    passphrase = shown.split("Owner passphrase:")[1].split()[0]
    assert desk.cli(*AN_ACT, env={"HIVENODE_OWNER_PASSPHRASE": passphrase})["value"] == "3"


def test_passphrase_typed_at_a_terminal_equals_the_same_in_a_windows_file(new_device, tmp_path):
    desk = new_device("desk")
    with desk.at_terminal("init", env=NONE) as terminal:
        terminal.answer("Choose", "cafe\u0301 au lait")
        terminal.answer("Again", "cafe\u0301 au lait")
        assert terminal.finish() == 0
    assert "au lait" not in terminal.screen
    (tmp_path / "secret.txt").write_bytes("\ufeffcaf\u00e9 au lait\r\n\r\n".encode())
    desk.cli(*AN_ACT, "--passphrase-file", "secret.txt", env=NONE)
    assert desk.status()["settings"]["device_cap"] == "3"


def test_owner_commands_need_the_key_and_its_passphrase(desk, laptop):
    before = desk.digests()
    assert "--passphrase-file" in desk.refused(*AN_ACT, env=NONE)["message"]
    assert desk.refused(*AN_ACT, env={"HIVENODE_OWNER_PASSPHRASE": "wrong"})["code"] == "unauthorized"
    assert desk.refused(*AN_ACT, "--passphrase-file", "missing.txt")["code"] == "invalid"
    assert "not on this device" in laptop.refused(*AN_ACT)["message"]
    sealed = json.loads(desk.home.owner_key_file.read_text())
    desk.home.owner_key_file.write_text(json.dumps({**sealed, "hive": b64(bytes(32))}))
    assert desk.refused(*AN_ACT)["code"] == "unauthorized"
    assert desk.digests() == before


def test_api_token_and_device_key_cannot_govern(desk):
    head = parse(desk.home.identity().founding[1])
    device = Author(Signer(desk.home.identity().seed), now_ms, os.urandom)
    act = device.act(ActSlot(2, (head.id,)), ChangeSetting(key="introspect_weight", value="1"))
    with pytest.raises(Refusal, match="unauthorized"):
        desk.post("submit_acts", acts=[b64(act.encode())])
    assert desk.status()["entries"] == 2
