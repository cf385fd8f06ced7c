"""`proposal compile --follow`, as a real process."""

import json
import signal

from tests.node.proposals.test_proposals import rule, submit


def test_the_files_follow_the_ledger_through_a_restart_and_an_erase(desk, tmp_path):
    folder = tmp_path / "ledger"
    assert desk.refused("proposal", "compile", folder, "--follow", "--check")["code"] == "invalid"

    def after_next_write():
        reply = json.loads(follower.stdout.readline())
        return reply["proposals"], "".join(file.read_text() for file in sorted(folder.iterdir()))

    with desk.launch("proposal", "compile", folder, "--follow", "--json") as follower:
        try:
            assert after_next_write()[0] == 0
            # Each line is one write, so this would be seen if it caused one.
            desk.remember("staging db port is 5433")
            first = submit(desk, "a private change")
            assert after_next_write()[0] == 1
            rule(desk, "decide", first, "reject", "--no-evaluation")
            assert after_next_write()[1].count("a private change") == 2

            desk.stop()
            assert "Waiting for the node" in follower.stderr.readline() and not desk.home.is_running()
            second = submit(desk.start(), "a secret change")
            assert after_next_write()[0] == 2
            desk.cli("owner", "forget", first["id"])
            assert "a private change" not in after_next_write()[1]
            desk.cli("owner", "erase", second["id"], "--yes")
            assert "a secret change" not in after_next_write()[1]

            follower.send_signal(signal.SIGTERM)
            assert (follower.wait(), follower.stdout.read()) == (0, "")
        finally:
            follower.kill()
    assert sorted(file.name for file in folder.iterdir()) == ["proposals.json", "proposals.md"]
