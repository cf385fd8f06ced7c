"""The comparison of surfaces catches each sort of break, and lets growth pass.

Each case edits a copy of the real description of 0.1.0. A path names a place in it, with `/` between keys.
"""

import json

import pytest

from tests.frozen.stores import FOLDER
from tests.releases.compatibility import breaks

FROZEN = (FOLDER / "0.1.0" / "surface.json").read_text()
GONE = object()

TEXT, NULL = {"type": "string"}, {"type": "null"}
SEARCH = "types/Search/properties"
FLAGS = "commands/hivenode search/takes/properties"
KEYWORDS = "Python names/Client.search/takes/properties"

BREAKS = [
    ("types/Search/required", ["query"], "POST /v1/search takes `query` is now required"),
    (f"{SEARCH}/tag", GONE, "takes `tag` is gone"),
    (f"{SEARCH}/query", TEXT, "`query` no longer accepts null"),
    (f"{SEARCH}/limit/type", "string", "`limit` no longer accepts any integer"),
    (f"{SEARCH}/limit/minimum", 0, "`limit` had minimum None, and has 0"),
    (f"{SEARCH}/limit/default", 5, "`limit` had the default 10, and has 5"),
    (f"{SEARCH}/limit/multipleOf", 2, "`limit` had multipleOf None, and has 2"),
    (f"{SEARCH}/sort/enum", ["relevance"], "`sort` no longer accepts 'recency'"),
    (f"{SEARCH}/tags/maxItems", 63, "`tags` had maxItems 64, and has 63"),
    (f"{SEARCH}/tags/items/maxLength", 100, "`tags` items had maxLength 200, and has 100"),
    (f"{SEARCH}/tags/items/pattern", "^[a-z]+$", "`tags` items had pattern"),
    ("types/Remember/properties/importance/type", "integer", "`importance` no longer accepts any number"),
    ("types/Remember/properties/text", {"enum": ["a"]}, "`items` items `text` no longer accepts any string"),
    ("types/Portable/additionalProperties", False, "now refuses unknown fields"),
    ("types/Memory/properties/stale", GONE, "POST /v1/search gives `results` items `stale` is gone"),
    ("types/Memory/properties/text", {"anyOf": [TEXT, NULL]}, "`text` can now be null"),
    ("types/Memory/properties/tags", TEXT, "`tags` can now be any string"),
    ("types/Results/required", ["results"], "`omitted` is now optional"),
    ("types/Results/properties/omitted/type", "number", "`omitted` can now be any number"),
    ("types/Task/properties/status/enum", ["open", "claimed", "done", "stuck"], "can now be 'stuck'"),
    ("types/Task/properties/status/enum", ["open", "done"], "`status` is never 'claimed' now"),
    ("types/NextAct/properties/roles/items/prefixItems", [TEXT], "had 2 fixed items, and has 1"),
    ("types/Problem/properties/code", GONE, "a refusal gives `error` `code` is gone"),
    (f"{FLAGS}/--limit", GONE, "hivenode search takes `--limit` is gone"),
    (f"{FLAGS}/argument 1", GONE, "`argument 1` is gone"),
    (f"{FLAGS}/--explain", TEXT, "`--explain` no longer accepts any boolean"),
    (f"{FLAGS}/--key", {"type": "integer"}, "`--key` no longer accepts any string"),
    (f"{FLAGS}/--kind/enum", ["fact"], "`--kind` no longer accepts 'idea'"),
    ("commands/hivenode search/takes/required", ["--key"], "`--key` is now required"),
    ("commands/hivenode search/has", [], "has lost `--tag, repeated`"),
    ("commands/hivenode search/has", [], "has lost `--agent, from HIVENODE_AGENT`"),
    ("command replies/hivenode backup backup.zip/gives/properties/file", GONE, "`file` is gone"),
    ("MCP tools/remember/takes/properties/key", GONE, "MCP tools: remember takes `key` is gone"),
    ("MCP tools/task/takes/properties/action/enum", ["list"], "`action` no longer accepts 'claim'"),
    ("MCP actions/note write/takes/required", ["name", "text", "base"], "`base` is now required"),
    (f"{KEYWORDS}/explain", GONE, "Client.search takes `explain` is gone"),
    (f"{KEYWORDS}/tags/container", "list", "`tags` had container 'Sequence', and has 'list'"),
    ("Python names/Client.outcome/positions", ["result", "id"], "no longer takes id, result in that order"),
    ("Python names/Client.search/gives", NULL, "Client.search gives can now be null"),
    ("types/python.Memory/properties/why", GONE, "Python names: Memory gives `why` is gone"),
    ("console scripts/hivenode/has", ["hivenode.cli.app:main"], "has lost `hivenode.cli.main:main`"),
    ("metrics/hivenode_peer_connected/has", ["type gauge", "label device"], "has lost `label name`"),
]
GROWTH = [
    ("commands/hivenode relate", {"takes": {}, "has": []}),
    (f"{SEARCH}/fresh", {"type": "boolean"}),
    (f"{SEARCH}/tags/maxItems", 65),
    (f"{SEARCH}/tags/items", TEXT),
    (f"{SEARCH}/limit", {"anyOf": [{"type": "number"}, NULL], "default": 10}),
    (f"{SEARCH}/sort", {"type": "string", "maxLength": 20, "default": "relevance"}),
    ("types/Remember/required", []),
    ("types/Memory/properties/anchors", {"type": "array"}),
    ("types/Memory/properties/why", TEXT),
    (f"{FLAGS}/--min-confidence", TEXT),
    (f"{FLAGS}/--explain", {"type": "boolean"}),
    (f"{KEYWORDS}/tags/container", "Iterable"),
    ("Python names/Client.outcome/positions", ["id", "result", "channel"]),
]


def after_editing(path, value):
    old, new = json.loads(FROZEN), json.loads(FROZEN)
    *parents, last = path.split("/")
    place = new
    for key in parents:
        place = place[key]
    if value is GONE:
        del place[last]
    else:
        place[last] = value
    return breaks(old, new)


@pytest.mark.parametrize(("path", "value", "expected"), BREAKS, ids=[case[2] for case in BREAKS])
def test_a_break_is_caught(path, value, expected):
    assert expected in "\n".join(after_editing(path, value))


@pytest.mark.parametrize(("path", "value"), GROWTH, ids=[case[0] for case in GROWTH])
def test_growth_passes(path, value):
    assert after_editing(path, value) == []


def test_every_item_is_missed_when_it_goes():
    old = json.loads(FROZEN)
    items = [f"{section}: {name} is gone" for section in old if section != "types" for name in old[section]]
    assert len(items) > 250
    assert breaks(old, {section: {} for section in old}) == items


def test_a_lost_short_flag_and_a_lost_access_are_caught():
    """0.1.0 has no short flag, so this gives it one."""
    old, new = json.loads(FROZEN), json.loads(FROZEN)
    old["commands"]["hivenode search"]["takes"]["properties"]["-n"] = {"type": "integer"}
    new["routes"]["POST /v1/search"]["has"].remove("accepts a read-only token")
    assert breaks(old, new) == [
        "routes: POST /v1/search has lost `accepts a read-only token`",
        "commands: hivenode search takes `-n` is gone",
    ]
