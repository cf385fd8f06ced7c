"""`review --stats` and `owner tune`. Each test has a project of its own on one node."""

import pytest

from tests.node.hives.people import create_hive

COUNTS = ("held", "approved", "rejected", "rejected_by_policy", "waiting")


@pytest.fixture
def project(request):
    return request.node.name


def decide(device, project, text, **fields):
    return device.post("decide", text=text, project=project, **fields)


def unreasoned(device, project, count, start=0):
    return [decide(device, project, f"use cache number {n}")["id"] for n in range(start, start + count)]


def rows(device, project):
    return {row["reason"]: row for row in device.post("review_stats", project=project)["reasons"]}


def counts(row):
    return tuple(row[name] for name in COUNTS)


def queue(device, project, **fields):
    return [item["id"] for item in device.post("review", project=project, **fields)["items"]]


def tuned(device, project):
    device.cli("owner", "reject", *unreasoned(device, project, 5))
    [policy] = device.cli("owner", "tune", "--project", project)["policies"]
    return policy["id"]


def test_policy_needs_five_verdicts_and_a_tenth_or_fewer_approved(shared, project):
    held = unreasoned(shared, project, 11)
    for verb, ids, is_due in (
        ("reject", held[:4], False),
        ("reject", held[4:5], True),
        ("approve", held[5:6], False),
        ("reject", held[6:10], True),
    ):
        shared.cli("owner", verb, *ids)
        row = rows(shared, project)["no_reason"]
        assert bool(row["proposed_policy"]) == is_due
    assert (counts(row), row["approval_rate"]) == ((11, 1, 9, 0, 1), 0.1)

    acts = shared.post("owner_log")["acts"]
    preview = shared.run(
        "owner", "tune", "--dry-run", "--project", project, env={"HIVENODE_OWNER_PASSPHRASE": ""}
    )
    assert "you approved 1 of 10" in preview.stdout and shared.post("owner_log")["acts"] == acts
    with shared.at_terminal("owner", "tune", "--project", project) as terminal:
        terminal.answer("Sign that?", "n")
        assert terminal.finish() == 1 and "no_reason" in terminal.screen
    assert shared.post("owner_log")["acts"] == acts


def test_policy_rejects_keeps_and_is_undone(shared, project):
    policy = tuned(shared, project)
    assert (
        f"reject writes in {project} that are held for no_reason"
        in shared.post("owner_log")["acts"][-1]["about"]
    )
    kept, approved, mended = (decide(shared, project, f"deploy on day {n}") for n in range(3))
    assert (kept["state"], kept["in_context"]) == ("refuted", False)
    assert "gives no reason" in kept["not_in_context_because"] and policy[:10] in kept["remarks"][0]
    assert kept["text"] in shared.found("deploy", project=project, state="refuted")
    assert queue(shared, project) == [] and kept["id"] in queue(shared, project, rejected=True)
    assert shared.post("activity", fails=True)["items"][0]["error"]["code"] == "rejected"

    assert decide(shared, project, mended["text"], why="it is quiet")["state"] == "active"
    shared.cli("owner", "approve", approved["id"])
    assert shared.post("show", id=approved["id"])["state"] == "active"
    row = rows(shared, project)["no_reason"]
    assert (counts(row), row["policy"]) == ((7, 1, 5, 1, 0), policy)
    shown = shared.run("review", "--stats", "--project", project).stdout
    assert "has rejected 1 write" in shown and "no longer bear out" in shown

    assert shared.refused("owner", "tune", "--undo", "0" * 9)["code"] == "not_found"
    assert shared.cli("owner", "tune", "--undo", policy[:8])["signed"]
    assert queue(shared, project) == [kept["id"]]
    assert decide(shared, project, "deploy on day 9")["state"] == "held"


def test_ended_policy_returns_only_with_new_verdicts(shared, project):
    policy = tuned(shared, project)
    shared.cli("owner", "tune", "--undo", "--project", project)
    assert rows(shared, project)["no_reason"]["proposed_policy"] is None
    shared.cli("owner", "reject", *unreasoned(shared, project, 5, start=5))
    assert rows(shared, project)["no_reason"]["proposed_policy"] == policy


def test_policy_covers_one_reason_in_one_project_and_nothing_meant_for_the_owner(shared, project):
    waiting = decide(shared, project, "deploy at noon")
    tuned(shared, project)
    shared.post("project_alias", alias=f"{project} renamed", name=project)
    assert decide(shared, f"{project} renamed", "deploy at dawn")["state"] == "refuted"
    assert decide(shared, f"{project} apart", "deploy at dawn")["state"] == "held"
    assert decide(shared, project, "fixed it", why="it broke")["state"] == "held"
    assert decide(shared, project, waiting["text"], agent="other")["state"] == "held"
    assert decide(shared, project, "deploy at dawn", for_review=True)["state"] == "held"
    item = {"text": "deploy at dusk", "kind": "decision", "project": project}
    assert shared.post("import_many", tag="t", items=[item])["outcomes"][0]["result"] == "held"

    asked = [shared.remember(f"port {n} is open", project=project, for_review=True)["id"] for n in range(5)]
    shared.cli("owner", "reject", *asked)
    row = rows(shared, project)["for_review"]
    assert (row["rejected"], row["tunable"], row["proposed_policy"]) == (5, False, None)


def test_rejected_reversal_still_replaces_once_released(shared, project):
    names = ("Redis", "Kafka", "Vault", "Nomad", "Consul", "Envoy", "Celery")
    old = [decide(shared, project, f"Use {name}", why="speed")["id"] for name in names]
    shared.cli(
        "owner", "reject", *(decide(shared, project, f"Stop using {n}", why="cost")["id"] for n in names[:5])
    )
    shared.cli("owner", "tune", "--project", project)
    approved, related = (decide(shared, project, f"Stop using {name}", why="cost") for name in names[5:])
    assert approved["state"] == "refuted" and old[5][:10] in " ".join(approved["remarks"])
    assert shared.post("show", id=old[5])["state"] == "active"
    shared.cli("owner", "approve", approved["id"])
    assert shared.post("relate", new=related["id"], old=old[6], relation="replaces")["state"] == "active"
    assert [shared.post("show", id=each)["state"] for each in old[5:]] == ["superseded"] * 2
    # Approving took two acts, and is one verdict.
    assert {reason: counts(row) for reason, row in rows(shared, project).items()} == {
        "reversal": (6, 1, 5, 0, 0)
    }


def test_verdict_on_what_was_not_held_is_not_counted(shared, project):
    decide(shared, project, "deploy at noon")
    shared.cli("owner", "reject", decide(shared, project, "deploy at noon", why="it is quiet")["id"])
    assert rows(shared, project) == {}


def test_each_hive_is_tuned_by_itself(desk):
    create_hive(desk, "team", "shop")
    desk.cli("owner", "reject", *unreasoned(desk, "shop", 5), "--hive", "team")
    assert rows(desk, "shop")["no_reason"]["hive"] == "team"
    assert "hivenode owner tune --hive team" in desk.run("owner", "tune").stdout
    assert desk.cli("owner", "tune", "--hive", "team")["signed"]
    rejected = decide(desk, "shop", "deploy at noon")
    assert rejected["state"] == "refuted" and "--hive team`" in rejected["remarks"][0]
    assert queue(desk, "shop", rejected=True) == [rejected["id"]]


def test_policy_takes_no_credit_for_what_the_owner_rejected(shared, project):
    policy = tuned(shared, project)
    again, new = (decide(shared, project, f"use cache number {n}") for n in (0, 99))
    assert [policy[:10] in " ".join(each["remarks"]) for each in (again, new)] == [False, True]
    assert again["state"] == "refuted"
