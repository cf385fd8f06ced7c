"""Writing to and reading the proposal ledger."""

from collections.abc import Callable
from itertools import islice

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.body import encode
from hivenode.crdt.proposals import verbs
from hivenode.crdt.proposals.bodies import Propose
from hivenode.crdt.proposals.naming import OWNER, event_id
from hivenode.crdt.proposals.view import ProposalView
from hivenode.crdt.views.naming import casefolded
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.clock import now_ms
from hivenode.node.handlers import admin_handler, handler, read_handler
from hivenode.node.home.layout import FIRST
from hivenode.node.proposals.binding import as_id_prefix, held_tasks
from hivenode.node.proposals.compiled import compiled
from hivenode.node.proposals.events import EventBuilder
from hivenode.node.proposals.presenter import ProposalPresenter, evaluation_id, find_proposal
from hivenode.node.schema.fields import WriteFields, omitted_after, page_of
from hivenode.node.schema.proposals import (
    HELD_TASK,
    Compiled,
    LifecycleRequest,
    Mutation,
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
from hivenode.node.tasks.replies import caller_name

_LIST_BYTES = 4 << 20


def _write_fields(request: Mutation) -> WriteFields:
    """The fields that the writer needs for a proposal's event, which has no channel or role.

    `why` is left out too. `EventBuilder` cleans it as a document, so that it keeps its line breaks.
    """
    return WriteFields(agent=request.agent, session=request.session)


def _written(builder: EventBuilder, proposal: bytes, event: str) -> WrittenProposal:
    reader = builder.writer.reader
    view, writer = find_proposal(reader, proposal.hex()), builder.writer
    return ProposalPresenter(reader).present(
        view,
        WrittenProposal,
        idempotency_key=builder.key,
        event=event,
        redacted=writer.redacted,
        remarks=writer.remarks(),
    )


@handler
async def proposal_submit(request: ProposalSubmit, hive: ScopedHive) -> WrittenProposal:
    def write(writer: GuardedWriter) -> WrittenProposal:
        builder = EventBuilder(writer, request)
        proposal = writer.run(verbs.submit, builder.candidate(request))
        return _written(builder, proposal, proposal.hex())

    return await hive.write(_write_fields(request), write)


async def _record(request: ProposalEvaluate | LifecycleRequest, hive: ScopedHive) -> WrittenProposal:
    def write(writer: GuardedWriter) -> WrittenProposal:
        builder, view = EventBuilder(writer, request), find_proposal(writer.reader, request.id)
        writer.reader.require_writable(view.project)
        event, reason = (
            (builder.evaluation(request, view), None)
            if isinstance(request, ProposalEvaluate)
            else builder.lifecycle(request, view)
        )
        writer.run(verbs.record, view, event, reason)
        own = event_id(view.id, hive.device, encode(event))
        events = find_proposal(writer.reader, view.id.hex()).detail.evaluations
        shown = next((evaluation_id(each.entry) for each in events if each.id == own), own.hex())
        return _written(builder, view.id, shown)

    return await hive.write(_write_fields(request), write)


@handler
async def proposal_evaluate(request: ProposalEvaluate, hive: ScopedHive) -> WrittenProposal:
    return await _record(request, hive)


@handler
async def proposal_decide(request: ProposalDecide, hive: ScopedHive) -> WrittenProposal:
    return await _record(request, hive)


@handler
async def proposal_supersede(request: ProposalSupersede, hive: ScopedHive) -> WrittenProposal:
    return await _record(request, hive)


@handler
async def proposal_rollback(request: ProposalRollback, hive: ScopedHive) -> WrittenProposal:
    return await _record(request, hive)


@admin_handler
async def prepare_lifecycle(request: PrepareLifecycle, hive: ScopedHive) -> PreparedLifecycle:
    given: list[LifecycleRequest] = [
        each for each in (request.decide, request.supersede, request.rollback) if each
    ]
    if len(given) != 1:
        raise HivenodeError("invalid", "give exactly one of `decide`, `supersede` and `rollback`")

    def write(writer: GuardedWriter) -> PreparedLifecycle:
        builder = EventBuilder(writer, given[0], by_owner=True)
        view = find_proposal(writer.reader, given[0].id)
        event, reason = builder.lifecycle(given[0], view)
        event = msgspec.structs.replace(event, device=hive.device)
        is_new = writer.run(verbs.record_owners_reason, view, event, reason)
        return PreparedLifecycle(
            proposal=view.id,
            body=encode(event) if is_new else None,
            idempotency_key=builder.key,
            event=event_id(view.id, OWNER, encode(event)).hex(),
            redacted=builder.writer.redacted,
            remarks=builder.writer.remarks(),
        )

    return await hive.write(_write_fields(given[0]), write)


def _hive_field(reader: ScopedReader) -> dict[str, str]:
    """A hive's name is this device's own, so the compiled ledger, which all devices share, never has it."""
    return {} if reader.scope.hive == FIRST else {"hive": reader.scope.hive}


@read_handler
def proposal_show(reader: ScopedReader, request: ProposalShow) -> Proposal:
    return ProposalPresenter(reader).present(
        find_proposal(reader, request.id), Proposal, **_hive_field(reader)
    )


def _task_filter(reader: ScopedReader, request: ProposalList, device: bytes) -> Callable[[Propose], bool]:
    text = (request.task or "").strip()
    if text == HELD_TASK:
        own = caller_name(reader, device, request)
        held = {task.id for task in held_tasks(reader, own, reader.readable, now_ms())}
        return lambda candidate: candidate.task_id in held
    prefix = as_id_prefix(text)

    def passes(candidate: Propose) -> bool:
        if candidate.task_id:
            return bool(prefix and candidate.task_id.hex().startswith(prefix))
        return candidate.task == text

    return passes if text else lambda candidate: True


def _filter(
    reader: ScopedReader, ledger: ProposalPresenter, request: ProposalList, device: bytes
) -> Callable[[ProposalView], bool]:
    lineage = None if request.lineage is None else ledger.lineage(find_proposal(reader, request.lineage))
    is_for_task = _task_filter(reader, request, device)

    def passes(view: ProposalView) -> bool:
        if (candidate := ledger.candidates.get(view.id)) is None or (lineage and view.id not in lineage):
            return False
        status = ledger.status(view)
        asked = (
            (request.kind and casefolded(request.kind), candidate.subject_kind),
            (request.subject, candidate.subject_ref),
            (request.revision, candidate.revision),
            (request.status, status),
        )
        if any(wanted and wanted.strip() != found for wanted, found in asked) or not is_for_task(candidate):
            return False
        if status == "draft" and not (request.drafts or request.status):
            return False
        return not (request.evaluator or request.method) or any(
            request.evaluator in (None, each.agent)
            and casefolded(request.method or each.method) == casefolded(each.method)
            for each in ledger.evaluations(view)
        )

    return passes


@handler
async def proposal_list(request: ProposalList, hive: ScopedHive) -> Proposals:
    return await hive.read_in_thread(lambda reader: _listed(reader, request, hive.device))


def _listed(reader: ScopedReader, request: ProposalList, device: bytes) -> Proposals:
    ledger = ProposalPresenter(reader, reader.projects(request))
    matching = list(filter(_filter(reader, ledger, request, device), ledger.everything))
    listed, room = [], _LIST_BYTES
    for view in page_of(matching, request.offset, request.limit):
        listed.append(ledger.present(view, Proposal, **_hive_field(reader)))
        if (room := room - len(msgspec.json.encode(listed[-1]))) < 0:
            break
    quarantine = (each for view in ledger.everything for each in ledger.quarantine(view))
    return Proposals(
        listed,
        omitted_after(len(matching), request.offset, len(listed)),
        list(islice(quarantine, limits.RESULTS * request.quarantine)),
    )


@read_handler
def proposal_compile(reader: ScopedReader, request: ProposalCompile) -> Compiled:
    ledger = ProposalPresenter(reader, reader.projects(request), narrowest="public")
    return compiled([ledger.present(view, Proposal) for view in reversed(ledger.everything) if view.is_live])
