"""Agents propose, evaluate and decide. Some events are made by hand, with no regard for the rules."""

import msgspec

from fuzz.home import HOUR_MS
from hivenode.crdt.log.body import encode
from hivenode.crdt.proposals.bodies import (
    AcceptOrReject,
    Evaluate,
    EvidenceItem,
    Propose,
    Reason,
    RollBack,
    Supersede,
)
from hivenode.crdt.proposals.naming import event_id, reason_hash, seed_of

AGENT = "claude"
REASON = Reason(agent=AGENT, key="k", why="so")
_ROLLBACK_REASON = Reason(agent=AGENT, key="k", why="so", revision="2", reference="abc")
_EVIDENCE = EvidenceItem(
    label="run",
    digest=bytes(32),
    size=4,
    media_type="text/plain",
    visibility="internal",
    retention_days=7,
    content="0.82",
)


def candidate(key="k", **fields):
    fields = {"subject_kind": "prompt", "subject_ref": "r", "revision": "1", "change": "say less", **fields}
    return Propose(agent=AGENT, key=key, why="so", **fields)


def proposals(home):
    return [home.release.proposal(view) for view in home.views() if view.kind == "proposal" and view.is_live]


def _seed(home, view):
    entry = home.read().entries.get(view.detail.candidate.entry)
    return seed_of(entry.author, entry.body)


def _submit(home, body):
    before, head = {view.id for view in home.views()}, home.read().entries.heads(home.key)
    with home.write() as replica:
        proposal = home.release.proposal_verbs.submit(replica, home.author, home.release.body(body))
    if proposal not in before and home.read().entries.heads(home.key) != head and not home.is_outdated:
        _check_allowance(home, body.project)
    return proposal


def _check_allowance(home, project):
    """A new proposal has left its device within the owner's two limits."""
    details = [view.detail for view in proposals(home) if view.project == project]
    drafts = [each for each in details if each.state.status == "draft" and each.candidate.author == home.key]
    recent = [
        event
        for each in details
        for event in (each.candidate, *each.evaluations)
        if event.author == home.key and 0 <= home.clock() - event.time_ms < HOUR_MS
    ]
    settings = home.authority.settings
    assert len(drafts) * 1_000 <= settings.proposal_drafts
    assert len(recent) * 1_000 <= settings.proposal_writes_per_hour


def _some_candidate(views, random):
    earlier, task = views[0].id if views else None, bytes(16)
    fields = random.choice(
        [{}] * 2
        + [
            {"task": task.hex(), "task_id": task, "commit": "1a2b3c4"},
            {"project": "app", "evidence": (_EVIDENCE,)},
            *[{"supersedes": earlier, "retries": earlier}] * 2,
        ]
    )
    return candidate(str(random.randrange(4)), **fields)


def some_event(home, view, random):
    detail = view.detail
    common = {"agent": AGENT, "why": "so", "key": str(random.randrange(50))}
    heads = random.choice([detail.heads] * 4 + [(view.id,)])
    at_head = {"agent": AGENT, "key": common["key"], "reason": reason_hash(encode(REASON)), "heads": heads}
    considered = tuple(event.entry for event in detail.evaluations[:1])
    accepts = bool(considered) and random.choice([True, True, False])
    seed = _seed(home, random.choice(proposals(home)))
    common |= random.choice([{}, {"links": ("https://example.com/run",), "evidence": (_EVIDENCE,)}])
    at_head["device"] = random.choice([None, home.key])
    evaluation = Evaluate(method="replay", result="pass", metrics=(("recall", random.random()),), **common)
    decision = AcceptOrReject(accepts=accepts, considered=considered, no_evaluation=not considered, **at_head)
    return random.choice(
        [evaluation] * 3 + [decision] * 3 + [Supersede(seed=seed, **at_head), RollBack(**at_head)]
    )


def propose(home, random):
    views = proposals(home)
    if not views or random.randrange(6) == 0:
        _submit(home, _some_candidate(views, random))
        return
    carry_on(random.choice(views).id, home, random)


def carry_on(proposal, home, random):
    view = home.release.proposal(home.view(proposal))
    event = some_event(home, view, random)
    with home.write() as replica:
        if random.randrange(3):
            bodies = map(home.release.body, (event, random.choice([REASON, _ROLLBACK_REASON, None])))
            home.release.proposal_verbs.record(replica, home.author, view, *bodies)
        else:
            grant = random.choice([None, *replica.authority.roles])
            home.author.append(replica, view.id, msgspec.structs.replace(event, grant=grant))


def contest_a_supersession(home, random):
    """A decider supersedes a proposal and then decides it by hand: directly, or by way of a conflict."""
    with home.write() as replica:
        bodies = (home.release.body(candidate(random.randbytes(8).hex())) for _ in range(2))
        old, new = (home.release.proposal_verbs.submit(replica, home.author, body) for body in bodies)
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

    seed = _seed(home, home.release.proposal(home.view(new)))
    superseded = by_hand(Supersede(seed=seed, key="make-way", heads=(old,), **common))
    rivals = [reject("rival", old)] if random.choice([True, False]) else []
    reject("again", superseded, *rivals)


def submit_another(home, random):
    _submit(home, candidate(random.randbytes(8).hex()))
