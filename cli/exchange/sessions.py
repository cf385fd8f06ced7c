"""Fetches archived sessions whole, from as many pages as it takes."""

from typing import Any

from hivenode.cli.invocation import Invocation
from hivenode.cli.terminal import progress
from hivenode.node.schema.sources import Conversation, ConversationList, Conversations, ConversationShow


def session_ids(run: Invocation, read_fields: dict[str, Any]) -> list[str]:
    ids: list[str] = []
    while True:
        page = run.call(ConversationList(limit=-1, offset=len(ids), **read_fields))
        ids += [each.id for each in page.conversations]
        if not page.omitted:
            return list(dict.fromkeys(ids))


def read_session(run: Invocation, session: str, first: int = 1, count: int | None = None) -> Conversations:
    """A session with its messages from the `first` on: all of them, or `count`."""
    found = run.call_quietly(ConversationShow(id=session, first=first, limit=-1 if count is None else count))
    (shown,) = found.conversations
    while found.omitted and (count is None or len(shown.messages) < count):
        limit = -1 if count is None else count - len(shown.messages)
        page = run.call_quietly(ConversationShow(id=shown.id, first=first + len(shown.messages), limit=limit))
        shown.messages += page.conversations[0].messages
        found.omitted = page.omitted
    return found


def exported_conversations(run: Invocation, read_fields: dict[str, Any]) -> list[Conversation]:
    """The sessions that a read covers, with all their messages, oldest first."""
    ids, conversations = session_ids(run, read_fields), list[Conversation]()
    with progress(lambda: f"reading conversations: {len(conversations):,} of {len(ids):,}"):
        for session in ids:
            conversations += read_session(run, session).conversations
    return sorted(conversations, key=lambda each: (each.started, each.id))
