"""An operation's reply as a model is given it. A model pays for every character, on every later turn.

Empty fields are left out of memories. The items of a list may have their long texts cut, and such an item
says `"shortened": true`.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from hivenode.node.home.layout import FIRST
from hivenode.node.mcp.advice import reworded

# The items of one list share `_LIST_CHARS` of text, but each may keep at least `_ITEM_CHARS`.
_LIST_CHARS, _ITEM_CHARS = 3_000, 240
_LISTED_NAMES, _HANDED_OVER = 12, 3
# A search's whole reply, as JSON, has at most this many characters for each result, and for at least ten.
_RESULT_CHARS = 580
_PAGE_CHARS = 12_000
_PROSE = ("text", "why", "change", "content")
_NAME_LISTS = ("tags", "entities", "files", "links", "backlinks")
_SAID_EVEN_IF_EMPTY = ("confidence", "in_context", "text", "confirmed", "age_days")


def _excerpt(text: str, length: int, wanted: Sequence[str]) -> str:
    """The stretch of a text that holds most of the wanted words, or else its beginning."""
    starts = [*range(0, len(text) - length, max(length // 2, 1)), len(text) - length] if wanted else [0]

    def matches(start: int) -> int:
        stretch = text[start : start + length].casefold()
        return sum(len(word) for word in wanted if word in stretch)

    start = max(starts, key=matches)
    return "…" * (start > 0) + text[start : start + length] + "…" * (start + length < len(text))


def _shortened(item: dict[str, Any], room: int, wanted: Sequence[str]) -> dict[str, Any]:
    cut: dict[str, Any] = {}
    for name, value in item.items():
        length = room if name == "text" else room // 2
        if name in _PROSE and isinstance(value, str) and len(value) > length:
            cut[name] = _excerpt(value, length, wanted)
        elif name in _NAME_LISTS and isinstance(value, list) and len(value) > _LISTED_NAMES:
            cut[name] = value[:_LISTED_NAMES]
    return {**item, **cut, "shortened": True} if cut else item


def _compact(value: Any, wanted: Sequence[str] | None) -> Any:
    """Drop empty fields and shorten the items of lists.

    `wanted` has the query's words, or None to cut none.
    """
    if isinstance(value, list):
        room = max(_LIST_CHARS // max(len(value), 2), _ITEM_CHARS)
        if wanted is not None:
            value = [_shortened(item, room, wanted) if isinstance(item, dict) else item for item in value]
        return [_compact(item, wanted) for item in value]
    if not isinstance(value, dict):
        return value
    if "id" not in value:
        return {
            name: _compact(member, wanted)
            for name, member in value.items()
            if member is not None or name not in ("read_as", "total")
        }
    return {
        name: round(member, 4) if isinstance(member, float) else _compact(member, wanted)
        for name, member in value.items()
        if (member and (name, member) != ("hive", FIRST))
        or (name in _SAID_EVEN_IF_EMPTY and member is not None)
    }


def _fit_results(reply: dict[str, Any], wanted: Sequence[str]) -> None:
    """Make a search's reply fit its budget: with shorter texts and lists, and then with fewer results."""
    results = reply["results"]
    budget = _RESULT_CHARS * max(len(results), 10)

    def is_too_long() -> bool:
        return len(json.dumps(reply, ensure_ascii=False)) > budget

    for item in reversed(results):
        if is_too_long():
            item |= _shortened(item, _ITEM_CHARS * 2 // 3, wanted)
            lists = {name: value[:3] for name, value in item.items() if isinstance(value, list) and value[3:]}
            item |= {**lists, "shortened": True} if lists else {}
    while is_too_long() and len(results) > 1:
        results.pop()
        reply["omitted"] += 1


def _fit_page(page: dict[str, Any], *, is_full: bool) -> None:
    """A wiki page's text already has its beliefs and its links."""
    for name in ("beliefs", "ruled_out", "links"):
        del page[name]
    if len(page["text"]) > _PAGE_CHARS and not is_full:
        page |= {"text": _excerpt(page["text"], _PAGE_CHARS, ()), "shortened": True}
    page["backlinks"] = page["backlinks"][: None if is_full else _LISTED_NAMES]


def for_model(reply: dict[str, Any], *, query: str | None = None, is_full: bool = False) -> dict[str, Any]:
    """Compact a reply for a model, and reword its advice for the tools.

    `query` chooses which part of a long text is kept, and with `is_full` nothing is cut.
    """
    # The start of a word stands for its other forms.
    wanted = list(dict.fromkeys(word[:6] for word in re.findall(r"\w{2,}", (query or "").casefold())))[:32]
    compact: dict[str, Any] = _compact(reply, None if is_full else wanted)
    if "results" in compact and not is_full:
        _fit_results(compact, wanted)
    if "changed" in compact and not is_full:
        # The writer of a handoff needs only a taste of what it lists.
        for name in ("tasks", "decisions", "changed"):
            if unlisted := compact.get(name, [])[_HANDED_OVER:]:
                compact |= {name: compact[name][:_HANDED_OVER], f"more_{name}": len(unlisted)}
    if "ruled_out" in compact and "backlinks" in compact:
        _fit_page(compact, is_full=is_full)
    if "candidates" in compact:
        # A dispatch's reasons are given once, and the runners-up only if they explain something.
        is_settled = compact["assignee"] and not compact["dry_run"]
        compact["candidates"] = [] if is_settled else compact["candidates"][:_HANDED_OVER]
        (compact["task"] or {}).pop("assignee", None)
        (compact["assignee"] or {}).pop("reasons", None)
    if "remarks" in compact:
        compact["remarks"] = list(map(reworded, compact["remarks"]))
    if "not_in_context_because" in compact:
        compact["not_in_context_because"] = reworded(compact["not_in_context_because"])
    for neighbour in compact.get("similar", ()):
        # Its link to the new memory is already in that memory's own fields.
        neighbour.pop("related", None)
        if "command" in neighbour:
            new, old, relation = neighbour["command"].split()[-3:]
            neighbour["command"] = f"relate(new={new}, old={old}, relation={relation})"
    return compact
