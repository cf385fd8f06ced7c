"""Writes the frozen store of today's format: `python -m tests.frozen.freeze`.

Once a format is released its files never change. Its keys are throwaway ones, made here.
"""

import json
import tempfile
from pathlib import Path

from hivenode.node.store.commits import FORMAT
from tests.harness import Device, synced

FOLDER = Path(__file__).parent


def fill_ledger(desk):
    for role in ("evaluator", "decider"):
        desk.cli("owner", "grant", "desk", "cli", role)
    about = {"kind": "prompt", "subject": "review.md", "revision": "v2", "why": "so"}
    evidence = [{"label": "run", "content": "0.82", "visibility": "internal"}]
    first, second = (
        desk.post("proposal_submit", change=c, evidence=evidence, **about)["id"] for c in ("a", "b")
    )
    said = {"id": first, "why": "so"}
    evaluation = desk.post(
        "proposal_evaluate", method="replay", result="pass", metrics={"recall": 0.82}, **said
    )
    accept = ["accept", "--head", first, "--considered", evaluation["event"], "--why", "so"]
    head = desk.cli("owner", "decide", first, *accept)["head"]
    head = desk.post("proposal_supersede", head=head, by=second, **said)["head"]
    desk.post("proposal_rollback", head=head, revision="v2", reference="abc", **said)


def fill(desk, laptop, retired):
    fact = desk.remember(
        "staging db port is 5433",
        project="shop",
        key="db/port",
        tags=["db"],
        entities=["Postgres"],
        why="saw it",
        importance=0.2,
    )
    decision = desk.post("decide", text="chose Postgres over Mongo", why="joins", informed=[fact["id"]])
    desk.post("outcome", id=decision["id"], result="good", channel="sense")
    desk.remember("sharding by hand", kind="dead_end", instead=decision["id"], why="too slow")
    desk.post("idea", text="缓存 is the cause 🐝")
    desk.remember("the queue is down", agent="rogue", role="cron", session="s1")
    desk.post("retract_many", by="rogue", yes=True)
    desk.post("entity_alias", alias="pg", name="postgres")
    desk.post("project_alias", alias="shop", name="store")
    desk.post("note_write", name="plan", text="Move 缓存 🐝 first.\nSee [[layout]].\n", project="shop")
    desk.post("note_write", name="plan", text="Move the 缓存 last.\nSee [[layout]].\n", project="shop")
    task = desk.post("task_add", text="run the migration")["id"]
    for step in ("task_claim", "task_done", "task_reopen"):
        desk.post(step, id=task)
    desk.post("handoff", text="half way", to="codex")
    fill_ledger(desk)
    desk.post(
        "import_many", tag="t", items=[{"text": "brought in", "author": "a", "created": "2020-01-01T00:00Z"}]
    )
    retired.remember("Use tabs", kind="preference")
    synced(desk, laptop, retired)
    laptop.post("support", id=decision["id"], channel="told")
    correction = laptop.remember("staging db port is 6543", project="shop", key="db/port")
    vague = laptop.post("decide", text="fixed it", why="it broke")
    laptop.post("decide", text="deploy on Mondays")
    synced(desk, laptop)
    hidden, restored, erased = (
        desk.remember(text)["id"] for text in ("hide me", "bring me back", "erase me")
    )
    for command in (
        ("approve", correction["id"]),
        ("reject", vague["id"]),
        ("pin", restored),
        ("unpin", restored),
        ("pin", correction["id"]),
        ("forget", hidden),
        ("forget", restored),
        ("unforget", restored),
        ("erase", erased, "--yes"),
        ("set", "principal_cap", "0.8"),
        ("revoke", "retired"),
    ):
        desk.cli("owner", *command)


def what_it_holds(device, as_of):
    status = device.post("status")
    return {
        "as_of": as_of,
        "set_digest": status["set_digest"],
        "settings": status["settings"],
        "memories": device.post("search", state="all", limit=-1, as_of=as_of)["results"],
        "notes": device.post("note_list")["notes"],
        "proposals": device.post("proposal_list", drafts=True)["proposals"],
        "review": [item["id"] for item in device.post("review")["items"]],
        "projects": device.post("project_list")["projects"],
        "changes": [[event["cursor"], event["change"]] for event in device.post("feed", limit=-1)["events"]],
    }


def main():
    with tempfile.TemporaryDirectory() as scratch:
        devices = desk, laptop, retired = [
            Device(Path(scratch) / name) for name in ("desk", "laptop", "retired")
        ]
        for device in devices:
            device.env |= {"HIVENODE_TAILSCALE": "off", "HIVENODE_MODEL": "off"}
        try:
            desk.cli("init", "--name", "desk")
            fill(desk, desk.admit(laptop, "--principal", "guest"), desk.admit(retired))
            backup = FOLDER / f"format-{FORMAT}.zip"
            backup.unlink(missing_ok=True)
            desk.cli("backup", backup)
            holdings = what_it_holds(desk, desk.post("owner_log")["acts"][-1]["time"])
            backup.with_suffix(".json").write_text(json.dumps(holdings, indent=1) + "\n")
        finally:
            for device in devices:
                device.stop()


if __name__ == "__main__":
    main()
