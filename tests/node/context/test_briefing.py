"""The block with which a session starts."""

import re

from tests.harness import days_ago, git, synced

RECIPES = [
    "Build the firmware with `west build -b nrf52840dk`",
    "Tests run through `just check`, which needs Docker for the broker",
    "To deploy, tag the commit and push the tag; the pipeline does the rest",
]


def details(count):
    return [f"Test if row {n} of the importer starts with a header" for n in range(count)]


def opening(device, session="new", event="session-start", **fields):
    return device.post("hook", event=event, session=session, project="shop", **fields)["text"]


def test_old_essentials_outlast_hundreds_of_newer_details_and_preferences(desk):
    days_ago(desk, 200)
    desk.remember_all(RECIPES, project="shop")
    desk.stop()
    desk.start().remember("the build failed yesterday because `make test` ran out of disk", project="shop")
    desk.remember_all(details(400), project="shop")
    desk.remember_all((f"I like colour {n} in diagram {n}" for n in range(150)), kind="preference")
    desk.cli("owner", "pin", desk.remember("never force-push", project="shop")["id"])
    desk.post("task_add", text="rotate the signing key", project="shop")
    desk.post("handoff", text="half way through the invoice export", project="shop")

    text = opening(desk)

    assert len(text) <= 4_000
    wanted = ["invoice export", "never force-push", "I like colour", "Build the", "Tests run", "To deploy"]
    assert [each for each in [*wanted, "rotate the signing key"] if each not in text] == []
    assert text.index("invoice export") < text.index("never force-push") < text.index("Build the firmware")
    assert '6 months ago] "Build the' in text and "Snapshot: 405 facts" in text


def test_what_is_used_important_or_corroborated_comes_before_what_is_new(desk, laptop):
    texts = ["the ledger rounds half to even", "refunds need two approvers", "VAT is stored in basis points"]
    used, _, _ = (desk.remember(text, project="shop") for text in texts)
    desk.post("support", id=desk.remember(texts[1], project="shop", importance=1.0)["id"], channel="sense")
    synced(desk, laptop)
    laptop.remember(texts[2], project="shop")
    desk.post("used", ids=[used["id"]], session="earlier")
    desk.remember_all(details(100), project="shop")
    synced(desk, laptop)
    assert sorted(re.findall(r'\] "(.*)"', opening(desk))) == sorted(texts)


def test_one_line_counts_what_waits(desk, new_device):
    assert "Waiting" not in opening(desk, "empty")
    desk.post("decide", text="use the new one", project="shop")
    desk.post("idea", text="maybe the cache is cold on Mondays", project="shop")
    desk.post("idea", text="an idea about something else", project="elsewhere")
    desk.remember("the line length is 100", project="shop")
    desk.remember("the line length is 88", project="shop", agent="other")
    new_device("stranger").cli("join", desk.post("invite")["code"], "--name", "stranger")
    desk.post("sync")
    assert "\nWaiting: 1 for review, 1 conflict, 1 open idea, 1 request to join.\n" in opening(desk)


def test_an_item_names_its_device_only_if_that_is_another(desk, laptop):
    laptop.remember("the queue is NATS", project="shop")
    synced(desk, laptop)
    assert 'just now, from "laptop"] "the queue is NATS"' in opening(desk)
    assert 'just now] "the queue is NATS"' in opening(laptop)


def test_a_subagent_gets_a_short_block_without_its_parents_business(desk):
    desk.remember_all(RECIPES, project="shop")
    desk.remember_all((f"I like colour {n} in diagram {n}" for n in range(50)), kind="preference")
    desk.post("task_add", text="rotate the signing key", project="shop")
    desk.post("handoff", text="half way through the invoice export", project="shop")
    text = opening(desk, event="subagent-start", subagent="helper")
    assert len(text) <= 1_500 and "Tests run through" in text and "I like colour" in text
    assert not re.search("invoice export|signing key|Snapshot", text)


def test_each_branch_keeps_its_own_handoff(desk, repository):
    def on(branch):
        git(repository, "checkout", "-B", branch)
        return desk.hook("session-start", session_id=f"on {branch}", cwd=str(repository))

    desk.cli("handoff", "trunk: the release notes are next", cwd=repository)
    on("fix/tax")
    desk.cli("handoff", "tax: rounding is still wrong", cwd=repository)

    trunk, other = on("trunk"), on("spike")
    assert "release notes are next" in trunk and "rounding" not in trunk
    assert re.search(r'Handoffs on other branches: \w{10} on "fix/tax" \(just now\)', trunk)
    assert "release notes" not in other and "rounding" not in other and '"trunk"' in other


def test_handing_over_releases_the_writers_claims_only(desk):
    mine, theirs = (
        desk.post("task_add", text=text, project="shop")["id"] for text in ("fix tax", "fix logo")
    )
    desk.post("task_claim", id=mine, session="one")
    desk.post("task_claim", id=theirs, session="two")
    assert desk.post("handoff", text="out of time", project="shop", session="one")["released"] == [mine]
    desk.post("task_claim", id=mine, session="three")
    holders = {
        task["id"]: task["holder"]["session"] for task in desk.post("task_list", project="shop")["tasks"]
    }
    assert holders == {mine: "three", theirs: "two"}


def test_a_handoff_without_a_branch_displaces_none_and_a_long_one_keeps_its_end(desk):
    steps = " ".join(f"Step {n} of the migration is done." for n in range(200))
    desk.post("handoff", text=f"{steps} DO NOT run step 42 yet.", project="shop", branch="main")
    assert len(alone := opening(desk, "first", branch="main")) > 1_500 and "DO NOT run step 42" in alone
    desk.post("handoff", text="bisecting, detached", project="shop")
    text = opening(desk, branch="main")
    assert "bisecting, detached" in text and "DO NOT run step 42" in text


def test_neither_a_handoff_nor_a_resume_brings_the_details_back(desk):
    decoys = ["Install counts come from the Play console", "Ship addresses are validated by Loqate"]
    recipes = ["CI runs ./gradlew check, so run that first", "Production goes live when you merge to main"]
    desk.remember_all([*decoys, *recipes], project="shop")
    desk.remember_all(details(40), project="shop")
    desk.post("handoff", text="half way", project="shop")
    text = opening(desk)
    assert text.count("of the importer") == 3 and [each in text for each in decoys + recipes] == [0, 0, 1, 1]
    desk.remember_all((f"I like colour {n} in diagram {n}" for n in range(150)), kind="preference")
    assert opening(desk, "long") and opening(desk, "long", resumes=True) == ""


def test_a_memory_that_was_passed_over_becomes_a_recipe_once_it_is_tagged(desk):
    desk.remember_all(details(20), project="shop")
    text = "The nightly job on the runner does the whole suite with `just check`"
    desk.remember(text, project="shop")
    assert "nightly job" not in opening(desk, "first")

    desk.remember(text, project="shop", tags=["test"])
    desk.post("search", query="nightly")

    assert "nightly job" in opening(desk, "second")
