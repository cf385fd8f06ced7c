"""Restatements and contradictions on real nodes, judged by words. `test_semantic.py` adds the model."""

import pytest

from hivenode.node.review.self_corrections import says_it_corrects
from tests.harness import Refusal, days_ago, eventually

PORT = "The staging database listens on port 5433"
RESTATED = "staging database listens on port 5433."
REORDERED = "On staging, the database listens on port 5433"
MOVED = "The staging database listens on port 6543"
LOOSELY = "Connect to staging's Postgres through 5433"


def sync(*devices):
    for device in (*devices, devices[0]):
        device.sync()


@pytest.fixture
def old(here, there):
    memory = here.remember(PORT, agent="claude")
    sync(there)
    return memory


def test_a_restatement_corroborates_and_reads_as_one_result(here, there, old):
    new = there.remember(REORDERED, agent="codex")
    [named] = new["similar"]
    assert (named["id"], named["judged"]) == (old["id"], "same")
    assert named["author"] == {"agent": "claude", "device_name": "shared"} and named["age_days"] < 1
    assert named["command"] == f"hivenode relate {new['id'][:10]} {old['id'][:10]} distinct"
    sync(there, here)
    shown = here.show(old)
    assert (shown["state"], shown["confidence"]) == ("corroborated", 0.675)
    assert [(v["agent"], v["restatement"]) for v in shown["evidence"] if v["restatement"]] == [
        ("codex", new["id"])
    ]
    assert here.links(old) == [(new["id"], "same", False)] and here.links(new) == [(old["id"], "same", False)]
    assert REORDERED in here.device.run("show", old["id"]).stdout
    assert here.found("staging port") == [PORT]
    assert here.ask("context", query="staging port")["ids"] == [old["id"]]


def test_a_voice_gains_nothing_by_rewording_itself(here):
    old = here.remember(PORT)
    here.remember(RESTATED), here.remember(REORDERED)
    assert here.show(old)["confidence"] == 0.45 and len(here.found("staging")) == 1


def test_the_wording_that_fits_the_query_is_shown(here):
    here.relate(here.remember(LOOSELY), here.remember(PORT), "same")
    assert here.found("connect postgres staging") == [LOOSELY]
    assert here.found("staging database port") == [PORT]


@pytest.mark.parametrize("text", [REORDERED, PORT])
@pytest.mark.parametrize("operation", ["search", "context"])
def test_an_echo_adds_nothing(here, there, old, text, operation):
    there.ask(operation, query="staging port", session=here.project)
    echo = there.remember(text, session=here.project)
    assert any("had been shown" in remark for remark in echo["remarks"])
    if text != PORT:
        there.relate(echo, old, "same")
    assert there.show(old)["confidence"] == 0.45
    there.remember(text, agent="another", session=f"not {here.project}")
    assert there.show(old)["confidence"] == 0.675


def test_being_named_in_the_reply_does_not_make_the_write_an_echo(there, old):
    new = there.remember(LOOSELY, session="a writer")
    assert there.show(old)["state"] == "asserted"
    there.relate(new, old, "same", session="a writer")
    assert there.show(old)["state"] == "corroborated" and there.links(old) == [(new["id"], "same", True)]


def test_an_import_is_linked_and_adds_nothing(there, old, tmp_path):
    (tmp_path / "notes.md").write_text(f"- {REORDERED}\n")
    there.device.cli("import", str(tmp_path / "notes.md"), "--project", there.project, "--channel", "told")
    sync(there)
    assert [link[1] for link in there.links(old)] == ["same"] and there.show(old)["confidence"] == 0.45


def test_a_match_is_undone_from_either_device(here, there, old):
    new = there.remember(REORDERED)
    sync(there, here)
    assert here.show(old)["state"] == "corroborated"
    here.relate(new, old, "distinct")
    sync(here, there)
    eventually(lambda: here.show(old)["state"] == "asserted")
    assert here.links(old) == [] and len(here.found("staging port")) == 2
    there.relate(new, old, "same")
    assert there.show(old)["state"] == "corroborated"
    there.relate(new, old, "distinct")
    assert there.show(old)["state"] == "asserted"


def test_bulk_writes_are_judged_in_the_background(there, old):
    there.device.remember_all([REORDERED, "The kettle is in the kitchen"], project=there.project)
    eventually(lambda: there.show(old)["state"] == "corroborated")


@pytest.mark.parametrize("how", ["replaces", "relate", "retract"])
def test_a_correction_reaches_every_wording(here, how):
    wordings = [here.remember(PORT), here.remember(REORDERED, agent="codex")]
    if how == "retract":
        here.device.post("retract", id=wordings[1]["id"], channel="sense")
    elif how == "relate":
        here.relate(here.remember(MOVED), wordings[1], "replaces")
    else:
        here.remember(MOVED, replaces=wordings[1]["id"])
    assert here.found("staging database 5433") == ([] if how == "retract" else [MOVED])


def test_the_wrong_value_said_again_stands_beside_its_correction(here):
    right = here.remember(MOVED, replaces=here.remember(PORT)["id"])
    again = here.remember(REORDERED, agent="codex")
    assert (right["id"], "conflicts", False) in here.links(again)
    assert set(here.found("5433")) == {REORDERED, MOVED}


def test_a_suspected_conflict_is_shown_together_and_changes_nothing(here, there, old):
    new = there.remember(MOVED)
    assert new["similar"][0]["command"].endswith(" replaces")
    sync(there, here)
    assert here.links(old) == [(new["id"], "conflicts", False)]
    assert (here.show(old)["state"], here.show(old)["confidence"]) == ("asserted", 0.45)
    assert here.found("5433") == [MOVED, PORT]
    lines = [line for line in here.ask("context")["text"].splitlines() if line.startswith("- [")]
    for line, (one, other) in zip(lines, [(new, old), (old, new)], strict=True):
        assert one["text"] in line and f"may conflict with {other['id'][:10]}" in line
    assert here.problems() == [("suspected_conflict", [new["id"], old["id"]])]
    here.relate(new, old, "distinct")
    assert here.problems() == here.links(old) == [] and here.found("5433") == [PORT]


def test_other_projects_and_other_slots_are_neither_matched_nor_opposed(here):
    old = here.remember(PORT, key="eu/port")
    for text in (MOVED, REORDERED):
        assert here.device.remember(text, project="elsewhere")["id"] not in str(here.links(old))
    here.remember(MOVED, key="us/port")
    assert here.links(old) == []


@pytest.mark.parametrize(
    ("relation", "shown"), [("supports", "supports"), ("extends", "extends"), ("contradicts", "conflicts")]
)
def test_a_link_shows_on_both_ends_and_has_no_weight(here, relation, shown):
    old, new = here.remember(PORT), here.remember("The firewall log has only one open socket", agent="codex")
    assert here.device.cli("relate", new["id"][:8], old["id"][:8], relation)["id"] == new["id"]
    assert here.links(old) == [(new["id"], shown, True)] and here.links(new) == [(old["id"], shown, True)]
    assert here.show(old)["confidence"] == 0.45


def test_relate_refuses_what_makes_no_sense(here):
    old = here.remember(PORT)
    correction, task = here.remember(MOVED, replaces=old["id"]), here.ask("task_add", text="move the port")
    for new, other, cause in ((old, old, "one memory"), (correction, old, "correct"), (task, old, "a task")):
        with pytest.raises(Refusal, match=cause):
            here.relate(new, other, "same")


def test_forget_offers_the_other_wordings(here):
    old, _ = (
        here.remember("The vault code word is heron"),
        here.remember("vault code word is heron", agent="b"),
    )
    assert "--with-restatements" in here.device.run("owner", "forget", old["id"]).stdout
    [left] = here.ask("search", query="heron")["results"]
    assert left["related"] == []
    here.remember("The build cache lives in the tools bucket")
    new = here.remember("build cache lives in the tools bucket", agent="b")
    here.device.cli("owner", "erase", new["id"], "--with-restatements", "--yes")
    assert here.found("tools bucket") == []


def test_audit_fix_settles_each_finding_with_one_key(here):
    old, new = here.remember(PORT), here.remember(MOVED)
    here.remember("The linter allows lines of 100 characters")
    here.remember("The linter allows lines of 88 characters")
    assert len(here.problems()) == 2
    with here.device.at_terminal("audit", "--fix", "--project", here.project) as terminal:
        terminal.press("[1 of 2]", "x1")
        terminal.press("[2 of 2]", "1")
        assert terminal.finish() == 0 and "Settled 2 of 2" in terminal.screen
    assert here.show(old)["replaced_by"] == [new["id"]] and here.problems() == []
    assert "terminal" in here.device.run("audit", "--fix").stderr


def test_audit_lists_a_correction_that_links_nothing(here):
    old = here.remember("Release tarballs are signed with the team's GPG key")
    new = here.remember("Correction: release tarballs get their signature from cosign")
    assert ("unlinked_correction", [new["id"], old["id"]]) in here.problems()
    here.relate(new, old, "replaces")
    assert here.problems() == []


@pytest.mark.parametrize(
    ("text", "corrects"),
    [
        ("UPDATE (2026-03-01): the queue is Redis", True),
        ("Actually the cron runs at 3am", True),
        ("I was wrong about the cache: it is per process", True),
        ("The earlier note on retries is outdated", True),
        ("The limit is now 50, not 20", True),
        ("Error correction is enabled on the NAND driver", False),
        ("Update the lock file with make lock", False),
        ("The previous release is kept for a week", False),
    ],
)
def test_which_texts_say_that_they_correct(text, corrects):
    assert says_it_corrects(text) == corrects


def test_volatile_facts_and_decisions_age(desk):
    days_ago(desk, 200)
    decision = desk.post("decide", text="Deploy on Mondays", why="people are in")
    days_ago(desk, 2)
    down = desk.remember("The queue is down")
    desk.stop()
    findings = desk.start().post("audit")["findings"]
    assert [(each["problem"], each["memories"][0]["id"]) for each in findings] == [
        ("volatile", down["id"]),
        ("aged_decision", decision["id"]),
    ]
    assert decision["id"] not in desk.post("context")["ids"]
    assert decision["id"] in desk.post("context", query="when do we deploy?")["ids"]
    desk.post("support", id=decision["id"])
    assert decision["id"] in desk.post("context")["ids"]


@pytest.mark.parametrize("relation", ["same", "replaces"])
def test_a_callers_channel_is_never_signed_for_another_agent(here, relation):
    old, guess = here.remember(PORT), here.remember(LOOSELY, channel="introspect", agent="guesser")
    here.relate(guess, old, relation, channel="sense", agent="checker")
    voices = [voice for memory in (old, guess) for voice in here.show(memory)["evidence"] if voice["weight"]]
    assert {voice["agent"] for voice in voices} - {"cli"} == {"checker"}


def test_a_projects_exception_is_not_advised_to_end_a_global_memory(here):
    everywhere = here.device.remember("Makefile recipes are indented by 4 columns")
    new = here.remember("Makefile recipes are indented by 2 columns")
    assert new["similar"][0]["command"].endswith(" distinct")
    assert here.ask("audit")["findings"][0]["command"].endswith(" distinct")
    assert "of every project" in here.relate(new, everywhere, "replaces")["remarks"][0]


def test_a_correction_spares_a_pinned_wording_and_distinct_says_how_to_restore_the_others(here):
    pinned, second = here.remember(PORT), here.remember(REORDERED)
    here.device.cli("owner", "pin", pinned["id"])
    new = here.remember(MOVED, replaces=second["id"])
    assert here.show(pinned)["state"] == "asserted"
    assert "`support` it" in here.relate(new, second, "distinct")["remarks"][0]
    assert here.device.post("support", id=second["id"], channel="told")["state"] == "asserted"


def test_distinct_releases_a_reversal_on_its_writers_device(here, there):
    old = here.ask("decide", text="Use Redis for the job queue", why="it is there")
    sync(there)
    held = there.ask("decide", text="Do not use Redis for the job queue", why="it loses jobs")
    assert held["state"] == "held" and "only that one" in held["remarks"][0]
    sync(there, here)
    assert "stays held" in here.relate(held, old, "distinct")["remarks"][0]
    assert there.relate(held, old, "distinct")["state"] == "active"
