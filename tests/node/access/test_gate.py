"""The opt-in gate and the hold on vague tasks: their rules on labelled texts, and both on a real node."""

import json

import pytest

from hivenode.node.access.gate import fault_of
from hivenode.node.access.vagueness import is_vague_task
from tests.harness import CHECKOUT, Refusal

RULES = {"gate": fault_of, "vague-tasks": is_vague_task}


def labelled(rule, name):
    """The texts that the rule should stop, and those that it should accept."""
    sections = (CHECKOUT / "tests" / "cases" / rule / f"{name}.txt").read_text().split("\n[")[1:]
    return [[line.replace("\\n", "\n") for line in each.split("\n")[1:] if line] for each in sections]


def mistakes(rule, name):
    stopped, accepted = labelled(rule, name)
    return [text for text in stopped if not RULES[rule](text)], list(filter(RULES[rule], accepted))


@pytest.mark.parametrize("rule", RULES)
def test_tuning_texts(rule):
    assert mistakes(rule, "tuning") == ([], [])


@pytest.mark.parametrize(("rule", "most_missed", "most_stopped"), [("gate", 9, 1), ("vague-tasks", 4, 1)])
def test_held_out_texts(rule, most_missed, most_stopped):
    missed, stopped = mistakes(rule, "held-out")
    assert len(missed) <= most_missed and len(stopped) <= most_stopped, (missed, stopped)


def test_long_texts_pass_and_bare_signs_do_not():
    assert fault_of("Where is it? " * 2_400) is None
    assert {fault_of(piece * 600) for piece in ("?", "(", '"', "`", "\u200b")} == {"small_talk"}
    assert fault_of("so " * 190 + "x") is None


@pytest.fixture(scope="module")
def gated(shared):
    shared.before = shared.remember("Use tabs")
    shared.cli("owner", "set", "gate", "on")
    return shared


def refusal(call, *arguments, **fields):
    with pytest.raises(Refusal) as raised:
        call(*arguments, **fields)
    assert raised.value.code == "invalid"
    return raised.value.message


def test_gate_says_why_and_stores_nothing(gated):
    entries = gated.status()["entries"]
    assert "state what was learned" in refusal(gated.remember, "thanks, that worked!")
    assert "state the answer" in refusal(gated.post, "decide", text="Shall we use Redis?", why="speed")
    assert "fewer than 15" in refusal(gated.remember, "Use spaces", replaces=gated.before["id"])
    items = [{"text": "Hi team, the staging port is 5433"}, {"text": "ok sounds good"}]
    assert "items[1]" in refusal(gated.post, "remember_many", items=items)
    assert gated.status()["entries"] == entries


def test_gate_spares_what_is_known_imports_tasks_and_ideas(gated):
    assert gated.remember("Use tabs", agent="other")["id"] == gated.before["id"]
    [outcome] = gated.post("import_many", tag="t", items=[{"text": "Use pnpm"}])["outcomes"]
    assert outcome["result"] == "imported"
    assert gated.post("task_add", text="upgrade ruff")["state"] == "active"
    assert gated.post("idea", text="Could clock skew cause the flaky test?")["kind"] == "idea"


def test_gate_answers_a_model_through_mcp(gated):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    call = {"name": "remember", "arguments": {"text": "Which port does staging use?", "channel": "told"}}
    with gated.launch("mcp", may_fork=True) as server:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": call},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        _, reply = (json.loads(server.stdout.readline())["result"] for _ in range(2))
    assert reply["isError"] and "only asks a question" in reply["content"][0]["text"]


def test_vague_task_waits_for_the_owner(gated):
    task = gated.post("task_add", text="fix it", project="chores")
    assert (task["state"], task["held"]) == ("held", "vague")
    assert "owner approve" in task["remarks"][0] and "name the thing" in " ".join(task["remarks"])
    assert task["id"] not in [each["id"] for each in gated.post("task_list")["tasks"]]
    assert "1 task held for review" in gated.run("task", "list", "--project", "chores").stdout
    assert gated.post("task_list", project="elsewhere")["held"] == 0
    assert gated.post("task_list", project="chores", for_people=True)["held"] == 0
    [item] = gated.post("review", project="chores")["items"]
    assert (item["id"], item["reason"]) == (task["id"], "vague")

    gated.cli("owner", "approve", task["id"])
    assert gated.post("task_claim", id=task["id"])["status"] == "claimed"


def test_rejected_task_is_not_said_to_be_held(gated):
    gated.cli("owner", "reject", gated.post("task_add", text="do stuff", project="junk")["id"])
    again = gated.post("task_add", text="do stuff", project="junk")
    with pytest.raises(Refusal, match="was rejected"):
        gated.post("task_claim", id=again["id"])
    assert gated.post("task_list", project="junk")["held"] == 0


def test_vague_task_that_was_once_accepted_can_be_reopened(gated):
    """An import is not held, just as what an earlier release stored was not."""
    item = {"text": "look into that", "kind": "task", "state": "closed", "project": "tracker"}
    assert gated.post("import_many", tag="t", items=[item])["outcomes"][0]["result"] == "imported"
    assert gated.post("task_add", text="look into that", project="tracker")["state"] == "active"
