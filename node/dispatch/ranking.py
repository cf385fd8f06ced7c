"""Ranks the present sessions for one task.

A session that breaks a hard limit is not ranked. Each of the others gets points, and every point that matters
comes with a reason in words. The class of work weighs most, so that no amount of knowledge sends a drawing to
a coder while an artist is present. Within a class, knowledge, the checkout and the load decide.

Reasons are signed into the offer, and every member keeps that for ever. So they count memories and never
quote one, and they name no other project.
"""

import asyncio
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from math import exp
from typing import NamedTuple

from msgspec.structs import astuple
from propcache import cached_property

from hivenode.crdt.presence.beats import PresentSession
from hivenode.crdt.tasks.bodies import WorkerName
from hivenode.crdt.tasks.holders import holders, is_by, running_offer
from hivenode.crdt.tasks.routing import RoutingView
from hivenode.crdt.tasks.verbs import has_had_a_turn, is_allowed
from hivenode.crdt.tasks.view import Dispatch, TaskLookup, record_key, task_detail
from hivenode.crdt.views.view import MemoryView
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.dispatch import vocabulary
from hivenode.node.dispatch.examples import counts_by_class
from hivenode.node.dispatch.naming import Named, named_in
from hivenode.node.dispatch.reading import Reading, classes_of, read_request
from hivenode.node.dispatch.vocabulary import GENERAL
from hivenode.node.presence.presenter import PresencePresenter
from hivenode.node.schema.fields import ReadFields
from hivenode.node.search.engine import SearchEngine
from hivenode.node.tasks.knowledge import Evidence, evidence_by_agent, strength
from hivenode.node.text.analyser import terms

# The most points that each consideration gives or takes.
_NAMED, _CLASS, _SYSTEM, _HELD_BEFORE = 6.0, 4.0, 1.5, 2.0
_KNOWLEDGE, _AT_WORK_ON_IT, _RECORD, _IDLE = 2.5, 0.6, 0.8, 0.1
_PROJECT, _PREFERRED, _UNPUSHED, _UP_TO_DATE, _BEHIND = 1.5, 1.3, 0.3, 0.2, 0.6
_PER_CLAIM, _PER_OFFER, _LOAD = 0.5, 0.3, 1.5
# How well a general worker fits any class.
_GENERAL_FIT = 0.3
# A memory that scores less than this shares a word with the request, and no more.
_WEAKEST_EVIDENCE = 0.12
# How quickly evidence earns its points, and the share that evidence from another device keeps.
_STEEPNESS, _OTHER_DEVICE = 4.0, 0.25

# Only the checkout that has such work can finish it.
_ASKED_FOR_WORK = 2.5
_ABOUT_LOCAL_WORK = re.compile(
    r"(?i)\bun(?:pushed|committed)\b|(?:\bnot|\bnever|n[’']?t) (?:\w+ ){0,2}(?:pushed|committed)\b"
    r"|\blocal (?:commits?|branch|changes)\b|\bonly local\b|\bhalf[- ](?:done|finished)\b|\bwip\b"
)

_Points = Iterator[tuple[float, str]]


class Job(NamedTuple):
    text: str
    project: str | None
    dispatch: Dispatch
    # None in a dry run of a new task.
    task: MemoryView | None


class Ranked(NamedTuple):
    worker: WorkerName
    # None if it breaks a hard limit, which is then its one reason.
    score: float | None
    reasons: list[str]


def policy_for(reader: ScopedReader, project: str | None) -> RoutingView | None:
    names = reader.project_aliases.group(project) if project else ()
    return next((policy for policy in reader.routing_policies() if policy.project in names), None)


def _fit(work_class: str, needed: str) -> float:
    if work_class == needed:
        return 1
    return _GENERAL_FIT if work_class == GENERAL else vocabulary.STAND_INS.get((work_class, needed), 0)


class Fleet:
    """The sessions that are present, and the work that they have, as of one snapshot."""

    def __init__(self, reader: ScopedReader, sessions: list[PresentSession], at_ms: int) -> None:
        self.reader, self.at_ms = reader, at_ms
        self.presenter = PresencePresenter(reader, sessions, reader.readable)
        named = [(self.presenter.worker_name(each), each) for each in self.presenter.sessions]
        # `here` with no session describes an agent. If the agent has real sessions, it is no further worker.
        with_sessions = {(name.device, name.agent) for name, _ in named if name.session}
        self.workers = {
            name: each
            for name, each in named
            if name.session or (name.device, name.agent) not in with_sessions
        }

    @cached_property
    def _offers(self) -> list[tuple[bytes, WorkerName]]:
        dispatched = self.reader.look_up(TaskLookup.DISPATCHED)
        return [(view.id, offer.to) for view in dispatched if (offer := running_offer(view, self.at_ms))]

    def offered_to(self, worker: WorkerName) -> list[bytes]:
        return [task for task, to in self._offers if is_by(to, *astuple(worker))]

    @cached_property
    def _abandoned(self) -> Counter[tuple[bytes, str]]:
        """How many open tasks each agent has let its lease run out on."""
        leased = self.reader.look_up(TaskLookup.STATUS, "leased")
        last = (task_detail(view).leases[0].by for view in leased if holders(view, self.at_ms)[0] is None)
        return Counter((by.device, by.agent) for by in last)

    def record_of(self, worker: WorkerName) -> tuple[int, int]:
        """How many tasks a worker's agent has finished, and how many it claimed and left."""

        def count(*, has_finished: bool) -> int:
            key = record_key(worker.device, worker.agent, has_finished=has_finished)
            return len(list(islice(self.reader.look_up(TaskLookup.RECORD, key), limits.RECORD_TASKS)))

        return count(has_finished=True), count(has_finished=False) + self._abandoned[
            worker.device, worker.agent
        ]


class Ranking:
    def __init__(self, fleet: Fleet, job: Job, *, most_offers: int | None = None) -> None:
        """With `most_offers`, a worker that has that many open is not ranked."""
        self._fleet, self._job, self._reader, self._most_offers = fleet, job, fleet.reader, most_offers
        self._projects = self._reader.project_aliases.group(job.project) if job.project else set()
        self._policy = policy_for(self._reader, job.project)

    def obstacle(self, worker: WorkerName) -> str | None:
        """The hard limit that a worker breaks, if any."""
        activity, dispatch = self._fleet.workers[worker].activity, self._job.dispatch
        wanted, allowed = dispatch.wanted, self._policy.allowed_agents if self._policy else ()
        asked_class = classes_of(wanted.work_class)
        obstacles = {
            "it takes no offers: its class is none, its token only reads, or its node needs an upgrade": (
                not activity.takes
            ),
            "its token is for other projects": (
                activity.takes != "any" and activity.project not in self._projects
            ),
            "it asked for this task": dispatch.by.session and is_by(dispatch.by, *astuple(worker)),
            "it is not the agent or on the device that was named": not is_allowed(
                self._reader.authority, dispatch, worker
            ),
            "the project's policy does not allow this agent": (
                allowed and worker.agent.casefold() not in map(str.casefold, allowed)
            ),
            "it is not of the class that was asked for": (
                asked_class and set(asked_class).isdisjoint(classes_of(activity.work_class or GENERAL))
            ),
            "it is not on the system that was asked for": wanted.system not in (None, activity.system),
            "it has had its turn": has_had_a_turn(dispatch, worker),
            "it has other offers to answer first": (
                self._most_offers and len(self._fleet.offered_to(worker)) >= self._most_offers
            ),
        }
        if reason := next((reason for reason, applies in obstacles.items() if applies), None):
            return reason
        # This comes last because it reads the text, which a node would do each second for all that wait.
        return "the request rules it out" if worker.agent in self._named_agents.refused else None

    @cached_property
    def _named_agents(self) -> Named:
        return named_in(self._job.text, (worker.agent for worker in self._fleet.workers))

    def _read(self) -> Reading:
        present = (
            name for each in self._fleet.workers.values() for name in classes_of(each.activity.work_class)
        )
        reading = read_request(self._job.text, present)
        asked = classes_of(self._job.dispatch.wanted.work_class)
        return reading._replace(chances=dict.fromkeys(asked, 1 / len(asked))) if asked else reading

    def ranked(self, engine: SearchEngine) -> list[Ranked]:
        """Every session, the best first. This reads the index, so it must run on the event loop."""
        job, ranked = self._job, []
        obstacles = {worker: self.obstacle(worker) for worker in self._fleet.workers}
        if all(obstacles.values()):
            return [Ranked(worker, None, [obstacle or ""]) for worker, obstacle in obstacles.items()]
        text, covered = job.text[: limits.DISPATCH_CHARS], ReadFields(project=job.project)
        evidence = evidence_by_agent(self._reader, engine, text, covered, self._fleet.at_ms)
        reading = self._read()
        for worker, obstacle in obstacles.items():
            if obstacle:
                ranked.append(Ranked(worker, None, [obstacle]))
                continue
            points = [
                *[(_NAMED, "the request names it")] * (worker.agent in self._named_agents.wanted),
                *self._for_class(worker, reading),
                *self._for_system(worker, reading),
                *self._for_knowledge(worker, evidence.get(worker.agent, [])),
                *self._for_checkout(worker),
                *self._for_work(worker),
            ]
            ranked.append(Ranked(worker, sum(each for each, _ in points), [why for _, why in points if why]))
        # Every node must break a tie in the same way.
        ranked.sort(key=lambda each: (each.worker.device, each.worker.agent, each.worker.session or ""))
        return sorted(ranked, key=lambda each: (each.score is None, -round(each.score or 0, 2)))

    def _for_class(self, worker: WorkerName, reading: Reading) -> _Points:
        typed, best = self._fleet.workers[worker].activity.work_class, reading.work_class
        own = classes_of(typed) or [GENERAL]
        fit = sum(
            chance * max(_fit(name, needed) for name in own) for needed, chance in reading.chances.items()
        )
        described = f"its class is {', '.join(own)}" if typed else "it has given no class"
        if best is None:
            yield _CLASS * fit, f"{described}, and the request shows no clear one"
        else:
            yield (
                _CLASS * fit,
                f"this is {best} work, {'and' if best in own or GENERAL in own else 'though'} {described}",
            )

    def _for_system(self, worker: WorkerName, reading: Reading) -> _Points:
        system, needed = self._fleet.workers[worker].activity.system, reading.systems
        if self._job.dispatch.wanted.system:
            yield 0, f"it runs on {system}, as asked"
        elif needed and system:
            points = _SYSTEM * (1 - 0.9 * sum(reading.chances.get(name, 0) for name in vocabulary.DESK_WORK))
            if system in needed:
                yield points, f"it runs on {system}, which the request is about"
            else:
                yield (
                    -points,
                    f"it runs on {system}, though the request is about {' and '.join(sorted(needed))}",
                )

    def _for_knowledge(self, worker: WorkerName, evidence: list[Evidence]) -> _Points:
        activity = self._fleet.workers[worker].activity
        # What an agent of the same name learnt on another device may be about another setup.
        scores = [
            piece.closeness * (1 if piece.voice.device == worker.device else _OTHER_DEVICE)
            for piece in evidence
            if piece.closeness >= _WEAKEST_EVIDENCE
        ]
        if scores:
            memories = "1 related memory" if len(scores) == 1 else f"{len(scores)} related memories"
            # What its agent knows is all there is to tell what a class with no vocabulary is for.
            points = _KNOWLEDGE + _CLASS / 2 * any(
                map(vocabulary.is_unknown, classes_of(activity.work_class))
            )
            yield points * (1 - exp(-_STEEPNESS * strength(scores))), f"its agent stands for {memories}"
        doing = set(terms(" ".join([activity.intent or "", *activity.files[:20]]))) & self._terms
        if len(doing) >= min(2, len(self._terms) or 1):
            yield _AT_WORK_ON_IT, "it is at work on something related"

    @cached_property
    def _terms(self) -> set[str]:
        return set(terms(self._job.text[: limits.DISPATCH_CHARS]))

    def _for_checkout(self, worker: WorkerName) -> _Points:
        workers, policy = self._fleet.workers, self._policy
        if self._job.dispatch.wanted.devices:
            yield 0, "it is on the device that was named"
        preferred = policy.preferred_device if policy else None
        if preferred and self._reader.authority.seat(preferred).device == worker.device:
            yield _PREFERRED, "it is on the project's preferred device"
        if not self._projects:
            return
        if workers[worker].activity.project not in self._projects:
            mates = (each for name, each in workers.items() if name.device == worker.device)
            if any(each.activity.project in self._projects for each in mates):
                yield _PROJECT / 3, "its device has the project, though it is not at work there"
            else:
                yield 0, "it is not at work in the project"
            return
        yield _PROJECT, "it is at work in the project"
        if (checkout := workers[worker].activity.checkout) is None:
            return
        if checkout.unpushed or checkout.changed:
            points = (
                _ASKED_FOR_WORK
                if _ABOUT_LOCAL_WORK.search(self._job.text[: limits.DISPATCH_CHARS])
                else _UNPUSHED
            )
            yield points * (1 if checkout.unpushed else 0.5), "its checkout has unpushed work"
        if checkout.behind:
            commits = "1 commit" if checkout.behind == 1 else f"{checkout.behind:,} commits"
            yield -_BEHIND * min(0.5 + checkout.behind / 20, 1), f"its checkout is {commits} behind"
        elif checkout.behind == 0:
            yield _UP_TO_DATE, "its checkout is up to date"

    def _for_work(self, worker: WorkerName) -> _Points:
        fleet, task = self._fleet, self._job.task
        present = fleet.workers[worker]
        if task and any(is_by(lease.by, *astuple(worker)) for lease in task_detail(task).leases):
            yield _HELD_BEFORE, "it held this task until its lease ran out"
        held = len(fleet.presenter.tasks_held_by(present))
        offered = len([each for each in fleet.offered_to(worker) if not task or each != task.id])
        others = "1 other task" if held + offered == 1 else f"{held + offered} other tasks"
        load = f"it holds or has been offered {others}" if held or offered else "it has no other task"
        yield -min(_PER_CLAIM * held + _PER_OFFER * offered, _LOAD), load
        finished, left = fleet.record_of(worker)
        if finished or left:
            share = (finished + 1) / (finished + left + 2)
            yield _RECORD * (share - 0.5), f"its agent has finished {finished} of its {finished + left} tasks"
        # A session hears at its next hook, which comes sooner if it is busy with its user.
        yield -_IDLE * present.age_ms / self._reader.authority.settings.presence_ttl_seconds, ""


async def prepare_for_ranking() -> None:
    await asyncio.to_thread(counts_by_class)
