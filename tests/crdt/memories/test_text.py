import pytest

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memories.text import normalise, subject_of
from hivenode.crdt.views.naming import memory_id
from tests.crdt import cases

TABLE = cases.load("text")
HIVE = bytes(range(32))


@pytest.mark.parametrize(("one", "other"), TABLE["same"])
def test_two_spellings_are_one_memory(a1, b1, one, other):
    assert normalise(one) == normalise(other)
    memory = a1.remember(one).id
    assert b1.remember(other).id == memory
    a1.take_from(b1)
    assert a1.view(memory).state == "corroborated"


@pytest.mark.parametrize(("one", "other"), TABLE["different"])
def test_two_texts_are_two_memories(a1, one, other):
    assert a1.remember(one).subject != a1.remember(other).subject


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        ('("Well-Known"), Really?', '("well-known"), really?'),
        ("Wait...", "wait..."),
        ("Stop!!", "stop!"),
        ("Run it in .", "run it in ."),
        ("One. Two.", "one. two"),
        ("A--B UTF8 -R", "A--B UTF8 -R"),
        ("Cafe\u200b\u0301", "caf\u00e9"),
    ],
)
def test_the_normal_form(text, normal):
    assert normalise(text) == normal


@pytest.mark.parametrize("text", ["", " \t\n", "\u200b \ufeff"])
def test_a_text_with_nothing_to_see_is_refused(a1, text):
    with pytest.raises(HivenodeError, match="empty"):
        a1.remember(text)


def test_subjects_and_memory_ids_never_change():
    subject = subject_of(HIVE, "The cache is Redis.")
    assert subject.hex() == "0985a0c51eafc623e1390aaf005b7d8c"
    assert memory_id(subject, "fact", None).hex() == "bd20e7d352bfd14498e6e43e4006ec22"
    assert memory_id(subject, "decision", "app").hex() == "b15ea70e0606170d1cd8cbee9e5908d3"
    assert memory_id(subject, "idea", None, b"e" * 32).hex() == "b5297d492864063a44d4a475438e03a4"


def test_a_subject_is_keyed_by_its_hive():
    assert subject_of(HIVE, "Use tabs") != subject_of(bytes(32), "Use tabs")


def test_kind_and_project_tell_memories_under_one_subject_apart(a1):
    views = [a1.remember("Use tabs", **fields) for fields in ({}, {"kind": "preference"}, {"project": "app"})]
    assert len({view.id for view in views}) == 3
    assert len({view.subject for view in views}) == 1
