"""What a peer's hand-made events gain."""

import pytest
from msgspec.structs import replace

from fuzz import checks
from fuzz.proposing import AGENT, candidate
from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import Grant
from hivenode.crdt.log.body import encode as encode_body
from hivenode.crdt.proposals import verbs
from hivenode.crdt.proposals.bodies import AcceptOrReject, Evaluate, RollBack, Supersede
from hivenode.crdt.proposals.events import seed_for
from hivenode.crdt.proposals.naming import proposal_id, seed_of
from hivenode.crdt.proposals.rules import ONLY_THE_OWNER
from hivenode.crdt.proposals.view import ProposalView

WHO = {"agent": AGENT, "why": "so", "key": "k2"}
EVALUATION = Evaluate(method="replay", result="pass", **WHO)


@pytest.fixture
def proposal(a1):
    with a1.write() as replica:
        return verbs.submit(replica, a1.author, candidate())


def grant(world, home, role, **fields):
    return world.govern(home, Grant(device=home.key, agent=AGENT, role=role, **fields)).id


def view_of(home, proposal):
    return ProposalView.of(home.view(proposal))


def by_hand(home, proposal, body):
    with home.write() as replica:
        return home.author.append(replica, proposal, body)


def test_inconsistent_events_are_quarantined_and_the_rest_stand(world, a1, proposal):
    evaluator, decider = grant(world, a1, "evaluator"), grant(world, a1, "decider")
    good = by_hand(a1, proposal, replace(EVALUATION, grant=evaluator))
    at_head = {"heads": (proposal,), "reason": bytes(16), "grant": decider, **WHO}
    accept = AcceptOrReject(accepts=True, considered=(good.id,), **at_head)
    bad = [
        EVALUATION,
        replace(EVALUATION, grant=evaluator, agent="other"),
        replace(EVALUATION, grant=evaluator, metrics=(("m", float("nan")),)),
        replace(EVALUATION, grant=evaluator, why="\x1b[2J"),
        replace(accept, grant=evaluator),
        replace(accept, considered=()),
        replace(accept, considered=(bytes(32),)),
        replace(accept, heads=(bytes(16),)),
        replace(accept, heads=(proposal, bytes(16))),
        RollBack(**at_head),
        Supersede(seed=seed_for(a1.read().entries, view_of(a1, proposal)), **at_head),
        candidate(change="something else"),
    ]
    entries = {by_hand(a1, proposal, body).id for body in bad}
    view = view_of(a1, proposal)
    assert (view.text, view.detail.state.status, len(view.detail.evaluations)) == ("say less", "draft", 1)
    assert {entry for entry, diagnostic in view.detail.quarantine if diagnostic.isprintable()} == entries
    by_hand(a1, proposal, accept)
    assert view_of(a1, proposal).detail.state.status == "accepted"
    overturn = replace(accept, accepts=False, heads=(proposal, *view_of(a1, proposal).detail.heads))
    by_hand(a1, proposal, overturn)
    assert view_of(a1, proposal).detail.state.status == "accepted"
    checks.check_order_is_irrelevant(world, a1)


def test_a_flawed_candidate_shows_no_text(a1):
    body = candidate(change="\x1b[2J")
    proposal = proposal_id(a1.hive.id, body, seed_of(a1.key, encode_body(body)))
    by_hand(a1, proposal, body)
    assert (view_of(a1, proposal).text, view_of(a1, proposal).detail.state.status) == ("", "quarantined")


def test_a_fork_cannot_date_an_event_before_its_grants_withdrawal(world, a1, proposal):
    evaluator = grant(world, a1, "evaluator")
    fork = world.clone(a1)
    kept = by_hand(a1, proposal, replace(EVALUATION, grant=evaluator))
    grant(world, a1, "evaluator", withdraws=True, keep=(kept.position,))
    by_hand(fork, proposal, replace(EVALUATION, grant=evaluator, result="fail"))
    a1.take_from(fork)
    detail = view_of(a1, proposal).detail
    assert ([event.entry for event in detail.evaluations], detail.quarantined) == ([kept.id], 1)


def test_evaluations_have_a_quota_that_leaves_room_to_decide(world, a1, proposal, monkeypatch):
    monkeypatch.setattr(limits, "EVALUATIONS", 3)
    evaluator, _ = grant(world, a1, "evaluator"), grant(world, a1, "decider")
    for number in range(5):
        by_hand(a1, proposal, replace(EVALUATION, grant=evaluator, key=str(number)))
    assert view_of(a1, proposal).detail.quarantined == 2
    with pytest.raises(HivenodeError, match="3 evaluations"), a1.write() as replica:
        verbs.record(replica, a1.author, view_of(a1, proposal), EVALUATION)
    with a1.write() as replica:
        rejection = AcceptOrReject(
            heads=(proposal,), reason=bytes(16), accepts=False, no_evaluation=True, **WHO
        )
        verbs.record(replica, a1.author, view_of(a1, proposal), rejection)
    assert view_of(a1, proposal).detail.state.status == "rejected"


@pytest.mark.parametrize("route", ["directly", "by a conflict", "by a conflict and a rollback", "by a cycle"])
def test_only_the_owner_decides_what_has_been_superseded(world, a1, proposal, route):
    decider = grant(world, a1, "decider", spares_superseded=True)
    common = {"reason": bytes(16), "agent": AGENT, "grant": decider}
    evaluation = by_hand(a1, proposal, replace(EVALUATION, grant=grant(world, a1, "evaluator")))
    with a1.write() as replica:
        successor = verbs.submit(replica, a1.author, candidate("another"))

    def heads():
        return view_of(a1, proposal).detail.heads

    def supersede(old, new, at):
        seed = seed_for(a1.read().entries, view_of(a1, new))
        by_hand(a1, old, Supersede(seed=seed, heads=at, key="supersede", **common))

    accept = AcceptOrReject(accepts=True, considered=(evaluation.id,), heads=(proposal,), key="a", **common)
    by_hand(a1, proposal, accept)
    accepted = heads()
    supersede(proposal, successor, accepted)
    if "conflict" in route:
        by_hand(a1, proposal, RollBack(heads=accepted, key="rival", **common))
    if "rollback" in route:
        # Two rollbacks resolve the conflict, and make another in which neither side is a supersession.
        sides = heads()
        for key in ("one", "other"):
            by_hand(a1, proposal, RollBack(heads=sides, key=key, **common))
    if "cycle" in route:
        supersede(successor, proposal, (successor,))
    before, again = view_of(a1, proposal).detail.state, replace(accept, heads=heads(), key="again")
    assert before.status == ("conflicted" if "conflict" in route else "superseded")
    with pytest.raises(HivenodeError, match="superseded"), a1.write() as replica:
        verbs.record(replica, a1.author, view_of(a1, proposal), again)
    entry = by_hand(a1, proposal, again)
    detail = view_of(a1, proposal).detail
    assert (detail.state, detail.quarantine) == (before, ((entry.id, ONLY_THE_OWNER),))
    world.govern(a1, replace(again, grant=None), proposal)
    state = view_of(a1, proposal).detail.state
    assert (state.status, state.was_superseded) == ("accepted", False)
    checks.check_order_is_irrelevant(world, a1)
