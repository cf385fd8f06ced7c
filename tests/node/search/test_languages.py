"""Other languages than English, mixed in one project. The cases are model-written and model-labelled."""

import json
from pathlib import Path

import pytest

from tests.harness import eventually

CASES = json.loads((Path(__file__).parents[2] / "cases/languages/tuning.json").read_text())
ENGLISH = ["The worker may die under load", "The portal has no dark mode"]


@pytest.fixture(scope="module")
def node(shared):
    shared.remember_all([*ENGLISH, *(text for case in CASES.values() for text in case["memories"])])
    return shared


@pytest.mark.parametrize("code", CASES)
def test_seven_of_ten_inflected_queries_succeed(node, code):
    memories, queries = CASES[code]["memories"], CASES[code]["queries"]
    missed = [query for query, at in queries.items() if memories[at] not in node.found(query, limit=3)]
    assert len(missed) <= 3, missed


@pytest.mark.parametrize("code", ["de", "fr", "ru", "ja", "es", "it", "nl", "fi", "tr", "el", "ar", "hi"])
def test_function_words_find_nothing(node, code):
    assert [node.found(query) for query in CASES[code]["unrelated"]] == [[], []]


@pytest.mark.parametrize(
    ("query", "start"),
    [
        ("authentification", "L'authentification"),
        ("istanbul", "Yeni sürümü"),
        ("SCHLUESSEL", "Der Schlüssel"),
    ],
)
def test_elision_case_and_accents(node, query, start):
    assert node.found(query)[0].startswith(start)


def test_a_word_that_changes_inside_or_at_its_start(node):
    texts = {"عقود": "ينتهي العقد في ديسمبر", "diterjemahkan": "Kami menerjemahkan tombol di beranda"}
    node.remember_all(texts.values(), project="inside")
    assert {query: node.found(query, project="inside")[0] for query in texts} == texts


def test_a_lone_word_does_not_match_another_by_its_first_letters(node):
    texts = ["Las contraseñas del servidor caducan", "Ключи лежат в сейфе", "Le chiavi sono nella cassaforte"]
    node.remember_all(texts, project="lone")
    found = {text for word in ("serpiente", "сейчас", "chimney") for text in node.found(word, project="lone")}
    assert found.isdisjoint(texts)


def test_an_english_word_is_not_another_languages_article(node):
    assert node.found("why does the worker die?") == ENGLISH[:1]


def test_a_word_that_several_languages_match_counts_once(node):
    (found, *_) = node.post("search", query="Datenbanken", explain=True)["results"]
    assert found["score"]["relevance"] < 1.1


def test_an_english_model_brings_no_foreign_text_by_its_looks(new_device, model_folder, monkeypatch):
    monkeypatch.setenv("HIVENODE_MODEL", str(model_folder))
    desk = new_device("desk")
    desk.cli("init", "--name", "desk")
    desk.start().remember_all(text for code in ("de", "ru", "ja") for text in CASES[code]["memories"])
    eventually(lambda: desk.status()["semantic"]["state"] == "ready", 120)
    unrelated = [query for code in ("de", "ru", "ja") for query in CASES[code]["unrelated"]]
    desk.remember("Pesanan dibatalkan jika stoknya habis")
    desk.post("sync")
    assert not any(
        map(desk.found, [*unrelated, "Wetter", "погода", "Voiko junassa matkustaa koiran kanssa?"])
    )
    assert desk.found("Datenbank") == CASES["de"]["memories"][:1]
