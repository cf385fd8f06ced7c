"""Our own export, the MCP reference server's file, and mem0's JSON."""

import json
from pathlib import Path
from typing import Any

import msgspec

from hivenode.cli.exchange.harvest import Harvest, word, words
from hivenode.node.schema.exchange import Portable


def add_portable(harvest: Harvest, place: str, fields: dict[str, Any]) -> None:
    harvest.has_projects |= "project" in fields
    dates = {name: harvest.date(place, fields.get(name)) for name in ("created", "valid_from", "valid_until")}
    given = {name: value for name, value in (fields | dates).items() if value is not None}
    try:
        item = msgspec.convert(given, Portable, strict=False)
    except ValueError as error:
        harvest.skipped.append((place, str(error)[:200]))
        return
    item.kind, item.source = item.kind.strip().lower(), item.source or "hivenode export"
    harvest.items.append((place, item))


def read_export(path: Path, harvest: Harvest) -> None:
    for place, fields in harvest.objects(path):
        add_portable(harvest, place, fields)


def read_mcp_memory(path: Path, harvest: Harvest) -> None:
    """An observation makes sense only with its entity's name, so that goes into the text."""
    source = "MCP memory server"
    for place, line in harvest.objects(path):
        if line.get("type") == "entity" and (name := word(line.get("name"))):
            sort, seen = word(line.get("entityType")), line.get("observations")
            texts = [f"{name}: {each}" for each in words(seen if isinstance(seen, list) else [seen])]
            for text in texts or [f"{name} is a {sort}" if sort else ""]:
                harvest.add(place, text, entities=[name], tags=[sort] if sort else [], source=source)
        elif line.get("type") == "relation" and all(
            ends := [word(line.get(key)) for key in ("from", "relationType", "to")]
        ):
            start, relation, end = map(str, ends)
            harvest.add(
                place, f"{start} {relation.replace('_', ' ')} {end}", entities=[start, end], source=source
            )
        else:
            harvest.skipped.append((place, "it is neither an entity nor a relation"))


def read_mem0(path: Path, harvest: Harvest) -> None:
    """A list of items, a page with `results`, a list of pages, or any of those on each line."""
    if (text := harvest.text_of(path, path.name)) is None:
        return
    try:
        whole = json.loads(text)
        values = (
            [(f"{path.name}[{at}]", each) for at, each in enumerate(whole)]
            if isinstance(whole, list)
            else [(path.name, whole)]
        )
    except (ValueError, RecursionError) as error:
        if not text.lstrip().partition("\n")[0].rstrip().endswith("}"):
            harvest.skipped.append((path.name, f"it is not JSON ({error})"))
            return
        values = list(harvest.objects(path))
    for place, value in values:
        page = value.get("results", value.get("memories")) if isinstance(value, dict) else None
        items = (
            [(f"{place}[{at}]", each) for at, each in enumerate(page)]
            if isinstance(page, list)
            else [(place, value)]
        )
        for where, item in items:
            fields = item if isinstance(item, dict) else {}
            harvest.add(
                where,
                fields.get("memory"),
                date=fields.get("created_at"),
                author=next(
                    filter(None, (word(fields.get(key)) for key in ("actor_id", "user_id", "agent_id"))), None
                ),
                tags=words(fields.get("categories")),
                valid_until=harvest.date(where, fields.get("expiration_date")),
                source="mem0",
            )
    last = values[-1][1] if values else None
    if isinstance(last, dict) and last.get("next"):
        harvest.remarks.append("The file ends with a page that has a `next`, so mem0 holds more.")
    elif len(harvest.items) == 20:
        harvest.remarks.append(
            "There are exactly 20, which is the default limit of mem0's `get_all`. It may hold more."
        )
