"""Answers the `conversation` operations."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.access.withheld import Mask
from hivenode.node.clock import from_iso, now_ms, to_iso
from hivenode.node.conversations.importing import TranscriptImport
from hivenode.node.conversations.records import Header, Message
from hivenode.node.handlers import admin_handler, handler
from hivenode.node.schema.fields import ReadFields, bounded
from hivenode.node.schema.sources import (
    ArchiveState,
    Conversation,
    ConversationDelete,
    ConversationImport,
    ConversationList,
    ConversationMessage,
    Conversations,
    ConversationSettings,
    ConversationShow,
    ImportedConversations,
    LeftOut,
)
from hivenode.node.sources.scoped import ScopedSources
from hivenode.node.sources.sources import Sources


def _described(header: Header, mask: Mask) -> Conversation:
    summary = mask(header.summary())
    return Conversation(
        id=header.id,
        agent=header.agent,
        client=header.client,
        project=header.project,
        branch=header.branch,
        started=to_iso(header.started_ms),
        ended=to_iso(header.ended_ms),
        title=mask(header.title),
        summary=summary,
        keywords=header.keywords if summary == header.summary() else [],
        files=header.files,
        message_count=header.messages,
    )


def shown_message(number: int, message: Message, mask: Mask) -> ConversationMessage:
    return ConversationMessage(
        number=number,
        role=message.role,
        text=mask(message.text),
        time=to_iso(message.time_ms),
        error=message.error and mask(message.error),
        files=message.files,
    )


async def _listed(headers: Iterable[Header], mask: Mask, chosen: slice) -> Conversations:
    ordered = sorted(headers, key=lambda header: (-header.ended_ms, header.id))
    listed = await asyncio.to_thread(lambda: [_described(header, mask) for header in ordered[chosen]])
    return Conversations(listed, len(ordered[chosen.stop :]))


def _named(headers: list[Header], start: str) -> Header:
    start = start.strip()
    found = [each for each in headers if each.id == start] or [
        each for each in headers if each.id.startswith(start)
    ]
    if len(found) > 1:
        raise HivenodeError("invalid", f"several sessions' ids start with {start}; give more of the id")
    if not found:
        raise HivenodeError(
            "not_found", f"no session's id starts with {start}; `hivenode conversation list` has them"
        )
    return found[0]


@handler
async def conversation_list(request: ConversationList, sources: ScopedSources) -> Conversations:
    since_ms = from_iso(request.since) if request.since else 0
    await sources.caught_up()
    headers = (header for header in sources.conversations(request) if header.ended_ms >= since_ms)
    return await _listed(
        headers, sources.mask(), slice(request.offset, request.offset + bounded(request.limit))
    )


@handler
async def conversation_show(request: ConversationShow, sources: ScopedSources) -> Conversations:
    await sources.caught_up()
    header, mask = _named(sources.conversations(ReadFields()), request.id), sources.mask()

    def read() -> Conversations:
        if (record := sources.record_of(header)) is None:
            raise HivenodeError("not_found", "its record is damaged or gone; import its transcript again")
        shown, rest, room = (
            _described(record.header, mask),
            record.messages[request.first - 1 :],
            limits.RESULT_CHARS,
        )
        for number, message in enumerate(rest[: bounded(request.limit)], request.first):
            if (room := room - len(message.text)) < 0:
                break
            shown.messages.append(shown_message(number, message, mask))
        return Conversations([shown], len(rest) - len(shown.messages))

    return await asyncio.to_thread(read)


@admin_handler
async def conversation_import(request: ConversationImport, sources: Sources) -> ImportedConversations:
    await sources.scrub()
    archive = sources.archive
    run = TranscriptImport(archive, Path(request.path), request.project and request.project.strip())
    sources.imports.append(run)
    try:
        await run.run()
    finally:
        sources.imports.remove(run)
        dropped = await archive.tidy()
    headers = (archive.kept[name].header for name in run.names if name in archive.kept)
    listed = await _listed(headers, sources.withheld.mask(), slice(0, limits.RESULTS))
    remark = (
        f"The archive is full, so its {dropped:,} oldest sessions were dropped; "
        "`hivenode conversation settings --megabytes N` makes room."
    )
    return ImportedConversations(
        listed.conversations,
        listed.omitted,
        [remark] if dropped else [],
        imported=len(run.names) - run.unchanged,
        unchanged=run.unchanged,
        skipped=[LeftOut(*each) for each in run.skipped],
        problems=[LeftOut(*each) for each in run.problems],
    )


@admin_handler
async def conversation_delete(
    request: ConversationDelete, sources: Sources, scoped: ScopedSources
) -> Conversations:
    if sum(map(bool, (request.ids, request.project, request.all))) != 1:
        raise HivenodeError("invalid", "name some sessions, or a project, or all; give just one of those")
    await sources.caught_up()
    headers = scoped.conversations(ReadFields(project=request.project))
    if request.ids:
        headers = list(
            {header.name: header for header in (_named(headers, each) for each in request.ids)}.values()
        )
    elif request.project:
        headers = [header for header in headers if header.project]
    await sources.archive.delete(header.name for header in headers)
    return await _listed(headers, scoped.mask(), slice(0, limits.RESULTS))


@admin_handler
async def conversation_settings(request: ConversationSettings, sources: Sources) -> ArchiveState:
    await sources.caught_up()
    if request != ConversationSettings():
        with sources.archive.changing_settings() as settings:
            if request.on is not None:
                settings.switch(request.on, now_ms())
            settings.days = request.days or settings.days
            settings.megabytes = request.megabytes or settings.megabytes
            if request.share:
                settings.shared.setdefault(request.share.strip(), now_ms())
            settings.shared.pop((request.unshare or "").strip(), None)
    return archive_state(sources, dropped=await sources.follower.try_to_tidy())


def archive_state(sources: Sources, dropped: int = 0) -> ArchiveState:
    archive, settings = sources.archive, sources.archive.settings
    return ArchiveState(
        on=bool(settings.is_on),
        days=settings.days,
        megabytes=settings.megabytes,
        shared=sorted(settings.shared),
        sessions=len(archive.kept),
        used_bytes=sum(each.stamp.size for each in archive.kept.values()),
        without_vectors=sources.library.embedder.pending(archive.index.shards),
        dropped=dropped,
    )
