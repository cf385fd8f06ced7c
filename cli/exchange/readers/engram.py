"""Reads engram's memories: the JSON of `engram export`, its database, or a repository's `.engram` folder."""

import gzip
import json
import re
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from hivenode.cli.exchange.readers.findings import Findings, fields_of, keyword, listed, word, words
from hivenode.cli.exchange.readers.json_files import VALUE_BYTES, objects_in

_KINDS = {"decision": "decision", "preference": "preference"}
_TABLES = {"observations": "observations", "sessions": "sessions", "prompts": "user_prompts"}
# engram asks agents to write an observation as lines that begin with What, Why, Where and Learned.
_WHY = re.compile(r"^[ \t*#-]*why[*:]+[ \t]*(\S.*)$", re.IGNORECASE | re.MULTILINE)


def is_engram_folder(folder: Path) -> bool:
    return (folder / "engram.db").is_file() or any(folder.glob("chunks/*.jsonl.gz"))


def is_engram_database(file: Path) -> bool:
    try:
        with closing(_opened(file)) as database:
            return "observations" in _tables(database)
    except sqlite3.Error:
        return False


def _opened(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)


def _tables(database: sqlite3.Connection) -> set[str]:
    return {row[0] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _dumps(path: Path, findings: Findings) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield (place, dump). A dump has lists of observations, sessions and prompts."""
    if path.is_dir() and not (path / "engram.db").is_file():
        for chunk in sorted(path.glob("chunks/*.jsonl.gz")):
            try:
                with gzip.open(chunk) as stream:
                    yield chunk.name, fields_of(json.loads(stream.read(VALUE_BYTES)))
            except (OSError, EOFError, ValueError, RecursionError, zlib.error):
                cause = f"it is damaged, half written or over {VALUE_BYTES >> 20} MiB; sync it again"
                findings.report_damage(chunk.name, cause)
    elif is_engram_database(file := path / "engram.db" if path.is_dir() else path):
        try:
            with closing(_opened(file)) as database:
                database.row_factory = sqlite3.Row
                held = {name: table for name, table in _TABLES.items() if table in _tables(database)}
                dump = {
                    name: list(map(dict, database.execute(f"SELECT * FROM {held[name]}"))) for name in held
                }
            yield file.name, dump
        except sqlite3.Error as error:
            findings.report_damage(file.name, f"it is damaged ({error}); use `engram export`")
    else:
        for place, value in objects_in(file, findings):
            fields = fields_of(value)
            yield place, fields if fields.keys() & _TABLES.keys() else {"observations": [fields]}


def read_engram(path: Path, findings: Findings) -> None:
    findings.has_projects = True
    # Several chunks may hold one observation, as it was at different times.
    latest: dict[str, tuple[str, str, dict[str, Any]]] = {}
    for dump_place, dump in _dumps(path, findings):
        for at, fields in enumerate(map(fields_of, listed(dump.get("observations")))):
            number = word(fields.get("id"))
            place = f"{dump_place} observation {number or at + 1}"
            # Each machine numbers its own observations, so a number alone does not tell them apart.
            name = word(fields.get("sync_id")) or f"{number or place} {word(fields.get('session_id'))}"
            changed = findings.date(place, fields.get("deleted_at") or fields.get("updated_at")) or ""
            versions = [(changed, place, fields)]
            if name in latest:
                versions = sorted([latest[name], *versions], key=lambda version: version[0])
                findings.leave_out(versions[0][1], "there is a later version of that observation")
            latest[name] = versions[-1]
        for session in map(fields_of, listed(dump.get("sessions"))):
            if summary := word(session.get("summary")):
                name = f"session {word(session.get('id'))}"
                as_observation = {"title": "Session summary", "content": summary, "type": "session_summary"}
                dated = {"created_at": session.get("started_at"), "project": session.get("project")}
                latest[name] = "", f"{dump_place} {name}", as_observation | dated
        for at in range(len(listed(dump.get("prompts")))):
            findings.leave_out(f"{dump_place} prompt {at + 1}", "it is a prompt, and no memory")
    for name, (_, place, fields) in latest.items():
        _add(findings, place, path, name, fields)
    if any(item.project for _, item in findings.items):
        findings.remarks.append(
            "Projects keep their engram names. `hivenode project alias` joins one to its repository."
        )


def _add(findings: Findings, place: str, path: Path, name: str, fields: dict[str, Any]) -> None:
    title, content, sort = word(fields.get("title")), word(fields.get("content")), keyword(fields.get("type"))
    if not (title or content):
        findings.report_damage(place, "it has no text")
        return
    findings.begin(path, "record", name)
    if fields.get("deleted_at"):
        findings.leave_out(place, "it was deleted there")
        return
    kind, reason = _KINDS.get(sort, "fact"), _WHY.search(content or "")
    why = reason[1].strip() if reason else "It was recorded as a decision in engram."
    for part in findings.parts(place, content, title) if content else [title]:
        findings.add(
            place,
            part,
            kind=kind,
            why=why if kind == "decision" else None,
            project=None if keyword(fields.get("scope")) == "global" else word(fields.get("project")),
            tags=words([sort, fields.get("topic_key")]),
            date=fields.get("created_at"),
            source="engram",
        )
