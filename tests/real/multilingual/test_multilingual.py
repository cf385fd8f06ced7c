"""The multilingual model that the manual names, on a real node. It downloads 480 MB."""

import os
import shutil
from pathlib import Path
from unittest import mock

import pytest
from huggingface_hub import hf_hub_download

from tests.conftest import CERTIFICATES
from tests.harness import eventually
from tests.real.multilingual.bert import convert

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Each memory, with a question about it in another language.
QUESTIONS = {
    "Die Rechnungen werden am ersten Tag des Monats verschickt": "when do we send out invoices?",
    "Резервные копии базы данных хранятся тридцать дней": "how long are database backups kept?",
    "On change les mots de passe tous les trois mois": "¿cada cuánto hay que cambiar las contraseñas?",
    "图片上传后会自动压缩": "are uploaded pictures compressed?",
    "The office printer only works over the guest network": "Warum funktioniert der Drucker im Büro nicht?",
}


@pytest.fixture(scope="module")
def node(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("multilingual")
    with mock.patch.dict(os.environ, SSL_CERT_FILE=CERTIFICATES):
        weights, settings, tokenizer = (
            Path(hf_hub_download(MODEL, name, cache_dir=folder / "cache"))
            for name in ("model.safetensors", "config.json", "tokenizer.json")
        )
    convert(weights, settings, folder / "model.onnx")
    shutil.copy(tokenizer, folder)
    shared.remember_all(QUESTIONS)
    shared.stop()
    shared.cli("start", env={"HIVENODE_MODEL": str(folder)})
    eventually(lambda: shared.status()["semantic"]["state"] == "ready", 120)
    shared.post("sync")
    yield shared
    shutil.rmtree(folder)


def test_a_question_finds_a_memory_in_another_language(node):
    assert {memory: node.found(question, limit=1) for memory, question in QUESTIONS.items()} == {
        memory: [memory] for memory in QUESTIONS
    }


def test_unrelated_questions_find_nothing(node):
    questions = ["Quelle est la capitale de l'Australie ?", "как приготовить борщ?", "who won the world cup?"]
    assert list(map(node.found, questions)) == [[], [], []]


def test_the_gate_speaks_across_languages_and_is_otherwise_silent(node):
    def told(prompt):
        return node.post("context", query=prompt, unasked=True)["text"]

    assert "Резервные копии" in told("how long are database backups kept?")
    assert told("Wie backe ich einen Apfelkuchen?") == told("vale, gracias") == ""
