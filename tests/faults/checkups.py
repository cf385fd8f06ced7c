"""Asks a node about each of its hives."""

from hivenode.node.schema.operation import HIVE_HEADER


def ask_each_hive(device, operation):
    for hive in device.post("hive_list")["hives"]:
        status, reply = device.request("POST", f"/v1/{operation}", "{}", {HIVE_HEADER: hive["id"]})
        assert status == 200, reply
        yield reply


def require_sound(device):
    """In each hive the log verifies, and the views and the index are those that its entries give."""
    for checkup in ask_each_hive(device, "doctor"):
        assert not (found := [each for each in checkup["findings"] if each["severity"] != "note"]), found
