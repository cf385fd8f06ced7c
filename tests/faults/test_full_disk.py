"""A home on a small filesystem that fills up.

Reads go on. A write either succeeds, or is refused with its cause and changes nothing. What the node does in
the background catches up once there is room, with no restart and no command.
"""

import asyncio
import os
import re
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from hivenode.crdt.errors import HivenodeError
from hivenode.node.search.index import TAIL_DOCUMENTS
from hivenode.node.store.commits import Store
from tests.faults.checkups import require_sound
from tests.faults.erasing import Eraser
from tests.faults.leftovers import scratch_files
from tests.harness import Device, Refusal, can_run, eventually, namespaces, synced
from tests.node.hives.people import create_hive, hives_of
from tests.node.sources.transcripts import ClaudeTranscript

PAGE_BYTES = 4_096
# This does not fit in the free pages that a small store has.
LARGE = " lorem" * 5_000
# Background work that has failed is tried again every 30 seconds or sooner.
RECOVERY_SECONDS = 120


class Disk:
    def __init__(self, path, mount_point, inside):
        """`path` reaches the disk from outside its namespace, and the command `inside` enters that."""
        self.path, self.mount_point, self.inside = path, mount_point, inside
        self._ballast = path / "ballast"

    def fill(self, spare_pages=0):
        with self._ballast.open("ab", buffering=0) as ballast:
            with suppress(OSError):
                while True:
                    ballast.write(bytes(1 << 20))
            ballast.truncate(ballast.seek(0, os.SEEK_END) - spare_pages * PAGE_BYTES)

    def free(self):
        self._ballast.unlink()


@pytest.fixture
def disk(tmp_path):
    if not can_run("unshare", "--map-root-user", "--mount"):
        pytest.skip("mount namespaces are not allowed here")
    (mount_point := tmp_path / "disk").mkdir()
    with namespaces("unshare", "--map-root-user", "--mount") as holder:
        inside = ["nsenter", "--target", str(holder), "--user", "--mount", "--preserve-credentials"]
        subprocess.run([*inside, "mount", "-t", "tmpfs", "-o", "size=32m", "small", mount_point], check=True)
        yield Disk(Path(f"/proc/{holder}/root{mount_point}"), mount_point, inside)


@pytest.fixture
def desk(disk, unstarted):
    device = Device(disk.path / "desk")
    shutil.copytree(unstarted.path, device.path)
    yield device.start()
    # The disk is gone by the time that anyone reads a failure.
    print(device.home.log_file.read_text(), device.home.output_file.read_text())
    if device.home.is_running():
        device.kill()


def require_clear(code, message):
    assert code == "unavailable", message
    # The home's path has the word "disk" too.
    assert re.search("disk|space", re.sub(r"\S*/\S*", "", message)), message
    assert "delete it" not in message, message


def passages(device, word):
    return word in str(device.post("search", query=word, scope="sources", all_projects=True)["results"])


def conversation(folder, word):
    return ClaudeTranscript(folder, word).user("What now?").assistant(f"Try {word} next.")


class Writes:
    """Each method prepares one write, and returns it with a function that says whether it has happened."""

    def __init__(self, desk, folder):
        self._desk, self._folder = desk, folder

    def _memory(self, word, **fields):
        desk = self._desk
        return lambda: desk.remember(
            word + LARGE, **fields
        ), lambda: word in str(desk.found(word, project="shop"))

    def memory(self, word):
        return self._memory(word)

    def memory_in_a_further_hive(self, word):
        return self._memory(word, project="shop")

    def memory_in_a_new_local_hive(self, word):
        return self._memory(word, local=True)

    def note(self, word):
        post = self._desk.post
        return lambda: post("note_write", name=word, text=LARGE), lambda: word in str(post("note_list"))

    def assignment(self, word):
        desk = self._desk
        return (
            lambda: desk.post("hive_assign", project=word, hive="team"),
            lambda: word in hives_of(desk)["team"]["projects"],
        )

    def event(self, word):
        post = self._desk.post
        return (
            lambda: post("event_add", title=word, operation="deploy", outcome="failure", text=LARGE[:4_000]),
            lambda: word in str(post("event_list", all_projects=True)),
        )

    def tool_setting(self, word):
        post = self._desk.post
        return lambda: post("tool_set", key=word, value=1), lambda: word in post("tool_settings")["settings"]

    def _vault(self, word):
        (vault := self._folder / word).mkdir()
        (vault / "note.md").write_text(f"A note about {word}.")
        return str(vault)

    def _sources(self):
        return {each["path"]: each["project"] for each in self._desk.post("source_list")["sources"]}

    def new_folder(self, word):
        vault = self._vault(word)
        return lambda: self._desk.post("source_add", path=vault), lambda: vault in self._sources()

    def tied_folder(self, word):
        self._desk.post("source_add", path=(vault := self._vault(word)))
        return (
            lambda: self._desk.post("source_add", path=vault, project="shop"),
            lambda: self._sources()[vault] == "shop",
        )

    def removed_folder(self, word):
        self._desk.post("source_add", path=(vault := self._vault(word)))
        return lambda: self._desk.post("source_remove", path=vault), lambda: vault not in self._sources()

    def archive_setting(self, word):
        post = self._desk.post
        return (
            lambda: post("conversation_settings", share=word),
            lambda: word in post("conversation_settings")["shared"],
        )

    def deleted_conversation(self, word):
        post = self._desk.post
        post("conversation_import", path=str(conversation(self._folder, word).path))
        return (
            lambda: post("conversation_delete", ids=[word]),
            lambda: word not in str(post("conversation_list", all_projects=True)),
        )

    def port_for_other_machines(self, word):
        desk = self._desk
        desk.post("api_listen")
        return lambda: desk.post("api_listen", address="127.0.0.1:0"), lambda: bool(
            desk.status()["remote_api"]
        )


def test_a_write_happens_whole_or_is_refused_with_its_cause(desk, disk, tmp_path):
    create_hive(desk, "team", "shop")
    writes, lasting, refused = Writes(desk, tmp_path), [], set()
    names = [name for name in vars(Writes) if not name.startswith("_")]
    # A few spare pages let a write that has several steps fail at a later one.
    for spare_pages in (0, 1, 2, 3):
        for name in names:
            write, has_happened = getattr(writes, name)(f"word{os.urandom(4).hex()}x")
            disk.fill(spare_pages)
            try:
                write()
                assert has_happened(), name
            except Refusal as refusal:
                require_clear(refusal.code, f"{name}: {refusal.message}")
                assert not has_happened(), (name, spare_pages)
                refused.add(name)
            lasting.append((name, has_happened, has_happened()))
            disk.free()
    assert refused == set(names)
    desk.kill()
    desk.start()
    for name, has_happened, outcome in lasting:
        assert has_happened() == outcome or name == "port_for_other_machines", name
    for name in names:
        write, has_happened = getattr(writes, name)(f"word{os.urandom(4).hex()}x")
        write()
        assert has_happened(), name
    require_sound(desk)
    eventually(lambda: not scratch_files(desk.path))


def test_a_new_store_that_does_not_fit_is_made_once_there_is_room(disk):
    for spare_pages in range(6):
        folder = disk.path / f"store {spare_pages}"
        disk.fill(spare_pages)
        with pytest.raises(HivenodeError, match="check the disk"):
            Store(folder, bytes(32))
        disk.free()
        asyncio.run(Store(folder, bytes(32)).close())


def test_an_assignment_that_fits_only_one_of_its_copies_is_in_neither(desk, disk):
    create_hive(desk, "team")
    desk.home.placement_files[0].unlink()
    disk.fill(spare_pages=1)
    with pytest.raises(Refusal, match=r"unavailable.*check the disk"):
        desk.post("hive_assign", project="shop", hive="team")
    assert desk.holders('"shop"') == []


def test_reads_go_on_and_the_background_catches_up(desk, disk, new_device, tmp_path):
    laptop = desk.admit(new_device("laptop"))
    (vault := tmp_path / "vault").mkdir()
    (vault / "note.md").write_text("The first version says alphaword.")
    desk.post("source_add", path=str(vault))
    desk.post("conversation_settings", on=True)
    desk.remember("from before")
    secret = desk.remember("the marker is zqxsecretzqx")
    desk.post("here", session="early", intent="the marker is zqxsecretzqx")
    eventually(lambda: desk.home.presence_file in desk.holders("zqxsecretzqx"))
    desk.remember_all(f"fact{number}x" for number in range(TAIL_DOCUMENTS))
    synced(desk, laptop)

    # There is room for the act, and not for a copy of the store.
    disk.fill(spare_pages=64)
    Eraser(desk).erase(secret)
    disk.fill()
    laptop.remember("written meanwhile" + LARGE)
    (vault / "note.md").write_text("The second version says betaword.")
    transcript = conversation(tmp_path, "gammaword")
    desk.post("hook", event="session-end", session="gammaword", transcript=str(transcript.path))
    desk.post("here", session="deltaword")
    desk.found("epsilonword")
    # A transcript is read for the last time 15 seconds after its hook.
    for _ in range(17):
        disk.fill()
        assert desk.found("before", limit=1) == ["from before"]
        assert desk.found("fact7x", limit=1) == ["fact7x"]
        assert passages(desk, "alphaword") or passages(desk, "betaword")
        desk.post("hook", event="prompt", session="reader", prompt="what was there from before?")
        desk.post("conversation_list")
        time.sleep(1)

    disk.free()
    for has_recovered in (
        lambda: desk.home.presence_file in desk.holders("deltaword"),
        lambda: desk.home.activity_file in desk.holders('"reader"'),
        lambda: any(file.parent == desk.home.conversations_folder for file in desk.holders("gammaword")),
        lambda: not desk.holders("zqxsecretzqx"),
        lambda: not desk.holders("alphaword"),
        (desk.home.index_folder / "seal.json").exists,
        lambda: desk.digests() == laptop.digests(),
        lambda: not scratch_files(desk.path),
    ):
        eventually(has_recovered, RECOVERY_SECONDS)
    assert passages(desk, "betaword") and passages(desk, "gammaword")
    require_sound(desk)


def test_an_archive_that_cannot_be_indexed_stops_no_read(desk, disk, tmp_path):
    desk.remember("from before")
    desk.post("conversation_import", path=str(conversation(tmp_path, "alphaword").path))
    # There is room for the record, and not for its index.
    disk.fill(spare_pages=1)
    with pytest.raises(Refusal, match=r"unavailable.*index cannot be written"):
        desk.post("conversation_import", path=str(conversation(tmp_path, "betaword").path))
    assert passages(desk, "alphaword")
    assert "from before" in desk.post("context", query="from before")["text"]
    assert len(desk.post("conversation_list", all_projects=True)["conversations"]) == 2
    disk.free()
    eventually(lambda: passages(desk, "betaword"))


def test_vectors_catch_up(desk, disk, model_folder, tmp_path):
    (vault := tmp_path / "vault").mkdir()
    (vault / "note.md").write_text("The kitten sleeps on the sofa.")
    desk.post("source_add", path=str(vault))
    desk.remember_all(f"fact{number}x" for number in range(200))
    desk.stop()
    desk.env["HIVENODE_MODEL"] = str(model_folder)
    desk.cli("env", "set", "HIVENODE_MODEL", str(model_folder))
    # The node needs a page for each of the few files that it writes as it starts.
    disk.fill(spare_pages=3)
    desk.cli("start")
    disk.fill()
    eventually(lambda: "free space" in (desk.status()["semantic"]["reason"] or ""))
    assert desk.found("fact7x", limit=1) == ["fact7x"] and passages(desk, "kitten")
    disk.free()
    eventually(lambda: desk.status()["semantic"]["state"] == "ready", RECOVERY_SECONDS)
    eventually(lambda: desk.post("source_list")["sources"][0]["without_vectors"] == 0, RECOVERY_SECONDS)


def test_commands_name_the_disk_and_leave_nothing_half_written(desk, disk, tmp_path):
    desk.remember("from before" + LARGE)
    (notes := tmp_path / "notes.md").write_text("- The staging port is 5433.\n")
    desk.cli("backup", tmp_path / "backup.zip")
    commands = [
        ("backup", tmp_path / "second.zip"),
        ("backup", disk.path / "third.zip"),
        ("export", "--all-projects", disk.path / "export.jsonl"),
        ("import", notes, "--home", disk.mount_point / "desk"),
        ("env", "set", "HIVENODE_REMIND_EVERY", "5"),
        ("hive", "create", "team"),
        ("restore", tmp_path / "backup.zip", "--force"),
    ]
    digests = desk.digests()

    def options(command):
        # SQLite resolves the link in /proc, and so cannot reach the disk from outside.
        return {"prefix": disk.inside} if command[0] == "import" else {}

    for command in commands:
        disk.fill()
        require_clear(*map(desk.refused(*command, **options(command)).get, ("code", "message")))
    # A little room lets an import get as far as its record of what it has read.
    desk.start()
    disk.fill(spare_pages=1)
    require_clear(*map(desk.refused(*commands[3], prefix=disk.inside).get, ("code", "message")))
    assert {path.name for path in disk.path.iterdir()} == {"ballast", "desk"}
    assert not (tmp_path / "second.zip").exists()
    disk.free()
    assert desk.start().digests() == digests and len(hives_of(desk)) == 1
    eventually(lambda: not scratch_files(desk.path))
    for command in commands:
        desk.cli(*command, **options(command))


def test_a_node_starts_on_a_full_disk_or_says_why_not(desk, disk):
    create_hive(desk, "team", "shop")
    desk.remember("from before", project="shop")
    for end in (desk.kill, desk.stop):
        end()
        # A node that stops on a full disk leaves this empty, so that starting frees no room.
        desk.home.output_file.write_bytes(b"")
        disk.fill()
        assert desk.start().found("before", project="shop") == ["from before"]
    desk.stop()
    for file in (desk.home.output_file, desk.home.log_file):
        file.write_bytes(b"")
    disk.fill()
    require_clear(*map(desk.refused("status").get, ("code", "message")))
