"""Importing, as a program does it over HTTP. `tests/cli/exchange/` has the rules of an import."""

from hivenode.crdt import limits


def test_a_long_name_loses_its_secret_before_it_is_cut(desk):
    name = "x" * (limits.NAME_CHARS - 12) + " ghp_" + "aB3dE6gH9jK2" * 3
    item = {"text": "the queue is NATS", "tags": [name], "entities": [name], "source": name, "author": name}
    desk.post("import_many", items=[item], tag="import:a", channel="told")
    [memory] = desk.post("search", query="queue")["results"]
    assert memory["entities"] and "ab3de6" not in str(desk.post("show", id=memory["id"])).lower()
