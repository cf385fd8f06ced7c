"""Memories over five months, a note, tasks, a proposal, and agents at work."""

from tests.harness import synced

SHOP = {"project": "shop"}


def tell(desk, laptop, travel):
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
    return {
        "home": "",
        "inbox": "inbox",
        "memories": "memories",
        "memory": f"memory?id={port['id']}",
        "notes": "notes",
        "note": "note?name=deploy+runbook&project=shop",
        "tasks": "tasks",
        "proposals": "proposals",
        "proposal": f"proposal?id={proposal['id']}",
        "devices": "devices",
    }
