"""A write gives exactly its text, partitioned edits both survive, and no update harms a document."""

from unittest.mock import patch

import pycrdt
from hypothesis import given
from hypothesis import strategies as st

from fuzz import checks
from fuzz.work import changed, damaged
from fuzz.world import World
from hivenode.crdt import limits
from hivenode.crdt.notes import diff, updates
from hivenode.crdt.notes.bodies import Edit
from hivenode.crdt.notes.edits import read_edit
from hivenode.crdt.notes.updates import insertion
from hivenode.crdt.notes.verbs import NoteEditor, document_of
from hivenode.crdt.notes.view import NoteView

TEXTS = st.text(st.sampled_from("ab \n\r\x00é缓🐝\u200d"), max_size=30)
WHO = {"agent": "claude"}


def write(home, text):
    with home.write() as replica:
        return NoteEditor(replica, "plan", None).write(home.author, text, None, WHO).text


def append(home, line):
    with home.write() as replica:
        return NoteEditor(replica, "plan", None).append(home.author, line, WHO).text


@given(st.lists(st.tuples(st.booleans(), TEXTS), max_size=8))
def test_a_write_gives_its_text_and_an_append_comes_last(steps):
    home, text = World("A1").homes[0], ""
    for is_append, new in steps:
        if is_append:
            added = append(home, f"{new}.")
            assert added.startswith(text) and added[len(text) :] in (f"\n{new}.", f"{new}.\n")
            text = added
        else:
            assert (text := write(home, new)) == new
    checks.check_views_match_rebuild(home)


@given(TEXTS, TEXTS, TEXTS, TEXTS)
def test_partitioned_edits_to_different_parts_both_survive(top, bottom, new_top, new_bottom):
    world, middle = World("A1", "B1"), "\n" + "-" * 80 + "\n"
    one, other = world.homes
    frame = "<{}>" + middle + "({})"
    write(one, frame.format(top.replace("\n", ""), bottom.replace("\n", "")))
    world.share()
    write(one, frame.format(new_top, bottom.replace("\n", "")))
    write(other, frame.format(top.replace("\n", ""), new_bottom))
    world.share()
    assert one.texts() == other.texts() == {frame.format(new_top, new_bottom)}


@given(st.randoms(use_true_random=False))
def test_a_damaged_update_leaves_the_note_writable(random):
    home, text = World("A1").homes[0], "start 🐝缓存"
    for _ in range(4):
        text = write(home, changed(text, random))
        with home.write() as replica:
            note = NoteEditor(replica, "plan", None)
            update = random.choice(note.steps()).edit.update
            # Under a client of its own, so that the damage is what decides.
            update = damaged(update[:2] + bytes([random.randrange(128, 256)]) + update[3:], random)
            edit = Edit(name="plan", parents=NoteView.of(note.view).detail.heads, update=update, **WHO)
            home.author.append(replica, note.subject, edit)
    assert write(home, "still 🐝 fine") == "still 🐝 fine"
    checks.check_views_match_rebuild(home)


def test_a_write_with_too_many_parts_becomes_several_edits(monkeypatch):
    monkeypatch.setattr(limits, "UPDATE_PARTS", 4)
    home = World("A1").homes[0]
    for number in range(20):
        text = append(home, f"line {number} 🐝")
    assert write(home, text.replace("line", "row")) == text.replace("line", "row")
    assert write(home, "x") == "x"


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 4), max_size=12))
def test_origins_that_contradict_each_other_harm_nothing(origins):
    home = World("A1").homes[0]
    written = [insertion(client, "abcd", None) for client in range(1, 5)]
    for client, (left, at, right, before) in enumerate(origins, 5):
        item = bytes([0xC4, left + client - 4, at, right + 1, before, 4]) + b"wxyz"
        written.append(bytes([1, 1, client, 0]) + item + bytes([1, right + 1, 1, before, 1]))
    for update in written:
        with home.write() as replica:
            note = NoteEditor(replica, "plan", None)
            parents = document_of(replica, note.subject).heads
            home.author.append(
                replica, note.subject, Edit(name="plan", parents=parents, update=update, **WHO)
            )
    assert write(home, "still fine") == "still fine"
    checks.check_views_match_rebuild(home)


def wild_update(random, client, sizes):
    """Insertions between any two characters, in order or not, and deletions anywhere."""
    items, own, builds_on_itself = [], 0, random.random() < 0.3
    for _ in range(random.randint(1, 6)):
        known, text = (
            [*sizes.items(), *[(client, own)] * (bool(own) and builds_on_itself)],
            random.randbytes(2).hex().encode(),
        )
        left, right = (bytes([who, random.randrange(size)]) for who, size in random.choices(known, k=2))
        after_own = bytes([client, own - 1]) if own and builds_on_itself else left
        places = [b"\x84" + left, b"\x44" + right, b"\xc4" + left + right, b"\x84" + after_own]
        items.append(random.choice(places) + b"\4" + text)
        own += 4
    cut = random.sample(sorted(sizes), random.randint(0, len(sizes)))
    ranges = [bytes([who, 2, random.randrange(2), 1, random.randrange(2, sizes[who]), 1]) for who in cut]
    sizes[client] = own
    return bytes([1, len(items), client, 0]) + b"".join(items) + bytes([len(cut)]) + b"".join(ranges)


@given(st.randoms(use_true_random=True), st.integers(1, 4))
def test_an_update_in_slices_does_what_it_does_whole(random, parts_at_once):
    """0.1.0 applies each update whole."""
    whole, sliced = (pycrdt.Doc().get(updates.ROOT, type=pycrdt.Text) for _ in range(2))
    runs, sizes = {}, {50: 4}
    later = [wild_update(random, client, sizes) for client in random.sample(range(1, 100, 2), 6)]
    for data in [insertion(50, "abcd", None), *later]:
        update = updates.read_update(data, runs)
        whole.doc.apply_update(data)
        with patch.object(updates, "_PARTS_AT_ONCE", parts_at_once):
            slices = list(updates.in_slices(data, update, runs))
        for part in slices:
            sliced.doc.apply_update(part)
        runs[update.client] = update.run
        assert str(sliced) == str(whole)


def test_a_wide_edit_is_applied_in_slices():
    home, text = World("A1").homes[0], "".join(f"step {number} is due\n" for number in range(64))
    write(home, text)
    with home.write() as replica:
        runs = dict(document_of(replica, NoteEditor(replica, "plan", None).subject).runs)
    assert write(home, text.replace("due", "done")) == text.replace("due", "done")
    data = read_edit(home.hive.id, home.head()).update
    assert len(list(updates.in_slices(data, updates.read_update(data, runs), runs))) == 8


def test_a_wide_edit_leaves_concurrent_ones_in_place():
    world, lines = (
        World("A1", "B1"),
        [f"- step {n}: run the script on web{n} and check the log\n" for n in range(900)],
    )
    one, other = world.homes
    write(one, "".join(lines))
    world.share()
    write(other, "".join(lines).replace("- step", "* step"))
    careful = write(one, "".join(lines[:100] + lines[101:]).replace("step 7:", "step 7: carefully"))
    world.share()
    # The other's new bullet for the deleted line is all that is left of it.
    assert {text.replace("**", "*") for text in one.texts() | other.texts()} == {
        careful.replace("- step", "* step")
    }


@given(*[st.lists(st.sampled_from(["a", "b", " ", "\n", "缓", "x1 ", "x2 "]), max_size=60).map("".join)] * 2)
def test_splices_give_the_new_text_however_it_is_cut(old, new):
    data = old.encode()
    with patch.object(diff, "_EXACT_PAIRS", 4):
        for start, end, text in reversed(diff.splices(old, new)):
            data = data[:start] + text.encode() + data[end:]
    assert data.decode() == new
