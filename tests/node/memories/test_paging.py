"""Pages of a search, and of a memory's history."""

import pytest

from tests.harness import Refusal
from tests.node.hives.people import create_hive


def pages(device, limit, **fields):
    """The texts of every page, and the last reply."""
    texts = []
    while True:
        page = device.post("search", offset=len(texts), limit=limit, **fields)
        texts += [memory["text"] for memory in page["results"]]
        if not (page["omitted"] and page["results"]):
            return texts, page


def test_pages_reach_every_memory_once_in_one_hive_and_in_two(desk):
    own = [f"crate {n} has a {'red lid' if n % 9 == 0 else 'lid that is red'}" for n in range(1_100)]
    desk.remember_all(own)
    # The judge suspects some of these of conflicts, which moves them. It must not do so between two pages.
    desk.post("sync")
    first = desk.post("search", offset=0)
    assert (first["total"], first["omitted"]) == (None, 1_090)
    texts, last = pages(desk, 300)
    assert (sorted(texts), last["total"]) == (sorted(own), 1_100)
    phrase = desk.post("search", query='"red lid"', offset=0)
    assert (phrase["total"], phrase["omitted"]) == (123, 113)
    assert "At most" in desk.run("search", '"red lid"').stdout
    assert (
        "103 more left out; go on with --offset 20"
        in desk.run("search", '"red lid"', "--offset", "10").stdout
    )

    create_hive(desk, "team", "shop")
    theirs = [f"pallet {n} has a red lid" for n in range(30)]
    desk.remember_all(theirs, project="shop")
    desk.post("sync")
    for sort in ("relevance", "confidence", "recency", "importance", "utility"):
        texts, last = pages(desk, 40, query='"red lid"', sort=sort)
        assert len(texts) == len(set(texts)) == last["total"] == 153
    assert set(desk.found(offset=0, limit=30)) == set(desk.found(hive="team", limit=99)) == set(theirs)
    assert desk.post("search", offset=5_000)["results"] == []
    with pytest.raises(Refusal, match="choose from first, team"):
        desk.post("search", hive="other")


def test_passages_have_pages_of_their_own(desk, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for number in range(12):
        (folder / f"{number}.md").write_text(f"Restart worker {number} after a rollback.")
    desk.post("source_add", path=str(folder))
    texts, last = pages(desk, 5, query="rollback", scope="sources")
    assert len(set(texts)) == len(texts) == last["total"] == 12
    with pytest.raises(Refusal, match="choose one scope"):
        desk.post("search", query="rollback", scope="all", offset=0)


def test_a_history_can_be_paged_or_sampled(shared):
    memory = shared.remember("the history of this memory is long")
    for number in range(8):
        verb = "retract" if number % 3 == 1 else "support"
        shared.post(verb, id=memory["id"], agent=f"agent {number}", channel="sense")
    whole = shared.post("history", id=memory["id"])["events"]
    page = shared.post("history", id=memory["id"], offset=2, limit=3)
    assert (page["events"], page["omitted"]) == (whole[4:7], 4)
    sample = shared.post("history", id=memory["id"], limit=3, spread=True)
    assert (sample["events"], sample["omitted"]) == (whole[::4], 6)
