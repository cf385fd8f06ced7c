"""The ledger in a browser, and its commands in a shell."""

import os
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.harness import synced
from tests.node.dashboard.browsing import HOSTILE, PHONE, go, shows, signed_in, visit
from tests.node.hives.people import create_hive

REASON = """it's "better": $(touch hit) `touch hit` & 100%!"""


def submit(device, change="ask for the failing test first", project="shop", **fields):
    fields = {"kind": "prompt", "subject": "review.md", "revision": "v2", "why": "it helps", **fields}
    return device.post("proposal_submit", change=change, project=project, **fields)["id"]


def run_copied(page, device, title):
    """Run what the page gives for one of the owner's acts, in a shell."""
    copied = page.get_by_role("region", name=title).locator("code").text_content()
    path = os.pathsep.join([str(Path(device.executable).parent), os.environ["PATH"]])
    options = {"env": device.environment({"PATH": path}), "cwd": device.path.parent, "text": True}
    return subprocess.run(["sh", "-c", copied], capture_output=True, stdin=subprocess.DEVNULL, **options)


@pytest.mark.parametrize("hive", ["first", "team"])
def test_a_copied_command_is_refused_until_it_is_filled_in(page, desk, hive):
    if hive != "first":
        create_hive(desk, hive, "shop")
    desk.cli("owner", "grant", "desk", "bench", "evaluator", "--hive", hive)
    proposal = submit(desk, agent="codex", evidence=[{"label": "run.log", "content": "ok"}])
    test = {"id": proposal, "agent": "bench", "result": "pass", "why": HOSTILE}
    evaluations = [desk.post("proposal_evaluate", method=f"run {n}", **test)["event"] for n in range(12)]
    visit(page, "proposal", id=proposal)

    for title in ("Accept", "Reject", "Supersede"):
        refused = run_copied(page, desk, title)
        assert refused.returncode != 0 and "is empty; fill it in" in refused.stderr, refused
    assert desk.post("proposal_show", id=proposal)["lifecycle"] == []

    page.get_by_label("Your reason").press_sequentially(REASON)
    assert run_copied(page, desk, "Accept").returncode == 0
    decision = desk.post("proposal_show", id=proposal)["decision"]
    assert (decision["why"], sorted(decision["considered"])) == (REASON, sorted(evaluations))

    shows(page, "Accepted by the owner on desk")
    assert run_copied(page, desk, "Record a rollback").returncode != 0
    page.get_by_label("Your reason").fill("reviews took twice as long")
    page.get_by_label("The revision that was reverted").fill("v2.1")
    page.get_by_label("The revert:").fill("https://example.invalid/pull/7?a=1&b=2")
    assert run_copied(page, desk, "Record a rollback").returncode == 0
    header = page.locator(".proposal-standing")
    for text in ("Rolled back by the owner on desk", "took twice as long", "v2.1", "pull/7?a=1&b=2"):
        expect(header).to_contain_text(text)
    expect(header.locator("time")).to_be_visible()
    expect(header).not_to_contain_text("codex")
    page.set_viewport_size(PHONE)
    shows(page, "run.log", "2 earlier evaluations", HOSTILE)

    successor = submit(desk, "ask for a test only in bug fixes")
    page.get_by_label("takes its place").fill(successor)
    assert run_copied(page, desk, "Supersede").returncode == 0
    assert desk.post("proposal_show", id=proposal)["superseded_by"] == successor


def test_a_conflict_shows_both_sides_on_a_member_and_its_command_settles_it(browser, desk, laptop):
    desk.cli("owner", "grant", "laptop", "judge", "decider")
    proposal = submit(desk)
    synced(desk, laptop)
    laptop.stop()
    desk.cli(
        "owner", "decide", proposal, "reject", "--head", proposal, "--no-evaluation", "--why", "too vague"
    )
    desk.stop()
    rejection = {"decision": "reject", "no_evaluation": True, "why": "too costly"}
    laptop.start().post("proposal_decide", id=proposal, head=proposal, agent="judge", **rejection)
    synced(desk.start(), laptop)

    with signed_in(browser, laptop.cli("ui", "--no-open")["url"]) as page:
        visit(page, "proposal", id=proposal)
        shows(page, "conflicted", "by the owner on desk", "too vague", "by judge on laptop", "too costly")
        page.get_by_label("Your reason").fill("both are right")
        assert run_copied(page, desk, "Reject").returncode == 0
        expect(page.locator(".proposal-standing")).to_contain_text("both are right")


def test_the_ledger_is_paged_newest_first_across_hives(page, desk):
    create_hive(desk, "team", "shop")
    ids = [submit(desk, f"change {number}", ("shop", "blog")[number % 2]) for number in range(27)]
    go(page, "Work", "Proposals")
    shows(page, "27 proposals", "1 to 25 of 27")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".row .clamp")).to_have_text(["change 1", "change 0"])
    expect(page.locator(".row").last).to_contain_text("hive team")
    page.get_by_label("Project").select_option("blog")
    shows(page, "13 proposals")
    page.get_by_label("Status").select_option("accepted")
    shows(page, "No proposal matches")

    listed = desk.cli("proposal", "list", "--all-projects", "--offset", "3", "--limit", "2")
    assert ([each["id"] for each in listed["proposals"]], listed["omitted"]) == ([ids[23], ids[22]], 22)
    rejection = ("reject", "--head", ids[0], "--no-evaluation", "--why", "too vague")
    assert "--hive team" in desk.refused("owner", "decide", ids[0], *rejection)["message"]
