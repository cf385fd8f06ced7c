"""Writing to and reading the proposal ledger."""

from collections.abc import Callable
from itertools import islice

import msgspec

from hivenode.crdt import bodies, limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory.text import folded
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.proposals import verbs
from hivenode.crdt.proposals.naming import OWNER, event_id
from hivenode.node.access.lens import Lens
from hivenode.node.access.tokens import UNBOUNDED, Scope
from hivenode.node.api.handlers import handler, reader
from hivenode.node.guard.events import Clerk
from hivenode.node.node import Node
from hivenode.node.presenting.compiled import compiled
from hivenode.node.presenting.proposals import Ledger, evaluation_id, find_proposal
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.proposals import (
    Compiled,
    LifecycleRequest,
    PreparedLifecycle,
    PrepareLifecycle,
    Proposal,
    ProposalCompile,
    ProposalDecide,
    ProposalEvaluate,
    ProposalList,
    ProposalRollback,
    Proposals,
    ProposalShow,
    ProposalSubmit,
    ProposalSupersede,
    WrittenProposal,
)

_LIST_BYTES = 4 << 20


def _written(lens: Lens, clerk: Clerk, proposal: bytes, event: str) -> WrittenProposal:
    view, pen = find_proposal(lens, proposal.hex()), clerk.pen
    return Ledger(lens).present(
        view,
        WrittenProposal,
        idempotency_key=clerk.key,
        event=event,
        redacted=pen.redacted,
        remarks=pen.remarks(),
    )


@handler
async def proposal_submit(node: Node, request: ProposalSubmit, scope: Scope) -> WrittenProposal:
    def write(lens: Lens) -> WrittenProposal:
        clerk = Clerk(node, lens, request)
        proposal = verbs.submit(lens.replica, node.author, clerk.candidate(request))
        return _written(lens, clerk, proposal, proposal.hex())

    return await node.write(scope, write)


async def _record(node: Node, request: ProposalEvaluate | LifecycleRequest, scope: Scope) -> WrittenProposal:
    def write(lens: Lens) -> WrittenProposal:
        clerk, view = Clerk(node, lens, request), find_proposal(lens, request.id)
        lens.require_writable(view.project)
        event, reason = (
            (clerk.evaluation(request), None)
            if isinstance(request, ProposalEvaluate)
            else clerk.lifecycle(request, view)
        )
        verbs.record(lens.replica, node.author, view, event, reason)
        own = event_id(view.id, node.author.key, bodies.encode(event))
        events = verbs.detail_of(find_proposal(lens, view.id.hex())).evaluations
        shown = next((evaluation_id(each.entry) for each in events if each.id == own), own.hex())
        return _written(lens, clerk, view.id, shown)

    return await node.write(scope, write)


@handler
async def proposal_evaluate(node: Node, request: ProposalEvaluate, scope: Scope) -> WrittenProposal:
    return await _record(node, request, scope)


@handler
async def proposal_decide(node: Node, request: ProposalDecide, scope: Scope) -> WrittenProposal:
    return await _record(node, request, scope)


@handler
async def proposal_supersede(node: Node, request: ProposalSupersede, scope: Scope) -> WrittenProposal:
    return await _record(node, request, scope)


@handler
async def proposal_rollback(node: Node, request: ProposalRollback, scope: Scope) -> WrittenProposal:
    return await _record(node, request, scope)


@handler
async def prepare_lifecycle(node: Node, request: PrepareLifecycle) -> PreparedLifecycle:
    given: list[LifecycleRequest] = [
        each for each in (request.decide, request.supersede, request.rollback) if each
    ]
    if len(given) != 1:
        raise HivenodeError("invalid", "give exactly one of `decide`, `supersede` and `rollback`")

    def write(lens: Lens) -> PreparedLifecycle:
        clerk, view = Clerk(node, lens, given[0]), find_proposal(lens, given[0].id)
        event, reason = clerk.lifecycle(given[0], view)
        event = msgspec.structs.replace(event, device=node.author.key)
        if not (is_retry := verbs.is_retry(lens.replica, view.id, OWNER, event)):
            verbs.require_in_turn(lens.replica, view, event)
            node.author.append(lens.replica, view.id, reason)
        return PreparedLifecycle(
            proposal=view.id,
            body=None if is_retry else bodies.encode(event),
            idempotency_key=clerk.key,
            event=event_id(view.id, OWNER, bodies.encode(event)).hex(),
            redacted=clerk.pen.redacted,
            remarks=clerk.pen.remarks(),
        )

    return await node.write(UNBOUNDED, write)


@reader
def proposal_show(lens: Lens, request: ProposalShow) -> Proposal:
    return Ledger(lens).present(find_proposal(lens, request.id), Proposal)


def _filter(lens: Lens, ledger: Ledger, request: ProposalList) -> Callable[[MemoryView], bool]:
    lineage = None if request.lineage is None else ledger.lineage(find_proposal(lens, request.lineage))

    def passes(view: MemoryView) -> bool:
        if (candidate := ledger.candidates.get(view.id)) is None or (lineage and view.id not in lineage):
            return False
        status = ledger.status(view)
        asked = (
            (request.kind and folded(request.kind), candidate.subject_kind),
            (request.subject, candidate.subject_ref),
            (request.revision, candidate.revision),
            (request.status, status),
        )
        if any(wanted and wanted.strip() != found for wanted, found in asked):
            return False
        if status == "draft" and not (request.drafts or request.status):
            return False
        return not (request.evaluator or request.method) or any(
            request.evaluator in (None, each.agent)
            and folded(request.method or each.method) == folded(each.method)
            for each in ledger.evaluations(view)
        )

    return passes


@reader
def proposal_list(lens: Lens, request: ProposalList) -> Proposals:
    ledger = Ledger(lens, lens.projects(request))
    matching = list(filter(_filter(lens, ledger, request), ledger.everything))
    listed, room = [], _LIST_BYTES
    for view in matching[: bounded(request.limit)]:
        listed.append(ledger.present(view, Proposal))
        if (room := room - len(msgspec.json.encode(listed[-1]))) < 0:
            break
    quarantine = (each for view in ledger.everything for each in ledger.quarantine(view))
    return Proposals(
        listed, len(matching) - len(listed), list(islice(quarantine, limits.RESULTS * request.quarantine))
    )


@reader
def proposal_compile(lens: Lens, request: ProposalCompile) -> Compiled:
    ledger = Ledger(lens, lens.projects(request), narrowest="public")
    return compiled([ledger.present(view, Proposal) for view in reversed(ledger.everything) if view.is_live])
