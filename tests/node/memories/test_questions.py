"""What a question says about time and kinds, and the kinds that are stored as tagged facts."""

from datetime import date, datetime, timedelta

import pytest

from hivenode.node.text.periods import read_period
from tests.harness import days_ago

NOW = datetime(2026, 3, 18, 15, 30)
OLD, NEW = "staging runs in Frankfurt", "staging runs in Dublin"
LAST_MONTH = date.today().replace(day=1) - timedelta(days=14)


@pytest.mark.parametrize(
    ("written", "first", "last"),
    [
        ("last month", "2026-02-01", "2026-02-28"),
        ("Last  Week", "2026-03-09", "2026-03-15"),
        ("last wednesday", "2026-03-11", "2026-03-11"),
        ("two days ago", "2026-03-16", "2026-03-16"),
        ("the past 3 days", "2026-03-15", "2026-03-18"),
        ("December", "2025-12-01", "2025-12-31"),
        ("the 3rd of Feb. 2024", "2024-02-03", "2024-02-03"),
        ("March 1, 2026", "2026-03-01", "2026-03-01"),
        ("2026/3/1", "2026-03-01", "2026-03-01"),
        ("01.03.2026", "2026-03-01", "2026-03-01"),
        ("3/14/2026", "2026-03-14", "2026-03-14"),
        ("2025-11", "2025-11-01", "2025-11-30"),
    ],
)
def test_periods(written, first, last):
    start_ms, end_ms = read_period(written, int(NOW.timestamp() * 1_000))
    assert [str(date.fromtimestamp(each / 1_000)) for each in (start_ms, end_ms - 1)] == [first, last]


@pytest.fixture(scope="module")
def node(shared):
    days_ago(shared, 200)
    shared.post("decide", text="invoices are numbered per tenant", why="auditors ask for it")
    days_ago(shared, (date.today() - LAST_MONTH).days)
    old = shared.remember(OLD)
    shared.post("decide", text="invoices are rendered by Typst", why="it is fast")
    shared.stop()
    shared.start().remember(NEW, replaces=old["id"])
    shared.post("decide", text="invoices are sent as PDF", why="customers print them")
    shared.remember("jq is used to filter the audit trail")
    return shared


@pytest.mark.parametrize(
    "question",
    [
        "where did staging previously run?",
        "where did staging use to run",
        "staging used to be where?",
        "where was staging last month?",
        f"where does staging run as of {LAST_MONTH + timedelta(days=1)}?",
        f"As of {LAST_MONTH + timedelta(days=1):%B %-d, %Y}, where did staging run?",
    ],
)
def test_a_question_about_the_past_finds_the_old_value_and_says_how_it_was_read(node, question):
    reply = node.post("search", query=question)
    assert reply["results"][0]["text"] == OLD
    assert reply["read_as"] and reply["remarks"][0].startswith("Read ")


def test_other_questions_are_about_the_present(node):
    assert node.found("where does staging run?") == [NEW]
    for question in ("what is used to filter the audit trail?", 'staging "last month"', "staging in may"):
        assert not (node.post("search", query=question).get("read_as") or {}).get("past")
    assert "Read " in node.run("search", "where was staging previously?").stdout


def test_a_date_that_cannot_be_used_is_named(node):
    for written, cause in (("03/04/2026", "either way round"), ("2001-01-01", "nothing had been saved")):
        reply = node.post("search", query=f"where does staging run as of {written}")
        assert reply["results"][0]["text"] == NEW and cause in reply["remarks"][0]


def test_a_question_may_have_only_a_kind_and_a_time(node):
    assert node.found("what did we decide last month?") == ["invoices are rendered by Typst"]


def test_naming_a_kind_lifts_it(node):
    kinds = ("fact", "dead_end", "instruction", "artifact")
    texts = (
        "the warehouse sync is nightly",
        "threads made the warehouse sync deadlock",
        "pause billing before a warehouse sync",
        "a diagram of the warehouse sync is in the wiki",
    )
    for text, kind in zip(texts, kinds, strict=True):
        node.remember(text, kind=kind, project="kinds")
    for kind, words in zip(
        kinds[1:], ("any dead ends with", "instructions for", "which artefact has"), strict=True
    ):
        first, *others = node.post("search", query=f"{words} the warehouse sync?", project="kinds")["results"]
        assert (first["kind"], first["tags"], len(others)) == (kind, [], 3)
    assert [len(node.found("warehouse", kind=kind, project="kinds")) for kind in kinds] == [1, 1, 1, 1]


def test_a_correction_keeps_the_kind(node):
    old = node.cli("remember", "Restart nginx after a renewal", "--kind", "instruction", "--channel", "told")
    new = node.cli("remember", "Reload nginx after a renewal", "--replaces", old["id"], "--channel", "told")
    assert node.post("show", id=new["id"])["kind"] == "instruction"


@pytest.mark.parametrize(
    "phrase",
    ["from 0001-01-01T00:00:00Z", "on 9999-12-31T23:59:59.999Z", "in 2099", "before 1900-01-01", "on 2026"],
)
def test_a_date_that_no_memory_can_have_is_plain_words(node, phrase):
    assert "read_as" not in {
        name for name, value in node.post("search", query=f"staging {phrase}").items() if value
    }


def test_a_time_by_itself_is_a_word_and_an_empty_period_finds_nothing(node):
    node.remember("the Today tab is partitioned by month", project="words")
    assert node.found("today", project="words") == ["the Today tab is partitioned by month"]
    assert node.found("what did we decide two years ago?", project="words") == []


def test_an_instruction_stays_one_when_it_is_repeated_or_its_slot_changes(node):
    node.remember("Squash fixup commits", kind="instruction", key="merging")
    assert node.remember("Squash fixup commits")["kind"] == "instruction"
    assert node.remember("Rebase before merging", key="merging")["kind"] == "instruction"
    assert node.remember("Rebase before merging", kind="fact")["kind"] == "fact"


def test_an_instruction_with_no_room_for_its_last_tag_says_so(node):
    written = node.remember("Sign every release", kind="instruction", tags=[f"t{n:02}" for n in range(64)])
    assert "at most 63 tags" in " ".join(written["remarks"])
    assert "t62" in node.post("show", id=written["id"])["tags"]
