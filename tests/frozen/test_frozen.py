"""What an earlier release stored opens, whole."""

import json
from typing import get_args

import msgspec
import pytest

from hivenode.crdt.bodies import ActBody, DeviceBody
from hivenode.crdt.storage import Table
from hivenode.node.store.commits import FORMAT
from tests.frozen.freeze import FOLDER, what_it_holds
from tests.harness import edit_store


def restored(new_device, number):
    device = new_device("desk")
    device.cli("restore", FOLDER / f"format-{number}.zip")
    # Its cards name ports of the day it was made, which must not be dialled now.
    edit_store(
        device,
        lambda replica: [
            replica.storage.delete(Table.LOCAL, key)
            for key, _ in list(replica.storage.scan(Table.LOCAL, b"card "))
        ],
    )
    return device


def includes(now, then):
    """Later releases may add fields."""
    if isinstance(then, dict):
        return all(key in now and includes(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(includes, now, then))
    return now == then


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_frozen_store_opens_whole(new_device, number):
    then = json.loads((FOLDER / f"format-{number}.json").read_text())
    device = restored(new_device, number).start()
    now = what_it_holds(device, then["as_of"])
    # A rebuild of the views appends to the feed.
    now["changes"] = now["changes"][: len(then["changes"])]
    assert includes(now, then)
    assert {finding["check"] for finding in device.post("doctor")["findings"]} <= {"erasures", "silent_peers"}
    device.cli("owner", "forget", device.remember("it still takes writes and acts")["id"])


def test_newest_frozen_store_has_every_body_kind(new_device):
    def kinds(replica):
        return {
            msgspec.msgpack.decode(entry.body)["kind"]
            for _, entry in replica.entries.after(None)
            if entry.body
        }

    known = {body.__struct_config__.tag for body in (*get_args(ActBody), *get_args(DeviceBody))}
    assert edit_store(restored(new_device, FORMAT), kinds) == known
