"""Long work in a thread waits while the event loop reads."""

import threading

from hivenode.crdt.notes.verbs import NoteEditor
from hivenode.node.right_of_way import RIGHT_OF_WAY, Turns, taking_turns


def test_thread_takes_no_step_while_the_loop_reads(monkeypatch):
    done, is_waiting, wait = [], threading.Event(), RIGHT_OF_WAY.wait
    monkeypatch.setattr(RIGHT_OF_WAY, "wait", lambda: (is_waiting.set(), wait()))
    worker = threading.Thread(target=lambda: done.extend(taking_turns("abc")))
    with RIGHT_OF_WAY:
        worker.start()
        assert is_waiting.wait(30) and done == []
    worker.join()
    assert done == ["a", "b", "c"]


def test_loop_never_waits_for_itself():
    with RIGHT_OF_WAY:
        assert list(taking_turns("abc")) == ["a", "b", "c"]


async def test_replaying_a_note_gives_way_before_each_edit(workshop, monkeypatch):
    def append(replica):
        return NoteEditor(replica, "plan", None).append(workshop.author, "a line", {"agent": "test"})

    async with workshop.store() as store:
        for _ in range(5):
            view = await store.write(append)
        pauses = []
        monkeypatch.setattr(Turns, "give_way", lambda turns: pauses.append(turns))
        await store.write(lambda replica: replica.refold(view.subject))
        assert len(pauses) == 5


def test_thread_that_holds_what_the_loop_needs_does_not_wait_for_ever():
    needed, is_held = threading.Lock(), threading.Event()

    def work():
        with needed:
            is_held.set()
            RIGHT_OF_WAY.wait()

    with RIGHT_OF_WAY:
        threading.Thread(target=work).start()
        assert is_held.wait(30) and needed.acquire(timeout=30)
