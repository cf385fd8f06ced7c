"""Anchors from a write to a reader, on a real node and a real checkout."""

import json

import pytest

from tests.harness import Refusal, git

CODE = """import time

MAX_UPLOAD_RETRIES = 3


def send_upload(body):
    time.sleep(1)
    return post(body, retries=MAX_UPLOAD_RETRIES)


def other():
    return 1
"""
FACT = "`send_upload` sleeps for a second before it posts"


class Shop:
    """A checkout with a project of its own, which keeps tests on the shared node apart."""

    def __init__(self, device, folder, name):
        self.device, self.folder, self.file = device, folder, folder / "src/upload.py"
        git(folder, "remote", "set-url", "origin", f"https://example.invalid/{name}.git")
        self.file.write_text(CODE)
        git(folder, "add", ".")
        git(folder, "commit", "-m", "upload")
        self.place = {"project": f"example.invalid/{name}", "worktree": str(folder)}

    def remember(self, text, **fields):
        return self.device.remember(text, **self.place, **fields)

    def ask(self, operation, **fields):
        return self.device.post(operation, **self.place, **fields)

    def edit(self, old, new):
        self.file.write_text(self.file.read_text().replace(old, new))

    def statuses(self, memory):
        shown = self.device.post("show", id=memory["id"], worktree=str(self.folder))
        return [(anchor["path"], anchor["status"]) for anchor in shown["anchors"]]


@pytest.fixture
def shop(shared, repository, request):
    return Shop(shared, repository, request.node.name[:50])


def test_a_memory_follows_its_code_and_support_anchors_it_afresh(shop):
    memory = shop.remember(FACT)
    assert memory["anchors"] == [{"path": "src/upload.py", "status": "fresh", "symbol": "send_upload"}]
    shop.edit("import time", "import os\nimport time")
    shop.edit("return 1", "return 2")
    assert shop.statuses(memory) == [("src/upload.py", "fresh")]
    shop.edit("sleep(1)", "sleep(1.0)")
    assert shop.statuses(memory) == [("src/upload.py", "changed")]
    assert shop.device.post("show", id=memory["id"])["anchors"][0]["status"] == "unknown"
    shop.device.cli("support", memory["id"], "--channel", "sense", cwd=shop.folder)
    git(shop.folder, "mv", "src/upload.py", "src/sending.py")
    assert shop.statuses(memory) == [("src/sending.py", "fresh")]
    (shop.folder / "src/sending.py").unlink()
    assert [status for _, status in shop.statuses(memory)] == ["gone"]


def test_changed_code_marks_and_demotes_but_hides_nothing(shop):
    anchored = shop.remember("Upload retries", files=["src/upload.py:3"])
    plain = shop.remember("Upload retries fill the log of the gateway at night")
    assert shop.device.found("upload retries", **shop.place) == [anchored["text"], plain["text"]]
    shop.edit("= 3", "= 5")
    first, second = shop.ask("search", query="upload retries")["results"]
    assert (first["id"], second["id"], second["confidence"]) == (plain["id"], anchored["id"], 0.45)
    assert 'code changed in "src/upload.py"' in shop.ask("context")["text"]
    assert "code changed in src/upload.py" in shop.device.run("search", "retries", cwd=shop.folder).stdout
    [finding] = shop.ask("audit")["findings"]
    assert (finding["problem"], finding["memories"][0]["id"]) == ("code_changed", anchored["id"])


def test_an_agent_that_edits_anchored_lines_is_told_once(shop):
    memory = shop.remember(FACT)
    expired = shop.remember("Uploads are throttled", files=["src/upload.py"], valid_until="2020-01-01")

    def after_edit():
        tool = {"tool_name": "Edit", "tool_input": {"file_path": str(shop.file)}}
        return shop.device.hook("post-tool", session_id="editor", cwd=str(shop.folder), **tool)

    shop.edit("return 1", "return 2")
    assert after_edit() == ""
    shop.edit("    time.sleep(1)\n", "")
    told = after_edit()
    assert memory["id"][:10] in told and "`support`" in told
    assert expired["anchors"] and expired["id"][:10] not in told
    assert after_edit() == ""


def test_file_is_relative_to_where_the_command_runs(shop):
    written = shop.device.cli("remember", "Three tries", "--file", "upload.py:3", cwd=shop.folder / "src")
    assert [anchor["path"] for anchor in written["anchors"]] == ["src/upload.py"]


def test_files_that_cannot_be_anchored_refuse_the_write(shop, tmp_path):
    (shop.folder / ".gitignore").write_text(".env\n")
    for path in (shop.folder / ".env", tmp_path / "outside.txt"):
        path.write_text("private\n")
    for spec in (".env", "../outside.txt", "src/missing.py", "src/upload.py:900-901"):
        with pytest.raises(Refusal):
            shop.remember("It is about that file", files=[spec])
    assert shop.device.found("file", **shop.place) == []
    assert shop.remember("The settings are in .env")["anchors"] == []


def test_a_scoped_token_is_given_only_its_own_projects_checkout(shop):
    memory = shop.device.remember(FACT, files=["src/upload.py"], worktree=str(shop.folder))

    def status_for(project):
        token = shop.device.post("token_create", agent="tool", projects=[project])["token"]
        asked = json.dumps({"id": memory["id"], "worktree": str(shop.folder)})
        _, shown = shop.device.request("POST", "/v1/show", asked, {"Authorization": f"Bearer {token}"})
        return shown["anchors"][0]["status"]

    assert (status_for(shop.place["project"]), status_for("another")) == ("fresh", "unknown")


def test_a_guess_does_not_clear_the_mark_and_support_says_when_it_drops_anchors(shop):
    memory = shop.remember(FACT)
    shop.edit("sleep(1)", "sleep(9)")
    shop.remember(FACT, channel="introspect", agent="guesser")
    shop.device.post("support", id=memory["id"], worktree=str(shop.folder))
    assert shop.statuses(memory) == [("src/upload.py", "changed")]
    shop.file.unlink()
    supported = shop.device.post("support", id=memory["id"], channel="sense", worktree=str(shop.folder))
    assert supported["anchors"] == [] and "anchors are dropped" in supported["remarks"][0]


def test_restatements_share_their_anchors_and_are_rechecked_once(shop):
    anchored, loose = shop.remember(FACT), shop.remember("The uploader pauses first", agent="codex")
    again = shop.remember("`send_upload` waits before posting", agent="third")
    for memory in (loose, again):
        shop.device.post("relate", new=memory["id"], old=anchored["id"], relation="same")
    shop.edit("sleep(1)", "sleep(9)")
    found = shop.ask("search", query="uploader pauses first", explain=True)["results"][0]
    assert (found["id"], found["anchors"][0]["status"]) == (loose["id"], "changed")
    assert found["score"]["anchor_factor"] == 0.5 and len(shop.ask("audit")["findings"]) == 1
    shop.device.post("support", id=again["id"], channel="sense", worktree=str(shop.folder))
    assert shop.ask("audit")["findings"] == []
