"""A small team's hive, and its screenshots: `python -m tests.node.dashboard.story FOLDER`."""

import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.harness import days_ago, synced, throwaway_devices

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
SHOP = {"project": "shop"}

_QUIET = (
    "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        # No name resolves, so nothing can leave the machine.
        flags = [*_QUIET.split(), "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield browser
        browser.close()


def tell(desk, laptop, travel=lambda device, days: None):
    """Returns the id of the memory with the richest history."""
    travel(desk, 150)
    old = desk.remember("The staging database listens on port 5432", agent="claude-code", **SHOP)
    desk.remember("Answers should be short, with the command first", "told", kind="preference", agent="codex")
    travel(desk, 120)
    why = "the old port now belongs to the connection pooler"
    port = desk.remember(
        "The staging database listens on port 5433",
        agent="claude-code",
        replaces=old["id"],
        why=why,
        tags=["db"],
        key="staging/db/port",
    )
    synced(desk, laptop)
    travel(laptop, 70)
    laptop.post("support", id=port["id"], channel="act", agent="codex", why="ran the migration against it")
    travel(desk, 25)
    desk.post("support", id=port["id"], channel="sense", agent="gemini-cli")
    decision = desk.post(
        "decide",
        text="Use Postgres for the job queue",
        why="one database to back up",
        informed=[port["id"]],
        agent="codex",
        **SHOP,
    )
    desk.remember(
        "Redis streams for the job queue",
        kind="dead_end",
        why="lost jobs on failover",
        instead=decision["id"],
        **SHOP,
    )
    travel(desk, 0)
    travel(laptop, 0)
    limit = desk.remember("The payment sandbox allows 100 requests a minute", agent="claude-code", **SHOP)
    desk.post(
        "note_write",
        name="deploy runbook",
        text="# Deploying\n\n1. Run the migrations.\n2. Restart the workers; see [[layout]].\n",
        **SHOP,
    )
    tasks = [
        desk.post("task_add", text=text, **SHOP)["id"]
        for text in ("Move the cron jobs to the queue", "Rotate the staging certificates")
    ]
    desk.cli("owner", "grant", "desk", "bench", "evaluator")
    proposal = desk.post(
        "proposal_submit",
        kind="prompt",
        subject="review.md",
        revision="v2",
        change="Ask for the failing test first",
        why="reviews miss regressions",
        **SHOP,
    )
    for method, result, metrics in (("replay", "pass", {"recall": 0.82}), ("cost", "fail", {"usd": 41})):
        desk.post(
            "proposal_evaluate",
            id=proposal["id"],
            agent="bench",
            method=method,
            result=result,
            metrics=metrics,
            why="over 200 past reviews",
        )
    synced(desk, laptop)
    laptop.remember("The payment sandbox allows 60 requests a minute", agent="codex", replaces=limit["id"])
    laptop.post("task_claim", id=tasks[0], agent="codex")
    editing = {"mutating": True, "worktree": "/shop", **SHOP}
    desk.post("here", agent="claude-code", session="1", branch="login-loop", files=["src/auth"], **editing)
    laptop.post("here", agent="codex", session="2", branch="queue", files=["src/auth/jobs.py"], **editing)
    desk.post("here", agent="gemini-cli", session="3", branch="main", **SHOP)
    synced(desk, laptop)
    return port["id"]


def main(folder):
    with throwaway_devices() as new, chromium() as browser:
        desk = new("desk", founds=True)
        desk.cli("owner", "admit", "desk", "--principal", "backend")
        memory = tell(desk, desk.admit(new("laptop"), "--principal", "platform"), days_ago)
        proposal = desk.post("proposal_list", drafts=True)["proposals"][0]["id"]
        places = [
            "",
            f"memory?id={memory}",
            "review",
            "tasks",
            "notes",
            "note?name=deploy+runbook&project=shop",
        ]
        places += ["proposals", f"proposal?id={proposal}", "devices"]
        for scheme, width in (("light", 1200), ("dark", 390)):
            page = browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 850})
            url = desk.cli("ui", "--no-open")["url"]
            page.goto(url)
            page.wait_for_selector("#presence li")
            for place in places:
                page.goto(f"{url.partition('#')[0]}#/{place}")
                page.wait_for_selector("main .rows, main .panel")
                if place.startswith("memory") and scheme == "light":
                    page.screenshot(path=Path(folder, "dashboard.png"))
                page.screenshot(
                    path=Path(folder, f"{place.partition('?')[0] or 'search'}-{scheme}.png"), full_page=True
                )


if __name__ == "__main__":
    main(sys.argv[1])
