"""Asks a node about each of its hives."""

from collections import defaultdict

from hivenode.node.schema.operation import HIVE_HEADER
from tests.harness import eventually


def ask_each_hive(device, operation):
    for hive in device.post("hive_list")["hives"]:
        status, reply = device.request("POST", f"/v1/{operation}", "{}", {HIVE_HEADER: hive["id"]})
        assert status == 200, reply
        yield reply


def require_agreement(*devices):
    """With no command given, the members of each hive come to have the same entries and views of it."""

    def all_agree():
        digests = defaultdict(set)
        for status in (each for device in devices for each in ask_each_hive(device, "status")):
            if status["membership"] == "member":
                digests[status["hive"]].add((status["set_digest"], status["view_digest"]))
        return all(len(each) == 1 for each in digests.values())

    eventually(all_agree)


def require_sound(device):
    """In each hive the log verifies, and the views and the index are those that its entries give."""
    for checkup in ask_each_hive(device, "doctor"):
        assert not (found := [each for each in checkup["findings"] if each["severity"] != "note"]), found
