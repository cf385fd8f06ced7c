"""Agents propose, evaluate and decide. Some events are made by hand, with no regard for the rules."""

import msgspec

from hivenode.crdt.log.body import encode
from hivenode.crdt.proposals import verbs
from hivenode.crdt.proposals.bodies import AcceptOrReject, Evaluate, Propose, Reason, RollBack, Supersede
from hivenode.crdt.proposals.events import seed_for
from hivenode.crdt.proposals.naming import event_id, reason_hash
from hivenode.crdt.proposals.view import ProposalView

AGENT = "claude"
REASON = Reason(agent=AGENT, key="k", why="so")


def candidate(key="k", **fields):
    fields = {"subject_kind": "prompt", "subject_ref": "r", "revision": "1", "change": "say less", **fields}
    return Propose(agent=AGENT, key=key, why="so", **fields)


def proposals(home):
    return [ProposalView.of(view) for view in home.views() if view.kind == "proposal" and view.is_live]


def some_event(home, view, random):
    detail = view.detail
    common = {"agent": AGENT, "why": "so", "key": str(random.randrange(50))}
    heads = random.choice([detail.heads] * 4 + [(view.id,)])
    at_head = {"agent": AGENT, "key": common["key"], "reason": reason_hash(encode(REASON)), "heads": heads}
    considered = tuple(event.entry for event in detail.evaluations[:1])
    accepts = bool(considered) and random.choice([True, True, False])
    seed = seed_for(home.read().entries, random.choice(proposals(home)))
    evaluation = Evaluate(method="replay", result="pass", metrics=(("recall", random.random()),), **common)
    decision = AcceptOrReject(accepts=accepts, considered=considered, no_evaluation=not considered, **at_head)
    return random.choice(
        [evaluation] * 3 + [decision] * 3 + [Supersede(seed=seed, **at_head), RollBack(**at_head)]
    )


def propose(home, random):
    views = proposals(home)
    if not views or random.randrange(6) == 0:
        with home.write() as replica:
            verbs.submit(replica, home.author, candidate(str(random.randrange(3))))
        return
    view = random.choice(views)
    event = some_event(home, view, random)
    with home.write() as replica:
        if random.randrange(3):
            verbs.record(replica, home.author, view, event, random.choice([REASON, None]))
        else:
            grant = random.choice([None, *replica.authority.roles])
            home.author.append(replica, view.id, msgspec.structs.replace(event, grant=grant))


def contest_a_supersession(home, random):
    """A decider supersedes a proposal and then decides it by hand: directly, or by way of a conflict."""
    with home.write() as replica:
        old, new = (
            verbs.submit(replica, home.author, candidate(random.randbytes(8).hex())) for _ in range(2)
        )
    roles = home.read().authority.roles
    grants = [act for act, role in roles.items() if (role.device, role.role) == (home.key, "decider")]
    grant = random.choice(grants or [None])
    common = {"agent": AGENT, "reason": reason_hash(encode(REASON)), "grant": grant}

    def by_hand(event):
        with home.write() as replica:
            home.author.append(replica, old, event)
        return event_id(old, home.key, encode(event))

    def reject(key, *heads):
        return by_hand(AcceptOrReject(accepts=False, no_evaluation=True, key=key, heads=heads, **common))

    seed = seed_for(home.read().entries, ProposalView.of(home.view(new)))
    superseded = by_hand(Supersede(seed=seed, key="supersede", heads=(old,), **common))
    rivals = [reject("rival", old)] if random.choice([True, False]) else []
    reject("again", superseded, *rivals)
