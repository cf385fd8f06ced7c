"""Tasks in every lane, handoffs, and a proposal that was rolled back."""

from tests.harness import eventually, synced

SHOP = {"project": "shop"}


def tell(desk, laptop):
    return {**_tasks(desk, laptop), **_handoffs(desk, laptop), **_rollback(desk), "presence": "presence"}


def _tasks(desk, laptop):
    def add(text, **fields):
        return desk.post("task_add", text=text, **SHOP, **fields)["id"]

    desk.post("here", agent="claude-code", session="1", intent="fix the login loop", **SHOP)
    laptop.post("here", agent="codex", session="2", intent="queue the password mails", **SHOP)
    desk.post("here", agent="gemini-cli", session="3", **{"class": "qa"}, **SHOP)
    goal = add("Launch the new checkout", why="the old one loses a tenth of the carts")
    add("Sign the payment provider's contract", person="owner", parent=goal)
    add("Write the release notes for the checkout", parent=goal)
    add("Remove the feature flag of the old cart page")
    done = add("Add the address form to the checkout", parent=goal)
    desk.post("task_done", id=done, agent="claude-code", why="merged in 9c1e07b")
    desk.post("task_claim", id=goal, agent="claude-code", session="1")
    synced(desk, laptop)
    eventually(lambda: "codex" in [each["agent"] for each in desk.post("who")["sessions"]])
    offered = desk.post("dispatch", text="Test that the checkout works with a declined card", parent=goal)
    desk.post("dispatch", text="Sign the macOS build", system="macos", **SHOP)
    return {"task": f"task?id={goal}", "offer": f"task?id={offered['task']['id']}"}


def _handoffs(desk, laptop):
    queue = {"agent": "codex", "branch": "queue", **SHOP}
    laptop.post("handoff", text="The jobs table exists, and nothing reads it yet.", **queue)
    laptop.post("handoff", text="The workers read the jobs table. Retries are still missing.", **queue)
    synced(desk, laptop)
    text = "The login loop is fixed locally. Do not deploy before the session store is migrated."
    left = desk.post("handoff", text=text, agent="gemini-cli", to="codex", branch="login-loop", **SHOP)
    return {"handoffs": "handoffs", "handoff": f"handoff?id={left['id']}"}


def _rollback(desk):
    desk.cli("owner", "grant", "desk", "bench", "evaluator")
    change = {"kind": "skill", "subject": "deploy", "revision": "v7", "change": "Skip the canary at night"}
    evidence = [{"label": "timings.txt", "content": "night: 41 min\nday: 12 min", "visibility": "internal"}]
    why = "night deploys wait for traffic"
    proposal = desk.post("proposal_submit", agent="codex", why=why, evidence=evidence, **change, **SHOP)["id"]
    test = {"method": "replay", "result": "pass", "metrics": {"minutes": 9}, "why": "over 30 deploys"}
    considered = desk.post("proposal_evaluate", id=proposal, agent="bench", **test)["event"]
    accept = ("accept", "--head", proposal, "--considered", considered, "--why", "it saves half an hour")
    head = desk.cli("owner", "decide", proposal, *accept)["head"]
    revert = ("--revision", "v7", "--reference", "https://example.invalid/shop/pull/412")
    desk.cli("owner", "rollback", proposal, "--head", head, *revert, "--why", "a bad build reached everyone")
    return {"rolled-back": f"proposal?id={proposal}"}
