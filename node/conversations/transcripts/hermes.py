"""Reads the SQLite database in which Hermes keeps all its sessions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from hivenode.node.conversations.transcripts.clients import whole_session
from hivenode.node.conversations.transcripts.reading import Fields, Reading

# Hermes puts this before a message that has several parts.
_AS_JSON = "\0json:"


def sessions_in(file: Path, only: str | None) -> Iterator[Reading]:
    """Raises ValueError if the file is some other database."""
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode(errors="replace")
            sessions = database.execute(
                "SELECT * FROM sessions WHERE ?1 IS NULL OR id = ?1", [only]
            ).fetchall()
            for session in sessions:
                rows = database.execute(
                    "SELECT * FROM messages WHERE session_id = ? ORDER BY id", [session["id"]]
                )
                messages = [_decoded(dict(row)) for row in rows]
                yield whole_session({**session, "client": "hermes", "messages": messages}, file)
    except (sqlite3.Error, IndexError) as error:
        raise ValueError(f"it cannot be read as Hermes's database ({error})") from None


def _decoded(message: Fields) -> Fields:
    content = message.get("content")
    with suppress(ValueError, TypeError, RecursionError):
        if isinstance(content, str) and content.startswith(_AS_JSON):
            message["content"] = msgspec.json.decode(content.removeprefix(_AS_JSON))
    with suppress(ValueError, TypeError, RecursionError):
        message["tool_calls"] = msgspec.json.decode(message.get("tool_calls") or "[]")
    return message
