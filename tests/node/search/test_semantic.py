"""Search by meaning, with the real model. It is skipped where the model cannot be had."""

import shutil

import numpy as np
import pytest

from hivenode.crdt.log.storage import Table
from hivenode.node.access.judgements import save_position
from hivenode.node.relations.judging.judge import Judge
from hivenode.node.search.semantic import model
from hivenode.node.search.semantic.vectors import SKETCHED_FROM
from tests.harness import edit_store, eventually


def restart(device, name, **env):
    device.stop()
    device.cli("sync", env={"HIVENODE_MODEL": str(name), **env})
    return device.status()["semantic"]


def vectors(device):
    return edit_store(device, lambda replica: dict(replica.storage.scan(Table.VECTORS)))


def test_finds_by_meaning_and_nothing_when_nothing_is_related(desk, model_folder):
    desk.remember_all(["the office dog is called Biscuit", "invoices go out on the first of the month"])
    assert desk.found("pet's name") == []
    assert restart(desk, model.DEFAULT, HF_HUB_CACHE=str(model_folder / "cache"))["state"] == "ready"
    [found] = desk.post("search", query="pet's name", explain=True)["results"]
    assert (found["text"], found["score"]["terms"]) == ("the office dog is called Biscuit", [])
    assert (
        desk.found("quantum chromodynamics")
        == desk.found("pet's name -biscuit")
        == desk.found("pet's name", tag="none")
        == []
    )
    desk.remember("the car needs new tyres", project="theirs")
    eventually(lambda: desk.found("vehicle maintenance"))
    assert desk.found("vehicle maintenance", project="mine") == []


def test_vectors_belong_to_their_model_and_go_with_their_text(desk, model_folder, tmp_path):
    to_erase, _ = (desk.remember(text) for text in ("the office dog is called Biscuit", "the lift is slow"))
    restart(desk, model_folder)
    first = vectors(desk)
    other = shutil.copytree(model_folder, tmp_path / "other", ignore=shutil.ignore_patterns("cache"))
    with (other / "tokenizer.json").open("a") as tokenizer:
        tokenizer.write("\n")
    restart(desk, other)
    second = vectors(desk)
    assert len(first) == 2 and all(first[key][:8] != second[key][:8] for key in first)

    # With no model loaded, as on a node that has since declined it.
    desk.cli("owner", "erase", to_erase["id"], "--yes")
    vector = second[bytes.fromhex(to_erase["id"])][8:]
    assert not any(vector in data for _, data in desk.files())


def test_large_hive_finds_by_meaning_after_a_kill_and_forgets(desk, model_folder):
    desk.remember_all(f"filler {number}" for number in range(SKETCHED_FROM))
    loaded, chance = model.Model(str(model_folder)), np.random.default_rng(1)

    def give_vectors(replica):
        for view in list(replica.views.all()):
            replica.storage.put(Table.VECTORS, view.id, loaded.id + chance.bytes(384))
        # The node need not look for restatements among them.
        save_position(replica, Judge(loaded).version, replica.views.totals().last_change)

    edit_store(desk, give_vectors)
    desk.cli("start", env={"HIVENODE_MODEL": str(model_folder)})
    dog = desk.remember("the office dog is called Biscuit")
    desk.remember("our cat answers to Marmalade", project="theirs")
    desk.kill()
    desk.cli("start", env={"HIVENODE_MODEL": str(model_folder)})
    eventually(lambda: desk.status()["semantic"]["state"] == "ready")
    assert len(desk.found("pet's name")) == 2
    assert desk.found("pet's name", project="mine") == [dog["text"]]
    desk.cli("owner", "forget", dog["id"])
    assert desk.found("pet's name") == ["our cat answers to Marmalade"]


def test_without_a_model_search_is_by_words_and_status_says_why(desk, tmp_path):
    pytest.importorskip("onnxruntime")
    desk.remember("the lift is slow")
    assert desk.status()["semantic"]["reason"] == "HIVENODE_MODEL is off"
    assert "could not be fetched" in restart(desk, model.DEFAULT, HF_HUB_OFFLINE="1")["reason"]
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("rubbish")
    assert "not a sentence-embedding model" in restart(desk, tmp_path)["reason"]
    assert desk.found("lift") == ["the lift is slow"]
    assert "by words alone" in desk.run("status").stdout
