"""Real nodes of an earlier release and of today's, in one hive."""

import json
import os

import msgspec
import pytest

from fuzz.census import KINDS
from hivenode.crdt.log.body import encode
from hivenode.crdt.log.entry import sign
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.memories.bodies import Claim
from hivenode.crdt.memories.text import subject_of
from hivenode.crdt.release import VERSION
from tests.frozen import story
from tests.frozen.answers import about_the_hive, disagreements
from tests.frozen.story import ERASED_WORD, same_set
from tests.harness import CHECKOUT, Refusal, edit_store, eventually, make_key_quick_to_open


def bodies_in(device):
    return edit_store(device, lambda replica: [entry.body for _, entry in replica.entries.after(None)])


def checks_failed(device):
    return {finding["check"] for finding in device.post("doctor")["findings"]}


def found_and_play(desk, laptop, retired, release):
    """`desk` invites the others, and writes every kind that the release knows."""
    founded = desk.cli("init", "--name", "desk")
    make_key_quick_to_open(desk)
    story.play(desk, desk.admit(laptop, "--principal", "guest"), desk.admit(retired), through=release.version)
    return founded["recovery_code"]


def check_they_agree(old, new):
    assert (old.status()["version"], new.status()["version"]) == (old.release.version, VERSION)
    assert disagreements(new, about_the_hive(old)) == []
    for device in (old, new):
        synced = device.post("sync")
        assert (synced["unconfirmed"], synced["wanted_bodies"]) == ([], 0)
        assert device.holders(ERASED_WORD) == []
        assert checks_failed(device) <= {"peer_release", "grants"}


def check_presence_crosses(*devices):
    for device in devices:
        edit = {"project": "shop", "worktree": f"/{device.name}", "files": ["app.py"], "mutating": True}
        device.post("here", session=f"on {device.name}", intent="tidy up", **edit)
    for device in devices:
        [collision] = eventually(lambda device=device: device.post("who")["collisions"])
        assert {live["session"] for live in collision["sessions"]} == {"on desk", "on laptop"}
        assert collision["files"] == ["app.py"]


def check_old_node_is_shown_as_old(old, new):
    version = old.release.version
    listed = {row["name"]: (row["release"], row["outdated"]) for row in new.cli("devices")["devices"]}
    assert (listed[old.name], listed[new.name]) == ((version, True), (VERSION, False))
    rows = [line for line in new.run("devices").stdout.splitlines() if f"{version} (old)" in line]
    assert [row.split()[1] for row in rows] == [old.name]
    checkup = new.run("doctor")
    assert checkup.returncode == 0 and f"{old.name} runs hivenode {version}, which is older" in checkup.stdout


def check_joiner_can_take_over(desk, laptop, recovery_code):
    laptop.cli("owner", "recover", "--keep-all", stdin=recovery_code)
    laptop.cli("owner", "set", "device_cap", "3")
    same_set(desk, laptop)
    assert desk.status()["settings"]["device_cap"] == "3"
    assert desk.refused("owner", "set", "device_cap", "4")["code"] == "unauthorized"


def test_old_owner_and_todays_joiner(release, new_old_device, new_device):
    desk, laptop = new_old_device("desk"), new_device("laptop")
    recovery_code = found_and_play(desk, laptop, new_device("retired"), release)
    check_they_agree(desk, laptop)
    check_old_node_is_shown_as_old(desk, laptop)
    check_presence_crosses(desk, laptop)
    check_joiner_can_take_over(desk, laptop, recovery_code)


def test_todays_owner_and_old_joiner(release, new_old_device, new_device):
    desk, laptop, retired = new_device("desk"), new_old_device("laptop"), new_old_device("retired")
    recovery_code = found_and_play(desk, laptop, retired, release)
    check_they_agree(laptop, desk)
    check_old_node_is_shown_as_old(laptop, desk)
    check_presence_crosses(desk, laptop)

    # The old node keeps up with the set, even where it cannot read the bodies.
    story.play(desk, laptop, retired, after=release.version, through=VERSION)
    check_joiner_can_take_over(desk, laptop, recovery_code)
    written = {msgspec.msgpack.decode(body)["kind"] for body in bodies_in(desk) if body}
    assert written == KINDS, f"give {VERSION} a chapter in tests/frozen/story.py that writes each new kind"


@pytest.mark.usefixtures("only_the_first_release")
def test_old_node_shows_an_instruction_and_a_branchs_handoff(desk, new_old_device):
    old = desk.admit(new_old_device("laptop"))
    instruction = desk.remember("Reload nginx after a renewal", kind="instruction", project="shop")
    desk.post("handoff", text="rounding is still wrong", project="shop", branch="fix/tax")
    same_set(desk, old)
    (shown,) = old.post("search", query="nginx", project="shop")["results"]
    assert (shown["id"], shown["kind"], shown["tags"]) == (instruction["id"], "fact", ["kind:instruction"])
    assert "rounding is still wrong" in old.post("context", project="shop")["text"]


def test_old_node_compiles_the_same_ledger_and_reads_a_bound_task_as_text(desk, new_old_device):
    old = desk.admit(new_old_device("laptop"))
    about = {"kind": "prompt", "subject": "review.md", "revision": "v2", "why": "so"}
    desk.cli("owner", "set", "proposal_drafts", "2")
    desk.post("proposal_submit", change="say less", task="JIRA-12", **about)
    same_set(desk, old)
    assert old.post("proposal_compile") == desk.post("proposal_compile")

    task = desk.post("task_add", text="shorten the reviews")["id"]
    desk.post("task_claim", id=task)
    bound = desk.post("proposal_submit", change="say even less", task=".", **about)
    for change in "abc":
        old.post("proposal_submit", change=change, **about)
    same_set(desk, old)
    assert old.post("proposal_show", id=bound["id"])["task"] == task
    assert [len(each.post("proposal_list", drafts=True)["proposals"]) for each in (desk, old)] == [5, 5]


@pytest.mark.usefixtures("only_the_first_release")
def test_a_deciders_ending_of_a_conflict_and_a_cycle_outlasts_the_upgrade(new_old_device):
    desk, laptop = new_old_device("desk"), new_old_device("laptop")
    desk.cli("init", "--name", "desk")
    make_key_quick_to_open(desk)
    desk.admit(laptop)
    for name in ("desk", "laptop"):
        desk.cli("owner", "grant", name, "cli", "decider")
    about = {"kind": "prompt", "subject": "review.md", "revision": "v2", "why": "so"}
    one, two, torn, later = (desk.post("proposal_submit", change=each, **about)["id"] for each in "abcd")
    same_set(desk, laptop)

    def step(device, verb, proposal, **fields):
        head = device.post("proposal_show", id=proposal)["head"]
        return device.post(f"proposal_{verb}", id=proposal, head=head, why="so", **fields)["status"]

    def reject(device, proposal):
        return step(device, "decide", proposal, decision="reject", no_evaluation=True)

    laptop.stop()
    for proposal, successor in ((one, two), (torn, one), (later, one)):
        step(desk, "supersede", proposal, by=successor)
    desk.stop()
    laptop.cli("start")
    step(laptop, "supersede", two, by=one)
    for proposal in (torn, later):
        reject(laptop, proposal)
    desk.cli("start")
    same_set(desk, laptop)
    assert [reject(desk, each) for each in (one, torn)] == ["rejected", "rejected"]
    before = desk.post("proposal_compile")

    desk.stop()
    desk = desk.upgraded().start()
    assert desk.post("proposal_compile") == before and "grants" in checks_failed(desk)
    for name, options in (("laptop", ["--withdraw"]), ("desk", ["--withdraw"]), ("desk", [])):
        desk.cli("owner", "grant", name, "cli", "decider", *options)
    assert desk.post("proposal_compile") == before and "grants" not in checks_failed(desk)
    with pytest.raises(Refusal, match="only the owner"):
        reject(desk, later)


@pytest.mark.usefixtures("only_the_first_release")
def test_old_node_holds_what_a_policy_rejects_and_ignores_the_gate(desk, new_old_device):
    old = desk.admit(new_old_device("laptop"))
    desk.cli("owner", "reject", *(desk.post("decide", text=f"use cache {n}")["id"] for n in range(5)))
    desk.cli("owner", "tune")
    desk.cli("owner", "set", "gate", "on")
    rejected, task = desk.post("decide", text="deploy on Mondays"), desk.post("task_add", text="fix it")
    same_set(desk, old)
    assert [device.post("show", id=rejected["id"])["state"] for device in (desk, old)] == ["refuted", "held"]
    assert old.post("show", id=task["id"])["state"] == "held" and old.found("Mondays") == []
    assert old.remember("ok")["state"] == "asserted"

    desk.cli("owner", "approve", rejected["id"])
    same_set(desk, old)
    assert desk.found("Mondays") == old.found("Mondays") == [rejected["text"]]


def test_old_node_relays_unknown_kinds_and_ignores_unknown_fields(desk, new_old_device, new_device):
    make_key_quick_to_open(desk)
    relay, far = desk.admit(new_old_device("relay")), desk.admit(new_device("far"))
    same_set(desk, relay, far)
    far.stop()
    signer = Signer(desk.home.identity().seed)
    desk.remember("the first entry of its log")

    def write_as_a_later_release(replica):
        claim = Claim(agent="cli", channel="sense", text="a claim with more to it", normalisation=1)
        bodies = [
            {"kind": "kind from the future", "salt": os.urandom(16), "agent": "cli", "data": [1, {"a": 2}]},
            msgspec.msgpack.decode(encode(claim)) | {"field from the future": ["x"]},
        ]
        subject = subject_of(replica.hive.id, claim.text)
        for body in map(msgspec.msgpack.encode, bodies):
            [(seq, parent)] = replica.entries.heads(signer.key)
            entry = sign(
                signer, act=False, seq=seq + 1, parents=[parent], time_ms=0, subject=subject, body=body
            )
            replica.ingest([entry])
        return set(map(msgspec.msgpack.encode, bodies))

    written = edit_store(desk, write_as_a_later_release)
    desk.start().remember("an ordinary memory that follows them")
    same_set(desk, relay)
    desk.stop()
    assert "skipped_bodies" in checks_failed(relay)

    same_set(relay, far.start())
    for device in (relay, far):
        assert device.found("claim") == ["a claim with more to it"]
        assert device.found("ordinary") == ["an ordinary memory that follows them"]
    assert written <= set(bodies_in(far))


def test_nodes_with_the_model_without_it_and_old_agree_on_every_confidence(
    desk, new_old_device, new_device, model_folder
):
    make_key_quick_to_open(desk)
    old, modelled = desk.admit(new_old_device("old")), desk.admit(new_device("modelled"))
    modelled.stop()
    modelled.cli("sync", env={"HIVENODE_MODEL": str(model_folder)})
    work = json.loads((CHECKOUT / "tests/bench/workloads/tuning/shop.json").read_text())
    old.remember_all(memory["text"] for memory in work["memories"])
    same_set(old, desk, modelled)
    for at, item in enumerate(work["restated"][:24] + work["contradicting"][:6]):
        written = (modelled, modelled, desk)[at % 3].remember(item["text"])
        if at % 9 == 0 and written["similar"]:
            modelled.post("relate", new=written["id"], old=written["similar"][0]["id"], relation="distinct")
    for _ in range(2):
        same_set(modelled, desk, old)

    def standings(device):
        found = device.post("search", state="all", limit=1_000)["results"]
        return {memory["id"]: (memory["state"], round(memory["confidence"], 3)) for memory in found}

    assert standings(old) == standings(desk) == standings(modelled)
    assert list(standings(old).values()).count(("corroborated", 0.675)) >= 5
