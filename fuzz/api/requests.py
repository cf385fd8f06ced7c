"""Requests that fit a JSON schema, or nearly do, made partly of what the node has said before.

A node keeps what it is sent, so a failure cannot be shrunk by sending less again. That is why these are drawn
from a seeded `Random`, and not by Hypothesis.
"""

import base64
import math
from collections import defaultdict

WORDS = ["db", "port", "Postgres", "staging", "shop", "codex", "plan", "deploy", "cache", "5433"]
SENTENCES = [
    "The staging db port is 5433",
    "The staging db port is not 6543",
    "Chose Postgres over Mongo, because of joins",
    "`upload` in src/app.py retries three times",
    "What did we decide last month?",
    "Test the checkout in Safari on the laptop",
    "# Plan\n\n- Move [[Postgres|the db]] first.\n\n| a |\n|---|\n| b |\n",
    "---\nname: plan\ndescription: Deploy it\n---\nRun `make deploy`.\n",
    'tag:db AND NOT (kind:idea OR created:>2020) "staging db" -cache',
    "password=hunter2hunter2 at postgres://me:s3cr3tpass@db.invalid/shop",
    "Traceback (most recent call last):\nKeyError: 'port'",
    "Die Datenbank läuft auf 数据库端口 🐝",
]
ODD_TEXTS = [
    *("", " ", "\n", "\0", "a\0b", "\ufeff", "\u200b", "\u202e", "\u0301", "\x1b[2J", "\x85", "\U0010ffff"),
    *(
        "İ",
        "ß",
        "ﷺ",
        "²",
        "٣",
        "-1",
        "0",
        "1e999",
        "*",
        "..",
        "/",
        ":",
        "a/",
        "%s{0}\\",
        '"',
        "[[",
        "[[]]",
        "#",
    ),
    *("0001-01-01", "9999-12-31T23:59:59-23:59", "1969-12-31", "1970-01-01T00:00Z", "2026-02-30", "now"),
    *("ab", "abc", "0" * 64, "f" * 10, "kind:artifact", "wiki/shop/index", "skill/plan", "local", "first"),
]
TIMES = ["2020-01-01", "2026-03-01T14:30:00Z", "2999-01-01T00:00+05:30"]
NUMBERS = [0, 1, 2, 3, 10, 1_000, -1, 2**31, 2**63 - 1, 2**63, -(2**63), 2**64, 10**30, 10**400]
FRACTIONS = [0.0, 0.5, 1e-300, 1e308, -1e308]
# None of these is text, so none can be taken for an address or a path.
WRONG_VALUES = [None, True, -1, 0.5, 10**400, math.nan, [], [None], [[[]]], {}, {"": {}}]
# A field with one of these names takes what a reply gave under another.
_TAKEN_FROM = {
    "id": "ids new old by source target memory parent replaces informed instead known supersedes retries "
    "replacement proposal lineage task",
    "version": "base",
    "cursor": "after",
    "session": "of_session started_as",
    "agent": "of_agent to tool",
    "name": "names alias linking_to hive",
    "event": "considered",
    "entry": "entries disown sign_again keep_through",
}
_GIVEN_AS = {taker: giver for giver, takers in _TAKEN_FROM.items() for taker in takers.split()}
# Ordinary values for the fields that have a form which their schema does not state.
_USUAL = {
    "project": ["example.invalid/shop", "example.invalid/shop", "lab"],
    "domain": ["shop"],
    "collective": ["team"],
    "links": ["https://example.invalid/run/1"],
    "reference": ["abc123"],
    "kind": ["prompt", "blocks"],
}
_LONGEST = 40_000


def family_of(operation):
    """`task_add` and `task_done` are of one family, and so speak of the same things."""
    return operation.partition("_")[0]


class Requests:
    """`pinned` has the only texts that some fields may take, by `field` or by `operation.field`."""

    def __init__(self, schemas, pinned, random):
        self._schemas, self._pinned, self._random = schemas, pinned, random
        self._heard = defaultdict(list)
        self._accepted = defaultdict(list)
        self._operation, self._oddness = "", 0.0

    def learn(self, operation, request, reply):
        """Keep a request that was accepted, and the texts in it and in its reply."""
        self._accepted[operation].append(request)
        for name, text in [*_texts_in(request), *_texts_in(reply)]:
            for heard in (self._heard[family_of(operation), name], self._heard[None, name]):
                if len(text) < 300 and text not in heard:
                    heard[:] = [*heard[-40:], text]

    def draw(self, operation, schema):
        random = self._random
        self._operation, self._oddness = operation, random.choice([0, 0, 0.1, 0.4])
        schema = self._resolved(schema)
        request = self._value(schema, "")
        if self._accepted[operation] and schema["properties"] and random.random() < 0.5:
            # A small change to a request that was accepted gets further into the handler than a new one.
            name = random.choice(list(schema["properties"]))
            self._oddness = 0.6
            changed = {name: self._value(schema["properties"][name], name)}
            request = random.choice(self._accepted[operation]) | changed
        return self._spoiled(request) if random.random() < 0.1 else request

    def _resolved(self, schema):
        return self._schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    def _is_odd(self):
        return self._random.random() < self._oddness

    def _value(self, schema, name):
        random, schema = self._random, self._resolved(schema)
        if "anyOf" in schema:
            choices = [each for each in schema["anyOf"] if each.get("type") != "null" or self._is_odd()]
            return self._value({"description": schema.get("description", "")} | random.choice(choices), name)
        if "enum" in schema:
            return random.choice(schema["enum"])
        match schema.get("type"):
            case "object":
                return self._object(schema, name)
            case "array":
                count = random.choice([0, 1, 1, 2, 3])
                if self._is_odd() and schema.get("maxItems", math.inf) <= 64:
                    count = schema["maxItems"] + random.randint(0, 1)
                return [self._value(schema.get("items", {}), name) for _ in range(count)]
            case "string":
                return self._text(schema, name)
            case "integer" | "number":
                return self._number(schema, name)
            case "boolean":
                return random.choice(self._pins(name) or [False, True])
            case "null":
                return None
        return random.choice([*WRONG_VALUES, *WORDS, *ODD_TEXTS])

    def _object(self, schema, name):
        random = self._random
        if "properties" not in schema:
            values = schema.get("additionalProperties", {})
            return {self._text({}, name): self._value(values, name) for _ in range(random.randint(0, 3))}
        share = random.choice([0.1, 0.25, 0.6])
        return {
            name: self._value(part, name)
            for name, part in schema["properties"].items()
            if name in schema["required"] or random.random() < share
        }

    def _pins(self, name):
        return self._pinned.get(f"{self._operation}.{name}", self._pinned.get(name))

    def _number(self, schema, name):
        if pins := self._pins(name):
            return self._random.choice(pins)
        if not self._is_odd():
            return schema.get("minimum", 0) + self._random.choice([0, 1, 1, 2, 60])
        bounds = [schema[key] for key in ("minimum", "maximum", "exclusiveMaximum") if key in schema]
        return self._random.choice(NUMBERS + bounds * 4 + (FRACTIONS if schema["type"] == "number" else []))

    def _text(self, schema, name):
        random = self._random
        if pins := self._pins(name):
            return random.choice(pins)
        if self._is_odd():
            return self._odd_text(schema, name)
        if "ISO 8601" in schema.get("description", ""):
            return random.choice(TIMES)
        if name in _USUAL and random.random() < 0.8:
            return random.choice(_USUAL[name])
        is_prose = schema.get("maxLength", 0) >= 4_000 and name not in _GIVEN_AS
        if (heard := self._heard_as(name)) and random.random() < (0.3 if is_prose else 0.9):
            return random.choice(heard)
        if "contentEncoding" in schema:
            return base64.b64encode(random.randbytes(random.choice([0, 32, 64, 200]))).decode()
        return f"{random.choice(SENTENCES)} {random.choice(WORDS)}" if is_prose else random.choice(WORDS)

    def _heard_as(self, name):
        family = family_of(self._operation) if self._random.random() < 0.85 else None
        names = [name, _GIVEN_AS.get(name)]
        self._random.shuffle(names)
        return next(filter(None, (self._heard[key, each] for key in (family, None) for each in names)), [])

    def _odd_text(self, schema, name):
        random, odd = self._random, self._random.choice(ODD_TEXTS)
        usual = random.choice(self._heard_as(name) or SENTENCES)
        at = random.randint(0, len(usual))
        # Characters of four bytes, or that grow when they are normalised, find limits that count bytes.
        longest = random.choice("x🐝ﷺİ") * min(schema.get("maxLength", _LONGEST), _LONGEST)
        return random.choice(
            [odd, odd, odd, usual[:at], usual[:at] + odd + usual[at:], usual.upper(), longest, longest + "x"]
        )

    def _spoiled(self, value):
        """The same, with one part missing, unknown or of the wrong type."""
        random = self._random
        if not (isinstance(value, dict | list) and value) or random.random() < 0.1:
            return random.choice(WRONG_VALUES)
        if isinstance(value, list):
            return [self._spoiled(value[0]), *value[1:]]
        name = random.choice(list(value))
        rest = {key: each for key, each in value.items() if key != name}
        spoiled = rest | {name: self._spoiled(value[name])}
        return random.choice([rest, value | {"\ud800": 1}, value | {"unknown": 1}, spoiled, spoiled])


def _texts_in(value, name=""):
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, list):
        for each in value[:5]:
            yield from _texts_in(each, name)
    elif isinstance(value, dict):
        for key, each in value.items():
            yield from _texts_in(each, key)
