"""What a frozen home has besides its first hive's entries: further hives, sources and the device's own files.

Like the story, this has a part for each release, which may use only that release's routes and commands.
"""

import json
import shutil

from hivenode.crdt.release import release_order
from tests.harness import CHECKOUT, git

# Each is found by one word, in the hive or the source that it is listed with.
IN_FURTHER_HIVES = {
    "team": "invoices are numbered by quarter",
    "local": "the debugger is in the toolbox folder",
}
IN_A_FOLDER = "Drain the balancer before a failover."
ERASED_FROM_SOURCES = "wvbnq8erased"


def _further_hives(desk, colleague):
    desk.cli("hive", "create", "team")
    desk.cli("hive", "assign", "billing", "team")
    with desk.launch("invite", "--admit", "--hive", "team", "--json") as inviter:
        colleague.cli("join", json.loads(inviter.stdout.readline())["code"], "--name", colleague.name)
        assert inviter.wait() == 0, inviter.stderr.read()
    colleague.post("sync")
    colleague.remember(IN_FURTHER_HIVES["team"], project="billing")
    colleague.post("sync")
    desk.remember("refunds need a second signature", project="billing")
    desk.remember(IN_FURTHER_HIVES["local"], local=True)


def _sources(desk, outside):
    (outside / "vault").mkdir()
    (outside / "vault" / "failover.md").write_text(f"# Failover\n\n{IN_A_FOLDER}\n")
    desk.cli("source", "add", outside / "vault")
    desk.cli(
        "conversation", "import", shutil.copy(CHECKOUT / "tests/cases/transcripts/gemini-cli.jsonl", outside)
    )
    desk.post("conversation_settings", days=3_650)
    for title in ("charge timed out", f"charge refused for {ERASED_FROM_SOURCES}"):
        desk.post("event_add", title=title, operation="stripe/charge", outcome="failure")
    desk.post("source_erase", containing=ERASED_FROM_SOURCES, yes=True)


def _records_of_commands(desk, outside):
    repository, skill = outside / "website", outside / "deploy"
    for folder in (repository, skill, outside / "mirror"):
        folder.mkdir()
    git(repository, "init", "-q")
    git(repository, "remote", "add", "origin", "https://example.invalid/website.git")
    desk.cli("capture", "install", cwd=repository)
    desk.cli("search", "failover", cwd=repository)
    (skill / "SKILL.md").write_text("---\nname: deploy\ndescription: Ship a build.\n---\n\nRun the script.\n")
    desk.cli("skill", "share", skill)
    (outside / "habits.md").write_text("- Reviews happen before lunch\n")
    desk.cli("import", outside / "habits.md", "--format", "markdown", "--channel", "told")
    desk.cli("connect", "obsidian", "setup", "--vault", outside / "mirror", "--project", "billing")
    desk.cli("setup", "cursor", "--no-model", "--no-capture", "--yes")
    desk.cli("env", "set", "HIVENODE_REMIND_EVERY", "7")


def _second_release(desk, colleague):
    outside = desk.path.parent / "outside"
    outside.mkdir()
    _further_hives(desk, colleague)
    _sources(desk, outside)
    _records_of_commands(desk, outside)
    desk.post("tool_set", agent="planner", key="columns", value=["todo", "done"])
    desk.post("api_listen", address="127.0.0.1:0")
    desk.post("wiki_compile", domain="ops", title="Backups", content="Snapshots are kept for a month.")
    desk.hook("session-start", session_id="frozen", cwd=str(outside / "website"))


PARTS = {"0.2.0": _second_release}


def furnish(desk, colleague, *, through):
    """`desk` has played the story. `colleague` is a device that has no hive yet."""
    for version, part in PARTS.items():
        if release_order(version) <= release_order(through):
            part(desk, colleague)
