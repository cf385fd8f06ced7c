"""Routes the operations that look after the whole node.

Their replies describe the first hive, and add the rest.
"""

import asyncio
from contextlib import suppress

from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.node.advice import with_hive_option
from hivenode.node.hive import Hive
from hivenode.node.hives.accepting import accept_after_first_sync
from hivenode.node.hives.reach import Target
from hivenode.node.hives.summaries import summaries
from hivenode.node.routing.call import Call
from hivenode.node.schema.health import (
    Checkup,
    Diagnosis,
    Doctor,
    NodeStatus,
    Reindex,
    Reindexed,
    Status,
    Sync,
    Synced,
)


def _about(call: Call, hive: Hive, text: str) -> str:
    """A further hive's message, with its commands pointed at that hive."""
    name = call.hives.name_of(hive.id)
    return f"in the hive {name}: {with_hive_option(text, name)}"


async def status(call: Call, request: Status) -> NodeStatus:
    first, *others = call.reach.everywhere()
    reply = await call.to(first, request)
    for target in others:
        own = await call.to(target, request)
        reply.memories += own.memories if call.scope.projects else 0
        if not call.scope.projects:
            reply.warnings += [
                _about(call, target.hive, each)
                for each in own.warnings
                if each not in call.node.listener.warnings
            ]
            reply.join_requests += [_about(call, target.hive, each) for each in own.join_requests]
    if not call.scope.id:
        reply.hives = summaries(call.hives, call.scope)
        reply.warnings += [
            each.problem
            for each in reply.hives
            if each.is_missing and each.problem and each.problem not in reply.warnings
        ]
    return reply


async def sync(call: Call, request: Sync) -> Synced:
    """The first hive goes first, since that is where the person's other devices tell of theirs."""
    hives = call.hives

    async def sync_another(hive: Hive) -> Synced | None:
        # A hive that refuses to sync, as one does that has yet to admit this device, is named by `status`.
        with suppress(HivenodeError):
            own = await call.to(Target.of(hive, call.scope), request)
            await accept_after_first_sync(hives, hive)
            # One of the person's devices that has left the hive is not expected to answer.
            closed_to = hives.choices.placements.closed_to
            own.unreachable = [
                replace(peer, problem=_about(call, hive, peer.problem or "it did not answer"))
                for peer in own.unreachable
                if hive.id not in closed_to(bytes.fromhex(peer.device))
                or bytes.fromhex(peer.device) not in hives.own_devices()
            ]
            return own
        return None

    try:
        reply = await call.to(Target.of(hives.first, call.scope), request)
    finally:
        await hives.open_all()
        others = await asyncio.gather(*map(sync_another, hives.all()[1:]))
    for own in filter(None, others):
        reply.entries += own.entries
        reply.wanted_bodies += own.wanted_bodies
        reply.unconfirmed = list(dict.fromkeys([*reply.unconfirmed, *own.unconfirmed]))
        # A device is in sync only if it is so in every hive that the two share.
        missed = {peer.device: peer for peer in (*own.unreachable, *reply.unreachable)}
        synced = {peer.device: peer for peer in (*own.synced, *reply.synced) if peer.device not in missed}
        reply.synced, reply.unreachable = list(synced.values()), list(missed.values())
    return reply


async def doctor(call: Call, request: Doctor) -> Checkup:
    await call.hives.open_all()
    first, *others = call.hives.all()
    reply = Checkup(ok=False, findings=[], entries=0)
    if not first.membership.damage:
        reply = await call.to(Target.of(first, call.scope), request)
    # The node's model, port and files are checked with every hive, and reported once.
    of_the_node = ("model", "listening", "permissions")
    for hive in others:
        own = await call.to(Target.of(hive, call.scope), request)
        reply.entries += own.entries
        for finding in own.findings:
            if finding.check not in of_the_node:
                finding.message = _about(call, hive, finding.message)
                finding.advice = with_hive_option(finding.advice, call.hives.name_of(hive.id))
                reply.findings.append(finding)
    reply.findings += [
        Diagnosis(
            check="hive",
            severity="error",
            message=f"the hive {each.name} does not open",
            advice=each.problem or "",
        )
        for each in summaries(call.hives)
        if each.membership == "damaged"
    ]
    reply.ok = all(finding.fixed or finding.severity == "note" for finding in reply.findings)
    return reply


async def reindex(call: Call, request: Reindex) -> Reindexed:
    replies = [await call.to(Target.of(hive, call.scope), request) for hive in call.hives.all()]
    return Reindexed(sum(reply.memories for reply in replies))
