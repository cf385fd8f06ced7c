"""The six operations, each with the promises that a kill must not break."""

import itertools
import os
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

from hivenode.crdt.limits import BATCH_BYTES
from hivenode.node.search.index import TAIL_DOCUMENTS
from hivenode.node.search.manifest import MANIFEST_FILE
from hivenode.node.store.tables import DATA_FILE
from tests.faults.checkups import require_agreement
from tests.faults.erasing import Eraser
from tests.faults.kills.scene import Scene, stored_texts
from tests.harness import eventually, synced
from tests.node.hives.people import create_hive, found_in, hives_of
from tests.node.sources.transcripts import ClaudeTranscript


def _require_searchable(device, count, chance):
    """Search has as many numbered facts as were written, and finds some of them by their words."""
    assert device.post("search", limit=0)["omitted"] == count
    for word in (f"fact{number}x" for number in (0, count - 1, *chance.sample(range(count), 5))):
        assert device.found(word, limit=1)[0].startswith(word)


class Writes(Scene):
    """Three callers write at once to one of two linked devices, in three hives."""

    kills_per_life = 5

    def set_up(self):
        self.devices.append(self.desk.admit(self.new_device("laptop")))
        create_hive(self.desk, "team", "shop")
        for device in self.devices:
            eventually(lambda: device.run("remember", "ready", "--project", "shop").returncode == 0)  # noqa: B023
            device.remember("ready here", local=True)
        self._words = (f"word{number}x" for number in itertools.count())

    def begin_life(self):
        self._shared, self._lines = set(), []
        self._local = {device: set() for device in self.devices}

    def prepare(self):
        self.victim = self.chance.choice(self.devices)
        self._batches = []
        verbs = (self._remember, self._remember_many, self._add_task, self._append, self._remember_locally)
        self._plans = [[(self.chance.choice(verbs), next(self._words)) for _ in range(8)] for _ in range(3)]

    def work(self):
        with ThreadPoolExecutor(len(self._plans)) as pool:
            return all(pool.map(lambda plan: [verb(word) for verb, word in plan], self._plans))

    def _remember(self, word):
        self.victim.remember(word, project="shop")
        self._shared.add(word)

    def _remember_many(self, word):
        self._batches.append(batch := {f"{word} part{number}" for number in range(5)})
        self.victim.remember_all(batch)
        self._shared |= batch

    def _add_task(self, word):
        self.victim.post("task_add", text=word, project="shop")
        self._shared.add(word)

    def _append(self, word):
        self.victim.post("note_append", name="log", text=word)
        self._lines.append(word)

    def _remember_locally(self, word):
        self.victim.remember(word, local=True)
        self._local[self.victim].add(word)

    def _texts(self, device):
        tasks = device.post("task_list", project="shop", limit=1_000)["tasks"]
        return {*stored_texts(device, project="shop"), *(each["text"] for each in tasks)}

    def _require_all_written(self, device):
        stored = self._texts(device)
        assert self._shared | self._local[device] <= stored
        assert all(batch <= stored or batch.isdisjoint(stored) for batch in self._batches)
        if self._lines:
            note = device.post("note_read", name="log")["text"]
            assert {note.count(line) for line in self._lines} == {1}

    def restart(self):
        """The peer is frozen at first, so that it cannot give back a write that the victim has lost."""
        [peer] = (device.pid for device in self.devices if device is not self.victim)
        os.kill(peer, signal.SIGSTOP)
        try:
            self._require_all_written(self.victim.start())
        finally:
            os.kill(peer, signal.SIGCONT)

    def check(self):
        require_agreement(*self.devices)
        for device in self.devices:
            self._require_all_written(device)


class FirstSync(Scene):
    """A new member fetches the hive, and it or its peer dies. They must finish with no command given."""

    kills_per_life = 1

    def set_up(self):
        self._laptop = self.desk.admit(self.new_device("laptop"))
        self._laptop.stop()
        self.devices.append(self._laptop)
        # Long texts make several batches of few entries, so that a kill can come between two commits.
        self._count, padding = 400, "=" * (BATCH_BYTES // 80)
        self.desk.remember_all(f"fact{number}x {padding}" for number in range(self._count))

    def prepare(self):
        self.victim = self.chance.choice([self._laptop, self._laptop, self.desk])
        # Much of the time passes before the first commit, so only one kill in five is aimed there.
        if self.number % 5 != 4:
            eventually(lambda: self._laptop.status()["memories"])

    def work(self):
        # `sync` would also wait for the judging of what has arrived, which takes longer than the sync.
        return self.wait_for(lambda: self._laptop.status()["memories"] == self._count)

    def has_landed_inside(self, was_cut_off):
        stored = re.findall(rb"fact\d+x", (self._laptop.home.store_folder / DATA_FILE).read_bytes())
        return 0 < len(set(stored)) < self._count

    def check(self):
        eventually(lambda: self._laptop.digests() == self.desk.digests())
        _require_searchable(self._laptop, self._count, self.chance)


class IndexCommit(Scene):
    """The node dies while it commits a full tail to an index that has an earlier segment."""

    kills_per_life = 1

    def set_up(self):
        desk, self._count = self.desk, TAIL_DOCUMENTS + 20
        desk.remember_all(f"fact{number}x" for number in range(20))
        # An erase commits the index at once, however little it holds.
        Eraser(desk).erase(desk.remember("soon to be erased"))
        desk.post("sync")
        earlier = shutil.copytree(desk.home.index_folder, self.folder / "earlier-index")
        desk.remember_all(f"fact{number}x" for number in range(20, self._count))
        desk.stop()
        shutil.rmtree(desk.home.index_folder)
        earlier.rename(desk.home.index_folder)
        self._manifest = desk.home.index_folder / MANIFEST_FILE
        self._earlier_manifest = self._manifest.read_bytes()
        self._earlier_files = set(desk.home.index_folder.iterdir())

    def prepare(self):
        """Wait until the writer has begun to change the files, since a kill before that proves little."""
        eventually(lambda: set(self.desk.home.index_folder.iterdir()) != self._earlier_files)

    def work(self):
        return self.wait_for(lambda: self._manifest.read_bytes() != self._earlier_manifest)

    def has_landed_inside(self, was_cut_off):
        return self._manifest.read_bytes() == self._earlier_manifest

    def check(self):
        _require_searchable(self.desk, self._count, self.chance)


class Erase(Scene):
    """The owner's device or its peer dies as it erases a text that the store, index and sources all hold."""

    def set_up(self):
        self.devices.append(self.desk.admit(self.new_device("laptop")))
        self._kept = sorted(f"fact{number}x" for number in range(100))
        self.desk.remember_all(self._kept, tags=["kept"])
        self._eraser, self._vault = Eraser(self.desk), self.folder / "vault"
        self._vault.mkdir()
        self.desk.post("conversation_settings", on=True)

    def begin_life(self):
        self._erased = []
        for note in self._vault.iterdir():
            note.unlink()

    def prepare(self):
        desk, self.victim = self.desk, self.chance.choice(self.devices)
        self._marker = f"zqx{os.urandom(4).hex()}zqx"
        text = f"the marker is {self._marker}"
        self._memory = desk.remember(text, tags=["secret"])
        (self._vault / f"{self.number}.md").write_text(f"Remember that {text}.")
        transcript = ClaudeTranscript(self.folder / "transcripts", os.urandom(4).hex())
        transcript.user("Which marker?").assistant(f"I think {text}.")
        self.victim.post("sync")
        # An erase commits the index, which would otherwise have the text only in memory.
        self._eraser.erase(desk.remember(f"decoy {os.urandom(4).hex()}"))
        self.victim.post("sync")
        self.victim.post("source_add", path=str(self._vault))
        self.victim.post("conversation_settings", on=True)
        self.victim.post("conversation_import", path=str(transcript.path))
        self.victim.post("event_add", title=text, operation="deploy", outcome="failure")
        assert self.victim.found(text, tag="secret") == [text]
        places = {file.relative_to(self.victim.path).parts[0] for file in self.victim.holders(self._marker)}
        assert places >= {"store", "index", "passages", "conversations", "events.jsonl"}
        self._is_signed = self._is_purged = False

    def work(self):
        self._eraser.erase(self._memory)
        self._is_signed = True
        self.victim.post("sync")
        self._is_purged = True
        return True

    def check_files(self):
        for marker in [*self._erased, *[self._marker] * self._is_purged]:
            assert self.victim.holders(marker) == []

    def check(self):
        if not self._is_signed and self.desk.found(tag="secret"):
            self._eraser.erase(self._memory)
        assert self.desk.found(tag="secret") == []
        for device in self.devices:
            # The nodes must finish by themselves, so nothing asks them to sync until they have.
            eventually(lambda: not device.holders(self._marker))  # noqa: B023
        synced(*self.devices)
        self._erased.append(self._marker)
        for device in self.devices:
            assert not any(map(device.holders, self._erased))
            assert stored_texts(device, scope="memory") == self._kept


class Move(Scene):
    """The node dies while it carries a project into a further hive, and the move is then run again."""

    kills_per_life = 1

    def set_up(self):
        desk = self.desk
        self._team = desk.home.of_hive(bytes.fromhex(create_hive(desk, "team")["id"]))
        desk.remember("the diary is confidential", project="diary")
        desk.remember("all projects share this confidential one")
        self._texts = [f"fact{number}x" for number in range(120)]
        desk.remember_all(self._texts, project="shop")
        for number in range(5):
            old = desk.remember(f"port{number} is 5432", project="shop")
            self._texts.append(
                desk.remember(f"port{number} is 5433", project="shop", replaces=old["id"])["text"]
            )
        parent = desk.post("task_add", text="ship it", project="shop")
        desk.post("task_add", text="test it", project="shop", parent=parent["id"])
        desk.post("note_write", name="plan", text="first this", project="shop")
        self._before = stored_texts(desk, project="shop")
        assert set(self._texts) < set(self._before)

    def work(self):
        self._is_moved = False
        self.desk.post("hive_move", project="shop", hive="team")
        self._is_moved = True
        return True

    def _require_all_in_sight(self):
        assert stored_texts(self.desk, project="shop") == self._before
        tasks = self.desk.post("task_list", project="shop")["tasks"]
        assert sorted(each["text"] for each in tasks) == ["ship it", "test it"]
        assert self.desk.post("note_read", name="plan", project="shop")["text"] == "first this"
        return tasks

    def _carried(self):
        found = found_in(self.desk, project="shop", limit=1_000)
        return [text for text in self._texts if found[text] == "team"]

    def check(self):
        desk = self.desk
        self._require_all_in_sight()
        if any(file.is_relative_to(self._team.path) for file in desk.holders("fact0x")):
            assert hives_of(desk)["team"]["projects"] == ["shop"], "later writes would go to the first hive"
        assert self._carried() == self._texts or not self._is_moved
        desk.post("hive_move", project="shop", hive="team")
        assert self._carried() == self._texts
        tasks = {each["text"]: each for each in self._require_all_in_sight()}
        assert tasks["test it"]["parent"] == tasks["ship it"]["id"]
        desk.remember("written afterwards", project="shop")
        for text, is_for_team in (("written afterwards", True), ("confidential", False)):
            assert {file.is_relative_to(self._team.path) for file in desk.holders(text)} == {is_for_team}


class ReadingSources(Scene):
    """The node dies while it reads a changed folder and some conversations, and records events."""

    def set_up(self):
        self._vault = self.folder / "vault"
        self._vault.mkdir()
        self.desk.post("source_add", path=str(self._vault))
        self.desk.post("conversation_settings", on=True)
        # By the note's name, the word that only its present text has.
        self._notes = {}

    def begin_life(self):
        self._conversations, self._events = [], []

    def prepare(self):
        self._gone = []
        self._transcripts = {}
        for word in (f"talk{os.urandom(4).hex()}x" for _ in range(3)):
            transcript = ClaudeTranscript(self.folder / "transcripts", word)
            self._transcripts[word] = transcript.user("What now?").assistant(f"Try {word} next.")
        # One round in five changes enough for a child process to do the reading.
        lines = 800 if self.number % 5 == 4 else 5
        for name in (f"{number}.md" for number in self.chance.sample(range(30), 10)):
            self._gone += filter(None, [self._notes.pop(name, None)])
            if self.chance.random() < 0.2:
                (self._vault / name).unlink(missing_ok=True)
            else:
                self._notes[name] = word = f"note{os.urandom(4).hex()}x"
                (self._vault / name).write_text(
                    f"# {word}\n\n" + "This line fills the page of a long note.\n\n" * lines
                )

    def work(self):
        self.desk.post("source_add", path=str(self._vault))
        for word, transcript in self._transcripts.items():
            self.desk.post("conversation_import", path=str(transcript.path))
            self._conversations.append(word)
            title = word.replace("talk", "event")
            self.desk.post("event_add", title=title, operation="deploy", outcome="failure")
            self._events.append(title)
        return True

    def _is_in_a_file(self, word):
        """The activity log rightly has the words that were searched for."""
        return bool({*self.desk.holders(word)} - {self.desk.home.activity_file})

    def _is_found(self, word):
        return word in str(self.desk.post("search", query=word, scope="sources", limit=1)["results"])

    def check(self):
        desk = self.desk
        eventually(
            lambda: (
                not any(map(self._is_in_a_file, self._gone))
                and all(map(self._is_found, self._notes.values()))
            )
        )
        assert all(map(self._is_found, self._conversations))
        events = desk.post("event_list", all_projects=True, limit=1_000)["events"]
        assert set(self._events) <= {each["title"] for each in events}
        for word, transcript in self._transcripts.items():
            desk.post("conversation_import", path=str(transcript.path))
            assert self._is_found(word)


SCENES = {
    "writes": Writes,
    "first sync": FirstSync,
    "index commits": IndexCommit,
    "erase": Erase,
    "moving a project": Move,
    "reading sources": ReadingSources,
}
