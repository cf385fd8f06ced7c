"""The conversation behind a memory that a person taught.

The claim names its session, and carries none of it.
"""

import asyncio

from hivenode.crdt.memories.bodies import Claim
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.holds import FOR_REVIEW, TAUGHT
from hivenode.node.access.reader import ScopedReader
from hivenode.node.clock import from_iso
from hivenode.node.schema.fields import ReadFields
from hivenode.node.schema.review import Teaching
from hivenode.node.sources.conversation_handlers import shown_message
from hivenode.node.sources.scoped import ScopedSources

_MESSAGES, _MESSAGE_CHARS = 4, 600


def teaching_of(reader: ScopedReader, view: MemoryView) -> Teaching | None:
    for voice in view.belief.voices if view.held in (FOR_REVIEW, TAUGHT) else ():
        claim = reader.entries_of(view.id).body(voice.entry)
        if isinstance(claim, Claim) and claim.session:
            device_name = reader.authority.devices[voice.device].name
            return Teaching(session=claim.session, agent=claim.agent, device_name=device_name)
    return None


async def add_messages(taught: list[tuple[Teaching, str]], sources: ScopedSources) -> None:
    """Fill in each conversation, up to the time at which its memory was written."""
    if not taught:
        return
    await sources.caught_up()
    headers, mask = {header.id: header for header in sources.conversations(ReadFields())}, sources.mask()

    def read() -> None:
        records = {
            each: sources.record_of(headers[each]) for each in headers.keys() & {t.session for t, _ in taught}
        }
        for teaching, written in taught:
            written_ms = from_iso(written)
            record = records.get(teaching.session)
            said = [
                pair for pair in enumerate(record.messages if record else (), 1) if pair[1].role != "tool"
            ]
            earlier = [pair for pair in said if pair[1].time_ms <= written_ms] or said
            teaching.messages = [shown_message(*pair, mask) for pair in earlier[-_MESSAGES:]]
            for message in teaching.messages:
                message.text = message.text[:_MESSAGE_CHARS] + "..." * (len(message.text) > _MESSAGE_CHARS)

    await asyncio.to_thread(read)
