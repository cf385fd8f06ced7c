"""What each release stored opens whole in today's code, and goes on working."""

import json
from datetime import datetime

import pytest

from hivenode.cli.capture.places import hooked_folders
from hivenode.cli.connectors import settings as connector_settings
from hivenode.cli.exchange.ledger import open_ledger
from hivenode.cli.setup.changes import FileChanges
from hivenode.cli.skills.records import read_records
from hivenode.node.schema.operation import HIVE_HEADER
from tests.frozen.answers import differences, disagreements
from tests.frozen.furnishing import ERASED_FROM_SOURCES, IN_A_FOLDER, IN_FURTHER_HIVES
from tests.frozen.stores import (
    CHECKSUMS,
    FOLDER,
    FROZEN,
    HOME,
    answers_file,
    checksum_lines,
    clock_variables,
    thaw,
)
from tests.frozen.story import ERASED_WORD, FORGOTTEN_TEXT
from tests.harness import PASSPHRASE, Refusal
from tests.node.hives.people import hives_of

# A frozen hive's other members are gone for good, and `doctor` rightly says so.
# It also notes that 0.1.0 signed the decider's grant.
EXPECTED_FINDINGS = {"erasures", "silent_peers", "grants"}

each_release = pytest.mark.parametrize("version", FROZEN)


def recorded(archive):
    return [json.loads(line) for line in answers_file(archive).read_text().splitlines()]


@pytest.fixture
def started(new_device, monkeypatch):
    """Starts a node on a frozen archive, with a clock that reads a day after the freeze.

    A node treats entries from the future differently, so the real date must not decide these tests.
    """

    def start(archive):
        frozen_at = next(each["request"]["as_of"] for each in recorded(archive) if "as_of" in each["request"])
        for name, value in clock_variables(datetime.fromisoformat(frozen_at).timestamp()).items():
            monkeypatch.setenv(name, value)
        return thaw(archive, new_device("desk")).start()

    return start


def secrets_of(version):
    return json.loads((FOLDER / version / "secrets.json").read_text())


def call_with(token, device, operation, **fields):
    return device.request(
        "POST", f"/v1/{operation}", json.dumps(fields), {"Authorization": f"Bearer {token}"}
    )


def check_is_whole(device, archive):
    """The node gives its release's answers, verifies every entry, finds words, and takes writes and acts."""
    assert disagreements(device, recorded(archive)) == []
    checkup = device.post("doctor")
    statuses = [
        device.request("POST", "/v1/status", "{}", {HIVE_HEADER: name})[1] for name in hives_of(device)
    ]
    assert checkup["entries"] == sum(status["entries"] for status in statuses)
    assert [finding for finding in checkup["findings"] if finding["check"] not in EXPECTED_FINDINGS] == []

    assert device.found("which port does staging use?", project="shop")[0] == "staging db port is 6543"
    assert "缓存 is the cause 🐝" in device.found("缓存", state="all")
    assert FORGOTTEN_TEXT not in device.found(FORGOTTEN_TEXT, state="all")
    with pytest.raises(Refusal) as refusal:
        device.remember(FORGOTTEN_TEXT)
    assert refusal.value.code == "forgotten"

    assert (
        "Move the 缓存 last." in device.post("note_append", name="plan", text="More.", project="shop")["text"]
    )
    assert device.post("decide", text="Stop using Postgres", why="cost")["held"] == "reversal"
    memory = device.remember("it still takes writes and acts")
    assert device.cli("owner", "pin", memory["id"])["pinned"]


def check_further_hives(device):
    for hive, text in IN_FURTHER_HIVES.items():
        found = device.post("search", query=text, project="billing")["results"][0]
        assert (found["text"], found["hive"]) == (text, hive)
    assert device.remember("credit notes have their own numbers", project="billing")["hive"] == "team"


def check_sources_and_records(device):
    """Most of these readers take a file that they cannot decode as missing, so each must find something."""
    assert any(IN_A_FOLDER in text for text in device.found("balancer"))
    assert device.holders(ERASED_FROM_SOURCES) == []
    home = device.home
    assert [folder.name for folder in hooked_folders(home)] == ["website"]
    assert [record.name for record in read_records(home).values()] == ["deploy"]
    assert connector_settings.load(home)["obsidian"].project == "billing"
    assert any("cursor" in file for file in FileChanges(home)._undos)
    assert "HIVENODE_REMIND_EVERY" in json.dumps(device.cli("env", "list"))
    [imported] = device.post("search", query="lunch")["results"]
    with open_ledger(home.imports_file, creates=False) as ledger:
        assert ledger.of_memory(imported["id"])


@each_release
def test_frozen_files_are_unchanged(version):
    folder = FOLDER / version
    assert (folder / CHECKSUMS).exists(), f"run `python -m tests.frozen.freeze {version}`"
    assert sorted((folder / CHECKSUMS).read_text().splitlines()) == sorted(checksum_lines(folder))


@each_release
def test_home_opens_whole_with_its_index_cursors_and_tokens(started, version):
    archive = FOLDER / version / HOME
    device = started(archive)
    check_is_whole(device, archive)
    assert device.found("stragglers") == ["the straggler came last"]
    assert device.holders(ERASED_WORD) == []

    if version != "0.1.0":
        check_further_hives(device)
        check_sources_and_records(device)

    [feed] = [answer["reply"] for answer in recorded(archive) if answer["operation"] == "feed"]
    later = device.post("feed", after=feed["events"][-1]["cursor"], limit=-1)["events"]
    assert "it still takes writes and acts" in [event["memory"]["text"] for event in later if event["memory"]]

    tokens = secrets_of(version)["tokens"]
    assert device.endpoint["token"] == tokens["full"]
    write = {"text": "written with an old token", "channel": "act"}
    assert call_with(tokens["scoped"], device, "remember", project="shop", **write)[0] == 200
    assert call_with(tokens["scoped"], device, "remember", project="other", **write)[0] == 401
    assert call_with(tokens["read_only"], device, "search")[0] == 200
    assert call_with(tokens["read_only"], device, "remember", **write)[0] == 401
    assert call_with(tokens["revoked"], device, "search")[0] == 401


@each_release
def test_backup_opens_whole_and_its_keys_and_capsule_still_work(started, version):
    folder = FOLDER / version
    device = started(folder / "backup.zip")
    check_is_whole(device, folder / "backup.zip")
    if version != "0.1.0":
        check_further_hives(device)

    sealed = {"HIVENODE_CAPSULE_PASSPHRASE": PASSPHRASE}
    assert "staging db port is 6543" in str(
        device.cli("capsule", "search", folder / "shop.capsule", env=sealed)
    )

    device.home.owner_key_file.unlink()
    device.cli("owner", "import-key", folder / "exported.key")
    assert device.home.owner_key_file.exists()
    device.cli("owner", "recover", "--keep-all", stdin=secrets_of(version)["recovery_code"])
    last = device.post("owner_log")["acts"][-1]
    assert (last["kind"], last["counts"]) == ("appoint", True)


def test_store_that_was_frozen_before_the_first_release_opens_whole(started):
    """The source of 0.1.0 holds this backup, with a summary in a layout of its own."""
    archive = FOLDER / "0.1.0" / "format-1.zip"
    device = started(archive)
    then = json.loads(archive.with_suffix(".json").read_text())
    status = device.status()
    changes = device.post("feed", limit=len(then["changes"]))["events"]
    now = {
        "as_of": then["as_of"],
        "set_digest": status["set_digest"],
        "settings": status["settings"],
        "memories": device.post("search", state="all", limit=-1, as_of=then["as_of"])["results"],
        "notes": device.post("note_list")["notes"],
        "proposals": device.post("proposal_list", drafts=True)["proposals"],
        "review": [item["id"] for item in device.post("review")["items"]],
        "projects": device.post("project_list")["projects"],
        "changes": [[event["cursor"], event["change"]] for event in changes],
    }
    assert list(differences(then, now, "summary")) == []
    check_is_whole(device, archive)


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ({"tags": ["a", "b"], "by": {"name": "x", "added": 1}, "pinned": True, "new": None}, []),
        ({"tags": ["a", "b"], "by": {}, "pinned": True}, ["reply.by.name is gone"]),
        ({"tags": ["a"], "by": {"name": "x"}, "pinned": True}, ["reply.tags had 2 items, and has 1"]),
        ({"tags": list("abc"), "by": {"name": "x"}, "pinned": True}, ["reply.tags had 2 items, and has 3"]),
        ({"tags": ["a", "c"], "by": {"name": "x"}, "pinned": True}, ["reply.tags[1] was 'b', and is 'c'"]),
        ({"tags": ["a", "b"], "by": None, "pinned": True}, ["reply.by was {'name': 'x'}, and is None"]),
        ({"tags": ["a", "b"], "by": {"name": "x"}, "pinned": 1}, ["reply.pinned was True, and is 1"]),
    ],
)
def test_a_reply_may_gain_fields_and_nothing_else(now, expected):
    then = {"tags": ["a", "b"], "by": {"name": "x"}, "pinned": True}
    assert list(differences(then, now, "reply")) == expected
