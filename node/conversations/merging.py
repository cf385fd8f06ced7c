"""Adds what has been read to a session's record. All of it is redacted first, and only then cut short."""

import hashlib
import re
from collections import Counter

import msgspec

from hivenode.node.access.clean_names import clean_branch, clean_name, clean_project
from hivenode.node.access.redaction.bulk import cleaned
from hivenode.node.conversations.records import Header, Message, Record
from hivenode.node.conversations.transcripts.reading import Reading
from hivenode.node.text.english import FRAME_WORDS
from hivenode.node.text.erased import ErasedStrings
from hivenode.node.text.languages import stop_word_in
from hivenode.node.text.logs import error_lines, lines_of

MESSAGE_CHARS, _CALL_CHARS, _ERROR_CHARS = 6_000, 300, 200
# A week of work in one session has some thousands of messages. Past these, the middle is dropped.
_MOST_MESSAGES, _MOST_CHARS, _OPENING_MESSAGES = 20_000, 8_000_000, 20
# This much more is redacted than is kept, so that a cut leaves no half of a secret.
_MARGIN_CHARS = 4_000
_TITLE_CHARS, _REPLY_CHARS = 200, 600
_MOST_FILES, _PATH_CHARS = 200, 300
_KEYWORDS, _CHARS_FOR_KEYWORDS = 10, 100_000
_WORD = re.compile(r"[^\W\d_][\w-]{2,30}")
_DULL_WORDS = frozenset([*FRAME_WORDS, "redacted", "erased"])
_HANDS_OFF = re.compile(r"\bhivenode (?:--\S+ \S+ )?handoff\b(?! (?:--help|-h)\b)")


def merge(record: Record, reading: Reading, erased: ErasedStrings) -> None:
    if not reading.continues:
        record.messages = []
    # Only the last version of a message need be redacted.
    fresh = list({message.key: message for message in reading.messages}.values())
    outputs = [
        text[:_MARGIN_CHARS] + "\n" + text[max(len(text) - _MARGIN_CHARS, _MARGIN_CHARS) :]
        for text in reading.errors.values()
    ]
    texts = [message.text[: _room_for(message) + _MARGIN_CHARS] for message in fresh]
    safe = _safe([*texts, *outputs, *(name for message in fresh for name in message.files)], erased)
    paths = iter(safe[len(texts) + len(outputs) :])
    by_key = {message.key: message for message in record.messages}
    last, folder = next(reversed(record.messages), None), record.header.folder
    for message, text in zip(fresh, safe, strict=False):
        if len(message.text) > _room_for(message) + _MARGIN_CHARS:
            text = text[: -_MARGIN_CHARS // 8]
        text = " ".join(_within(folder, text).split()) if message.role == "tool" else text
        message.text, message.key = _shortened(text, _room_for(message)), _hashed(message.key)
        message.files = [_within(folder, next(paths))[:_PATH_CHARS] for _ in message.files]
        # Codex writes each message twice, in two forms.
        if message.role == "tool" or not last or (last.role, last.text) != (message.role, message.text):
            by_key[message.key] = last = message
    for key, output in zip(reading.errors, safe[len(texts) :], strict=False):
        if (call := by_key.get(_hashed(key))) and call.role == "tool":
            lines = lines_of(_within(folder, output))
            call.error = _shortened(
                " ".join(" ".join(error_lines(lines, 2) or lines[:2]).split()), _ERROR_CHARS
            )
    record.messages = _bounded(list(by_key.values()))


def _safe(texts: list[str], erased: ErasedStrings) -> list[str]:
    return cleaned(erased.removed_from([text.replace("\0", "").replace("\r\n", "\n") for text in texts]))


def _room_for(message: Message) -> int:
    return _CALL_CHARS if message.role == "tool" else MESSAGE_CHARS


def _hashed(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:12]


def _within(folder: str | None, text: str) -> str:
    """A text in which the session's own files go by their short paths."""
    return text.replace(f"{folder.rstrip('/')}/", "") if folder and len(folder) > 1 else text


def _shortened(text: str, most_chars: int) -> str:
    """It is cut between words if it can be, so that a later erase finds no half of its string."""
    if len(text) <= most_chars:
        return text
    end = max(text.rfind(space, most_chars * 2 // 3, most_chars - 2) for space in " \n")
    return text[: end if end > 0 else most_chars - 3] + "..."


def _bounded(messages: list[Message]) -> list[Message]:
    room = _MOST_CHARS
    for kept, message in enumerate(reversed(messages[_OPENING_MESSAGES:])):
        if (room := room - len(message.text)) < 0 or kept + _OPENING_MESSAGES == _MOST_MESSAGES:
            return messages[:_OPENING_MESSAGES] + messages[-kept:]
    return messages


def describe(record: Record, erased: ErasedStrings) -> None:
    """Bring the header up to date with the messages, and leave no erased string in either."""
    header, messages = record.header, record.messages
    requests = [message.text for message in messages if message.role == "user"]
    replies = [message.text for message in messages if message.role == "assistant"]
    calls = [message for message in messages if message.role == "tool" and not message.error]
    times = [message.time_ms for message in messages if message.time_ms] or [header.changed_ms]
    header.started_ms, header.ended_ms, header.messages = min(times), max(times), len(messages)
    # A bare command, such as `/model`, says nothing of the work.
    first = next((text for text in requests if " " in text or not text.startswith("/")), "")
    header.title = _shortened(" ".join(first.split()), _TITLE_CHARS)
    header.last_reply = _shortened(" ".join(replies[-1].split()), _REPLY_CHARS) if replies else ""
    header.seen_files = [_within(header.folder, name)[:_PATH_CHARS] for name in header.seen_files]
    header.seen_files = list(dict.fromkeys(header.seen_files))[:_MOST_FILES]
    edited = [*(name for call in calls for name in call.files), *header.seen_files]
    header.files = list(dict.fromkeys(edited))[:_MOST_FILES]
    header.left_a_handoff = any(_HANDS_OFF.search(call.text) for call in calls)
    header.keywords = _keywords("\n".join([first, *requests, *replies])[:_CHARS_FOR_KEYWORDS])
    header.id, header.agent = clean_name(header.id, len(header.id)), clean_name(header.agent)
    header.project, header.branch = clean_project(header.project), clean_branch(header.branch)
    record.header = msgspec.convert(_without_erased(msgspec.to_builtins(header), erased), Header)


def scrub(record: Record, erased: ErasedStrings) -> bool:
    """Take the erased strings out of a record. Returns whether it held any."""
    if not holds_any(record, erased):
        return False
    record.messages = msgspec.convert(
        _without_erased(msgspec.to_builtins(record.messages), erased), list[Message]
    )
    describe(record, erased)
    return True


def holds_any(record: Record, strings: ErasedStrings) -> bool:
    return bool(strings.found_in("\0".join(_texts_in(msgspec.to_builtins(record)))))


# These fields are our own, and a record could not be read without them.
_STRUCTURE = ("role", "key", "name", "cursor")


def _texts_in(value: object) -> list[str]:
    if isinstance(value, dict):
        value = [member for name, member in value.items() if name not in _STRUCTURE]
    if isinstance(value, list):
        return [text for member in value for text in _texts_in(member)]
    return [value] if isinstance(value, str) else []


def _without_erased(value: object, erased: ErasedStrings) -> object:
    replacements = iter(erased.removed_from(_texts_in(value)))

    def replaced(member: object) -> object:
        if isinstance(member, dict):
            return {name: each if name in _STRUCTURE else replaced(each) for name, each in member.items()}
        if isinstance(member, list):
            return list(map(replaced, member))
        return next(replacements) if isinstance(member, str) else member

    return replaced(value)


def _keywords(text: str) -> list[str]:
    counts = Counter(_WORD.findall(text.lower()))
    telling = (word for word, _ in counts.most_common(40 * _KEYWORDS) if word not in _DULL_WORDS)
    return [word for word in telling if "en" not in stop_word_in(word)][:_KEYWORDS]
