"""`hivenode` alone."""

import os
import signal

from tests.harness import eventually


def test_without_a_hive_it_names_the_first_step_and_creates_nothing(new_device):
    device = new_device("unused")
    done = device.run()
    assert (done.returncode, "`hivenode init`" in done.stdout, "--help" in done.stdout) == (0, True, True)
    other = device.path.with_name("other")
    assert device.cli("--home", other)["home"] == device.cli(f"--home={other}")["home"] == str(other)
    assert device.cli(env={"HIVENODE_URL": "http://127.0.0.1:1"})["state"] == "remote"
    assert not device.path.exists() and not other.exists()

    device.path.mkdir()
    device.home.identity_file.write_text("{")
    assert (device.cli()["state"], "restore" in device.cli()["next"]) == ("damaged", True)


def test_next_step_follows_a_hive_from_its_start(desk, new_device, tmp_path):
    desk.env["HOME"] = str(tmp_path)
    assert desk.cli()["state"] == "no_agent"
    desk.cli("setup", "cursor")
    assert (desk.cli()["state"], desk.cli()["agents"]) == ("well", ["cursor"])

    desk.post("decide", text="deploy on Mondays")
    printed = desk.run().stdout
    assert "1 waiting for review" in printed and "Next: `hivenode review`" in printed

    laptop = new_device("laptop")
    joined = laptop.cli("join", desk.post("invite")["code"], "--name", "laptop")
    assert f"`hivenode owner admit {joined['device']}`" in laptop.cli()["next"]
    eventually(lambda: desk.cli()["state"] == "join_request")

    os.kill(desk.pid, signal.SIGSTOP)
    try:
        assert desk.cli()["state"] == "no_answer"
    finally:
        os.kill(desk.pid, signal.SIGCONT)

    pid = desk.pid
    assert desk.cli("start", "--restart")["pid"] != pid

    desk.stop()
    (tmp_path / ".cursor/mcp.json").write_text("{}")
    assert (desk.cli()["state"], desk.cli()["agents"], desk.home.is_running()) == ("stopped", [], False)
