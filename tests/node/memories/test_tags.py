import pytest

from fuzz.home import claim
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.memories import verbs
from hivenode.crdt.views.authoring import Author
from hivenode.node.clock import now_ms
from hivenode.node.schema.tags import split_tags
from tests.harness import edit_store


@pytest.mark.parametrize(
    "typed",
    [
        "db, ci",
        "db,ci",
        " db ,, ci, ",
        "db; ci",
        "db\r\nci",
        "db，ci",
        "db、ci",
        "[db, ci]",
        '["db", "ci"]',
        "db,ci,db",
        "[db], [ci]",
        '"db, ci"',
    ],
)
def test_a_list_is_split_however_it_is_typed(typed):
    assert split_tags([typed]) == ["db", "ci"]


@pytest.mark.parametrize(
    "tag", ["code review", "C#", "F# tips", "issue #12", "team/web", "don't", "import:a, b.md"]
)
def test_one_tag_stays_one(tag):
    assert split_tags([tag]) == [tag]


def test_lists_are_split_in_writes_searches_and_bulk_retractions(shared):
    written = shared.cli("remember", "listed", "--channel", "sense", "--tag", "db, ci", "--tag", "#ops #web")
    assert written["tags"] == ["#ops", "#web", "ci", "db"]
    shared.remember("only one", tags=["db"])
    for wanted in ("ci", "CI,db", "ops", "#web #db"):
        assert [memory["text"] for memory in shared.cli("search", "--tag", wanted)["results"]] == ["listed"]
    assert shared.cli("retract", "--tag", "db; ci", "--yes")["retracted"] == 1
    too_many = ",".join(f"{n}" for n in range(65))
    assert shared.refused("remember", "crowded", "--tag", too_many)["code"] == "too_large"


def test_a_list_that_was_stored_as_one_tag_is_found_whole_and_by_its_parts(desk):
    author = Author(Signer(desk.home.identity().seed), now_ms, bytes)
    edit_store(desk, lambda replica: verbs.remember(replica, author, claim("old", tags=("db, ci",))))
    desk.start()
    assert [desk.found(tag=tag) for tag in ("db, ci", "db", "ci", "web")] == [["old"], ["old"], ["old"], []]
    assert desk.post("search")["results"][0]["tags"] == ["db, ci"]
