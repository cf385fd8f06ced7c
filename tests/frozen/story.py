"""A hive's history that uses every body kind. Frozen stores hold it, and mixed hives act it out.

Each release has a chapter, which uses what that release added. A release plays its own chapter and the
earlier ones, so a chapter may use only the routes and commands of its release.
"""

import json
import subprocess
from pathlib import Path

from hivenode.crdt.release import release_order
from tests.harness import eventually

# It is in two memories. One is erased, and the other loses one entry.
ERASED_WORD = "zqxjkv7werased"
FORGOTTEN_TEXT = "hide me"

# Its repeated lines give an anchor twins.
_UPLOAD_MODULE = """RETRIES = 3


def send(connection):
    connection.wait(seconds=1)
    return connection.flush()


def resend(connection):
    connection.wait(seconds=1)
    return connection.flush()
"""

_RUN_EACH = """
import json, sys
from hivenode.cli.main import main

for command in json.loads(sys.argv[1]):
    sys.argv = ["hivenode", "owner", *command]
    try:
        main()
    except SystemExit as ended:
        if ended.code:
            raise
"""


def same_set(*devices):
    """Releases agree on the set. Their views may differ, because a later one can correct the fold."""
    for device in (*devices, *devices):
        device.post("sync")
    assert len({device.status()["set_digest"] for device in devices}) == 1


def _owner_commands(device, *commands):
    """Most of a command's time goes on imports, so these share one process of the device's own Python."""
    python = Path(device.executable).with_name("python")
    done = subprocess.run(
        [python, "-Pc", _RUN_EACH, json.dumps(commands)],
        env=device.environment(),
        cwd=device.path.parent,
        input="",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done


def _memories(desk):
    fact = desk.remember(
        "staging db port is 5433",
        project="shop",
        key="db/port",
        tags=["db", "staging"],
        entities=["Postgres"],
        why="saw it",
        importance=0.2,
    )
    decision = desk.post("decide", text="chose Postgres over Mongo", why="joins", informed=[fact["id"]])
    desk.post("outcome", id=decision["id"], result="good", channel="sense")
    desk.remember("sharding by hand", kind="dead_end", instead=decision["id"], why="too slow")
    idea = desk.post("idea", text="缓存 is the cause 🐝", agent="thinker")
    desk.post("support", id=idea["id"], agent="tester", role="subagent", channel="act")
    desk.remember("the old office had a VPN", valid_from="2019-01-01T00:00Z", valid_until="2020-01-01T00:00Z")
    desk.remember("the mirror is slow", volatile=True, entities=["pg"])
    desk.remember("the queue is down", agent="rogue", role="cron", session="s1")
    desk.post("retract_many", by="rogue", yes=True)
    wrong = desk.remember("the café opens at nine")
    desk.post("retract", id=wrong["id"], channel="sense", why="it has closed")
    desk.remember("builds take six minutes", replaces=desk.remember("builds take ten minutes")["id"])
    desk.post("entity_alias", alias="pg", name="postgres")
    desk.post("project_alias", alias="shop", name="store")
    brought = {"text": "brought in", "author": "a", "created": "2020-01-01T00:00Z"}
    desk.post("import_many", tag="t", items=[brought])
    return decision


def _work(desk):
    desk.post("note_write", name="plan", text="Move 缓存 🐝 first.\nSee [[layout]].\n", project="shop")
    desk.post("note_write", name="plan", text="Move the 缓存 last.\nSee [[layout]].\n", project="shop")
    desk.post("note_append", name="layout", text="One rack, two rows.", project="shop")
    reopened, done = (desk.post("task_add", text=text)["id"] for text in ("run the migration", "buy disks"))
    for step in ("task_claim", "task_done", "task_reopen"):
        desk.post(step, id=reopened)
    desk.post("task_done", id=done, why="they came")
    desk.post("handoff", text="half way", to="codex")


def _proposals(desk):
    _owner_commands(desk, *(("grant", "desk", "cli", role) for role in ("evaluator", "decider")))
    about = {"kind": "prompt", "subject": "review.md", "revision": "v2", "why": "so"}
    evidence = [{"label": "run", "content": "0.82", "visibility": "internal"}]
    first, second = (
        desk.post("proposal_submit", change=change, evidence=evidence, **about)["id"] for change in "ab"
    )
    said = {"id": first, "why": "so"}
    evaluation = desk.post(
        "proposal_evaluate", method="replay", result="pass", metrics={"recall": 0.82}, **said
    )
    accept = ["accept", "--head", first, "--considered", evaluation["event"], "--why", "so"]
    head = desk.cli("owner", "decide", first, *accept)["head"]
    head = desk.post("proposal_supersede", head=head, by=second, **said)["head"]
    desk.post("proposal_rollback", head=head, revision="v2", reference="abc", **said)


def _first_release(desk, laptop, retired):
    decision = _memories(desk)
    _work(desk)
    _proposals(desk)
    retired.remember("Use tabs", kind="preference")
    same_set(desk, laptop, retired)

    laptop.post("support", id=decision["id"], channel="told")
    laptop.post("note_append", name="plan", text="Then tell the team.", project="shop")
    correction = laptop.remember("staging db port is 6543", project="shop", key="db/port")
    vague = laptop.post("decide", text="fixed it", why="it broke")
    laptop.post("decide", text="deploy on Mondays")
    hidden, restored, erased, kept = (
        desk.remember(text)["id"]
        for text in (
            FORGOTTEN_TEXT,
            "bring me back",
            f"the login is {ERASED_WORD}",
            "the proxy needs a login",
        )
    )
    same_set(desk, laptop)
    laptop.post("support", id=kept, channel="sense", why=f"typed {ERASED_WORD}")
    same_set(desk, laptop)
    [leak] = [said["entry"] for said in desk.post("show", id=kept)["evidence"] if said["why"]]

    _owner_commands(
        desk,
        ("approve", correction["id"]),
        ("reject", vague["id"]),
        ("pin", restored),
        ("unpin", restored),
        ("pin", correction["id"]),
        ("forget", hidden),
        ("forget", restored),
        ("unforget", restored),
        ("set", "principal_cap", "0.8"),
        ("revoke", "retired"),
        ("erase", erased, "--entry", leak, "--yes"),
    )


def _relations_and_anchors(desk, laptop, retired):
    checkout = desk.path.parent / "checkout"
    checkout.mkdir(exist_ok=True)
    subprocess.run(["git", "init", "-q"], cwd=checkout, check=True)
    subprocess.run(
        ["git", "config", "remote.origin.url", "https://example.invalid/shop.git"], cwd=checkout, check=True
    )
    (checkout / "upload.py").write_text(_UPLOAD_MODULE)
    about = {"project": "shop", "worktree": str(checkout)}
    old = desk.remember("Uploads are retried three times", files=["upload.py:1"], **about)["id"]
    desk.remember("Sending waits a second first", files=["upload.py:5"], worktree=str(checkout))
    desk.remember("`resend` in upload.py flushes the connection", **about)
    for agent, text, relation in (
        ("claude", "An upload gets three more tries", "same"),
        ("codex", "The uploads are retried three times", "distinct"),
        ("codex", "Each retry of an upload waits longer", "extends"),
    ):
        desk.post(
            "relate", new=desk.remember(text, agent=agent, project="shop")["id"], old=old, relation=relation
        )
    _policies_and_links(desk)


def _policies_and_links(desk):
    held = [desk.post("decide", text=f"use cache number {n}", project="lab")["id"] for n in range(5)]
    _owner_commands(desk, ("reject", *held), ("tune",))
    desk.post("decide", text="use cache number 5", project="lab")
    _owner_commands(desk, ("tune", "--undo"))
    first, second = (desk.post("task_add", text=text)["id"] for text in ("order a rack", "wire the rack"))
    for operation, kind in (("tool_link", "blocks"), ("tool_link", "follows"), ("tool_unlink", "follows")):
        desk.post(operation, source=first, kind=kind, target=second, agent="planner")


def _dispatched_work(desk):
    desk.post("task_policy", project="shop", preferred_device=desk.name, allowed_agents=["claude", "codex"])
    desk.post("here", agent="codex", session="tester", project="shop", **{"class": "qa"})
    goal = desk.post("task_add", text="Launch the new checkout", project="shop", person="owner")["id"]
    part = desk.post("dispatch", text="Test the new checkout in Safari", parent=goal)["task"]["id"]
    desk.post("task_decline", id=part, agent="codex", session="tester", why="there is no Safari here")
    # The next offer lists the worker who has had a turn.
    desk.post("here", agent="claude", session="second", project="shop")
    eventually(lambda: "second" in json.dumps(desk.post("task_board", id=part, project="shop")))
    for agent, session in (("codex", "tester"), ("claude", "second")):
        desk.post("here", agent=agent, session=session, leave=True)
    limits = {"device": desk.name, "to": "codex", "class": "qa", "system": "linux", "offer_seconds": 60}
    desk.post("dispatch", text="Time the checkout", project="shop", **limits)
    desk.post("dispatch", text="Profile the basket, but not on laptop", project="shop")


def _later_fields(desk):
    """The fields that this release added to the first one's kinds, and some that the first chapter lacks."""
    misspelt = desk.remember("the status page is on github", agent="claude")
    desk.remember("The status page is on GitHub", agent="claude", replaces=misspelt["id"])
    desk.post("handoff", text="the tax is wrong", project="shop", branch="fix/tax")
    desk.post("handoff", text="rounding is still wrong", project="shop", branch="fix/tax")
    task = desk.post("task_add", text="shorten the reviews")["id"]
    desk.post("task_claim", id=task)
    about = {"kind": "prompt", "subject": "review.md", "revision": "v3", "why": "so"}
    first = desk.post("proposal_submit", change="say less", task=task, commit="1a2b3c4", **about)["id"]
    desk.post("task_done", id=task)
    desk.post("proposal_decide", id=first, head=first, decision="reject", no_evaluation=True, why="so")
    again = desk.post("proposal_submit", change="say even less", retries=first, **about)["id"]
    desk.post("proposal_submit", change="say nothing", supersedes=again, **about)
    desk.post("proposal_submit", change="say more", project="shop", **about)
    evidence = [{"label": "run", "content": "0.9", "visibility": "internal", "retention_days": 30}]
    found = {"method": "replay", "result": "pass", "evidence": evidence, "links": ["https://example.com/run"]}
    desk.post("proposal_evaluate", id=again, why="so", **found)
    _owner_commands(desk, ("grant", "desk", "cli", "evaluator", "--withdraw"))


def _second_release(desk, laptop, retired):
    _relations_and_anchors(desk, laptop, retired)
    _dispatched_work(desk)
    _later_fields(desk)


CHAPTERS = {
    "0.1.0": _first_release,
    "0.2.0": _second_release,
}


def play(desk, laptop, retired, *, through, after="0.0.0"):
    """Play the chapters of a span of releases. `desk` has the owner key, and the others are members."""
    for version, chapter in CHAPTERS.items():
        if release_order(after) < release_order(version) <= release_order(through):
            chapter(desk, laptop, retired)
            same_set(desk, laptop)
