"""Answers `dispatch`, which makes a task's first offer, and `task_policy`."""

from msgspec.structs import asdict, replace

from hivenode.crdt import limits as format_limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.settings import THOUSAND
from hivenode.crdt.memories.text import subject_of
from hivenode.crdt.tasks import verbs
from hivenode.crdt.tasks import view as task_view
from hivenode.crdt.tasks.bodies import Routing, Wanted
from hivenode.crdt.tasks.holders import holders, running_offer
from hivenode.crdt.tasks.routing import RoutingView, routing_subject
from hivenode.crdt.views.plain_view import Authorship
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.redaction import Redactor
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.vagueness import is_vague_task
from hivenode.node.access.writer import GuardedWriter, destination
from hivenode.node.clock import now_ms
from hivenode.node.dispatch.naming import find_device, members_by_name, named_in
from hivenode.node.dispatch.ranking import Fleet, Job, Ranked, Ranking, policy_for, prepare_for_ranking
from hivenode.node.handlers import handler
from hivenode.node.memories.presenter import DIGITS, MemoryPresenter, kept_from_context
from hivenode.node.presence.sessions import class_named
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.schema.dispatch import Considered, Dispatch, Dispatched, RoutingPolicy, TaskPolicy
from hivenode.node.schema.tasks import Assignee
from hivenode.node.search.engine import SearchEngine
from hivenode.node.tasks.adding import add_task, find_task, set_terms
from hivenode.node.tasks.replies import CallerName, assignee, caller_name, device_name, present_task

_LISTED = 10


@handler
async def dispatch(
    request: Dispatch, hive: ScopedHive, engine: SearchEngine, presence: PresenceTracker
) -> Dispatched:
    text = Redactor().clean(request.text).strip()
    if not text:
        raise HivenodeError("invalid", "the task's text is empty; say what is to be done")
    if request.person and (request.to or request.device or request.work_class or request.system):
        raise HivenodeError(
            "invalid", "a task for a person goes to no agent; leave out `--person` or the limits"
        )
    hive.status.require_ready()
    await prepare_for_ranking()
    await engine.index.caught_up()
    with hive.reading() as reader:
        own, wanted = caller_name(reader, hive.device, request), _wanted(reader, request, text)
        job = _job(reader, request, text, own, wanted)
        fleet = Fleet(reader, presence.roster()[0], now_ms())
        ranked = [] if request.person else Ranking(fleet, job).ranked(engine)
        best = next((each for each in ranked if each.score is not None), None)
        if request.dry_run:
            return _reply(reader, request, job.task, own, ranked, _outcome(reader, request, job, best))

    def write(writer: GuardedWriter) -> Dispatched:
        known = writer.reader.get(job.task.id) if job.task else None
        # Asking again for the same thing must not grow the set.
        view = (
            known
            if known and known.is_live and not (request.tags or request.why)
            else add_task(writer, request)
        )
        before = task_view.task_detail(view).dispatch
        # Asking again gives everyone another turn, but leaves a running offer or a claim alone.
        is_stuck = bool(before and before.passed and not _is_under_way(view, wanted))
        view = set_terms(writer, view, request, None if request.person else wanted, anew=is_stuck)
        if best:
            writer.run(verbs.offer, view.id, best.worker, best.reasons, writer.common_fields | {"why": None})
        view = writer.reader.require(view.id)
        outcome = _outcome(writer.reader, request, job._replace(task=view), None)
        reply = _reply(writer.reader, request, view, own, ranked, outcome)
        reply.remarks += writer.remarks()
        return reply

    return await hive.write(request, write)


def _wanted(reader: ScopedReader, request: Dispatch, text: str) -> Wanted:
    members = members_by_name(reader.authority)
    named = named_in(text, members)
    devices = [seat for name in named.wanted for seat in members[name]]
    not_devices = [seat for name in named.refused for seat in members[name]]
    if request.device:
        devices, not_devices = find_device(reader.authority, request.device), []
    return Wanted(
        devices=tuple(sorted(devices))[: format_limits.NAMED_DEVICES],
        not_devices=tuple(sorted(not_devices))[: format_limits.NAMED_DEVICES],
        agent=request.to and Redactor().clean(request.to).strip(),
        work_class=class_named(request.work_class),
        system=request.system,
        offer_seconds=request.offer_seconds or reader.authority.settings.presence_ttl_seconds // THOUSAND,
    )


def _job(reader: ScopedReader, request: Dispatch, text: str, own: CallerName, wanted: Wanted) -> Job:
    parent = find_task(reader, request.parent) if request.parent else None
    project = destination(
        reader, request, lambda name: Redactor().clean(name).strip(), parent.project if parent else None
    )
    names = reader.project_aliases.group(project) if project else {None}
    same = (view for view in reader.under(subject_of(reader.hive_id, text)) if view.kind == "task")
    task = next((view for view in same if view.project in names), None)
    return Job(text, project, task_view.Dispatch(Authorship(*own, now_ms()), wanted), task)


def _is_under_way(view: MemoryView, wanted: Wanted) -> bool:
    """Whether the task is held, or has a running offer that was made on these terms."""
    earlier = task_view.task_detail(view).dispatch
    has_offer = earlier and earlier.wanted == wanted and running_offer(view, now_ms())
    return bool(has_offer or (view.is_live and holders(view, now_ms())[0]))


def _outcome(
    reader: ScopedReader, request: Dispatch, job: Job, best: Ranked | None
) -> tuple[Assignee | None, list[str]]:
    """Who has the task and why. `best` is who would be offered it, in a dry run."""
    view, wanted, at_ms = job.task, job.dispatch.wanted, now_ms()
    if request.person:
        return None, ["it is for a person, so no agent is offered it"]
    if view and _is_under_way(view, wanted):
        if offer := running_offer(view, at_ms):
            return assignee(reader, offer.to, offer.until_ms, offer.reasons), list(offer.reasons)
        if holder := holders(view, at_ms)[0]:
            return assignee(reader, holder.by, holder.until_ms, []), ["it has already claimed this task"]
    if (
        request.dry_run
        and is_vague_task(job.text)
        and not (view and (view.is_live or view.state == "closed"))
    ):
        return None, ["it would be held for review as too vague; say what is to be done, and to what"]
    if best:
        return assignee(reader, best.worker, None, best.reasons), best.reasons
    if view and not view.is_live and not request.dry_run:
        return None, [f"it is not offered, because {kept_from_context(view, at_ms)}"]
    return None, [f"no {described(reader, wanted)} is present; the task waits, and is offered when one comes"]


def described(reader: ScopedReader, wanted: Wanted) -> str:
    def names(devices: tuple[bytes, ...]) -> str:
        return " or ".join(sorted(device_name(reader, device) for device in devices))

    limits = [
        f"called {wanted.agent}" if wanted.agent else "",
        f"of the class {wanted.work_class}" if wanted.work_class else "",
        f"running on {wanted.system}" if wanted.system else "",
        f"on {names(wanted.devices)}" if wanted.devices else "",
        f"away from {names(wanted.not_devices)}" if wanted.not_devices else "",
    ]
    return " ".join(["suitable agent", *filter(None, limits)])


def present_candidates(reader: ScopedReader, ranked: list[Ranked]) -> list[Considered]:
    return [
        Considered(
            agent=worker.agent,
            session=worker.session,
            device_name=device_name(reader, worker.device),
            score=score and round(score, DIGITS),
            reasons=reasons,
        )
        for worker, score, reasons in ranked[:_LISTED]
    ]


def _reply(
    reader: ScopedReader,
    request: Dispatch,
    view: MemoryView | None,
    own: CallerName,
    ranked: list[Ranked],
    outcome: tuple[Assignee | None, list[str]],
) -> Dispatched:
    return Dispatched(
        task=present_task(MemoryPresenter(reader, now_ms()), view, own) if view else None,
        assignee=outcome[0],
        reasons=outcome[1],
        candidates=present_candidates(reader, ranked),
        dry_run=request.dry_run,
        remarks=[],
    )


def present_policy(reader: ScopedReader, policy: RoutingView) -> RoutingPolicy:
    device = policy.preferred_device
    return RoutingPolicy(
        project=policy.project,
        preferred_device=device_name(reader, device) if device else None,
        allowed_agents=list(policy.allowed_agents),
    )


@handler
async def task_policy(request: TaskPolicy, hive: ScopedHive) -> RoutingPolicy:
    def write(writer: GuardedWriter) -> RoutingPolicy:
        reader = writer.reader
        if (project := writer.project(request)) is None:
            raise HivenodeError("invalid", "a policy belongs to a project; name one with `--project`")
        before = policy_for(reader, project) or RoutingView(project, None, ())
        kept = RoutingView(before.project, None, ()) if request.clear else before
        device, typed = request.preferred_device, request.allowed_agents
        policy = RoutingView(
            before.project,
            find_device(reader.authority, device)[0] if device else kept.preferred_device,
            kept.allowed_agents if typed is None else _agents(writer, typed),
        )
        if policy != before:
            # The agents that a policy limits must not be able to lift it.
            if reader.scope.agent:
                raise HivenodeError(
                    "unauthorized", "a scoped token cannot change a policy; ask the hive's user"
                )
            body = Routing(**asdict(policy), **writer.common_fields)
            writer.append(routing_subject(reader.hive_id, policy.project), body)
        return replace(present_policy(reader, policy), remarks=writer.remarks())

    return await hive.write(request, write)


def _agents(writer: GuardedWriter, typed: list[str]) -> tuple[str, ...]:
    names = (name.strip() for each in typed for name in (writer.clean(each) or "").split(","))
    return tuple(sorted(set(filter(None, names))))
