"""What a device says when it is asked for memories before the owner has admitted it."""


def test_reads_say_that_the_device_waits(desk, new_device):
    memory = desk.remember("staging db port is 5433")
    laptop = new_device("laptop")
    laptop.cli("join", desk.post("invite")["code"], "--name", "laptop")
    said = laptop.run("search", "staging").stdout
    assert "not admitted yet" in said and "Nothing found" not in said
    assert "owner admit" in laptop.cli("search", "staging")["remarks"][0]
    assert "not admitted yet" in laptop.refused("show", memory["id"])["message"]

    for command in (["context"], ["task", "list"], ["note", "list"], ["review"], ["export", "all.jsonl"]):
        done = laptop.run(*command)
        assert "not admitted yet" in done.stdout + done.stderr
    assert "not admitted yet" in laptop.hook("session-start")
    assert laptop.post("inbox")["items"] == []

    desk.cli("owner", "admit", "laptop")
    laptop.post("sync")
    assert laptop.found("staging") == [memory["text"]]
    assert laptop.run("search", "zebra").stdout == "Nothing found.\n"


def test_sync_does_not_wait_for_an_owner_who_has_not_answered(desk, new_device, tmp_path):
    """The wait that is meant for a lost store is made endless here, so nothing needs timing."""
    (tmp_path / "sitecustomize.py").write_text(
        "from hivenode.node.health import syncing\nsyncing._CALL_SECONDS = None\n"
    )
    laptop = new_device("laptop")
    laptop.cli("join", desk.post("invite")["code"], "--name", "laptop")
    laptop.stop()
    laptop.cli("start", env={"PYTHONPATH": str(tmp_path)})
    assert "not admitted yet" in laptop.refused("sync")["message"]
    desk.stop()
    assert "does not answer now" in laptop.refused("sync")["message"]
