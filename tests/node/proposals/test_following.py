"""`proposal compile --follow`, as a real process."""

import json
import os
import signal
from pathlib import Path
from unittest import mock

from hivenode.cli.proposals.compiling import _replace_together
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


def test_a_follower_never_leaves_a_reader_without_a_file(tmp_path):
    files = dict.fromkeys((tmp_path / "proposals.json", tmp_path / "proposals.md"), b"new")
    for file in files:
        file.write_bytes(b"old")
    seen, replace = [], os.replace

    def watched(draft, file):
        seen.append([each.read_bytes() for each in files])
        replace(draft, file)

    with mock.patch.object(Path, "replace", watched):
        _replace_together(tmp_path, files, keeps_both=True)
    assert seen == [[b"old", b"old"], [b"new", b"old"]]
    assert [each.read_bytes() for each in files] == [b"new", b"new"]
