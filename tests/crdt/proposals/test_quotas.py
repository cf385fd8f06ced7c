"""The limits on what one device adds to one project's ledger."""

import pytest

from fuzz.proposing import AGENT, candidate, proposals
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import ChangeSetting, Grant
from hivenode.crdt.proposals import verbs
from hivenode.crdt.proposals.bodies import AcceptOrReject, Evaluate
from hivenode.crdt.proposals.view import HOUR_MS, ProposalView


def submit(home, key, project="shop"):
    with home.write() as replica:
        return verbs.submit(replica, home.author, candidate(key, project=project))


def record(home, proposal, event):
    with home.write() as replica:
        verbs.record(replica, home.author, ProposalView.of(replica.views.get(proposal)), event)


def reject(world, home, proposal):
    world.govern(home, Grant(device=home.key, agent=AGENT, role="decider"))
    fields = {"agent": AGENT, "key": "reject", "heads": (proposal,), "reason": bytes(16)}
    record(home, proposal, AcceptOrReject(accepts=False, no_evaluation=True, **fields))


def test_drafts_have_a_quota_that_a_decision_frees(world, a1):
    world.govern(a1, ChangeSetting(key="proposal_drafts", value="2"))
    first, _ = submit(a1, "1"), submit(a1, "2")
    a1.alias("store", "shop", space="project")
    for project in ("shop", "store"):
        with pytest.raises(HivenodeError, match=r"2 undecided .* once one is decided") as refusal:
            submit(a1, "3", project)
        assert refusal.value.code == "quota"
    assert submit(a1, "1") == first
    submit(a1, "elsewhere", "blog")
    submit(a1, "global", None)
    reject(world, a1, first)
    submit(a1, "3")


def test_the_rate_says_when_to_try_again_and_spares_retries_and_decisions(world, a1):
    world.govern(a1, ChangeSetting(key="proposal_writes_per_hour", value="2"))
    world.govern(a1, Grant(device=a1.key, agent=AGENT, role="evaluator"))
    first, began_ms = submit(a1, "1"), a1.clock.now_ms
    a1.clock.now_ms += HOUR_MS - 90_000
    evaluation = Evaluate(method="replay", result="pass", agent=AGENT, why="so", key="e")
    record(a1, first, evaluation)
    with pytest.raises(HivenodeError, match=r"2 proposals and evaluations an hour .* in 90 s"):
        submit(a1, "2")
    with pytest.raises(HivenodeError, match="an hour"):
        record(a1, first, Evaluate(method="replay", result="fail", agent=AGENT, why="so", key="f"))
    record(a1, submit(a1, "1"), evaluation)
    reject(world, a1, first)
    submit(a1, "elsewhere", "blog")
    a1.clock.now_ms = began_ms + HOUR_MS
    submit(a1, "2")
    # A clock that is put right does not have to wait for the dates that it gave.
    a1.clock.now_ms = began_ms - 5_000
    submit(a1, "3")


def test_what_a_device_wrote_before_it_heard_of_a_limit_counts_everywhere(world, a1, b1):
    for key in "123":
        submit(b1, key)
    for setting in ("proposal_drafts", "proposal_writes_per_hour"):
        world.govern(a1, ChangeSetting(key=setting, value="1"))
    a1.take_from(b1)
    b1.take_from(a1)
    assert proposals(a1) == proposals(b1) and len(proposals(a1)) == 3
    submit(a1, "its own allowance")
