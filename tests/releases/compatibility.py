"""Finds what a newer surface breaks for a program that was written against an older one.

`surface.py` says what a description holds. The rules are:

- Every item is still there, with every fact that it had.
- A request that was valid is still valid, and a field that it leaves out has the same default.
- A reply that is now possible was possible before, apart from new fields. So a reply's field cannot become
  null or gain an enum value: the Python client of the older release would fail to decode it.
- No field and no enum value goes, from a request or from a reply.

Requests and replies are mirror images. In both, one side sends values, and the other must admit them all.
"""

import math

_LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
# The comparison reads these keywords. Any other that the receiver has, the sender must have too.
_UNDERSTOOD = {
    *_LOWER_LIMITS,
    *_UPPER_LIMITS,
    *("additionalProperties", "container", "default", "enum", "items", "prefixItems"),
    *("properties", "propertyNames", "required", "type"),
}
# Each of these Python types is a case of those after it.
_CONTAINERS = ["list", "Sequence", "Iterable"]
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


def breaks(old, new):
    """Return a sentence for each break, which begins with the section and the item."""
    found = []
    for section, items in old.items():
        for name, was in items.items() if section != "types" else ():
            where, now = f"{section}: {name}", new[section].get(name)
            if now is None:
                found.append(f"{where} is gone")
                continue
            found += [f"{where} has lost `{fact}`" for fact in was.get("has", []) if fact not in now["has"]]
            positions = was.get("positions", [])
            if now.get("positions", [])[: len(positions)] != positions:
                found.append(f"{where} no longer takes {', '.join(positions)} in that order")
            for part in ("takes", "gives"):
                if part in was:
                    comparison = _Comparison(
                        old, new, is_request=part == "takes", is_text=section == "commands"
                    )
                    found += comparison.schemas(was[part], now.get(part, {}), f"{where} {part}")
    return found


class _Comparison:
    def __init__(self, old, new, *, is_request, is_text):
        self._old_types, self._new_types = old["types"], new["types"]
        self._is_request = is_request
        # On a command line every value is text, so a parameter that takes any string also takes numbers.
        self._is_text = is_text
        # The pairs of named types that are being compared now, since a type can contain itself.
        self._open = []

    def _sender_first(self, old, new):
        """It is its own inverse, so it also turns (sender, receiver) into (old, new)."""
        return (old, new) if self._is_request else (new, old)

    def schemas(self, old, new, where):
        old_forms, new_forms = _forms(old, self._old_types), _forms(new, self._new_types)
        found = []
        # A flag that was off by default may come to be undecided by default, which has no `default`.
        default = old.get("default")
        is_undecided_flag = default is False and new.get("default") is None
        if (
            self._is_request
            and default is not None
            and default != new.get("default")
            and not is_undecided_flag
        ):
            found.append(f"{where} had the default {default!r}, and has {new.get('default')!r}")
        if not self._is_request and all("enum" in form or form.get("type") == "null" for form in new_forms):
            lost = [form for form in old_forms if "enum" in form and form not in new_forms]
            found += [f"{where} is never {_spelled(form)} now" for form in lost]

        sent, admitted = self._sender_first(old_forms, new_forms)
        for form in sent:
            attempts = [
                self._same_type(*self._sender_first(form, other), where)
                for other in admitted
                if self._is_case_of(form, other)
            ]
            verb = "no longer accepts" if self._is_request else "can now be"
            found += min(attempts, key=len, default=[f"{where} {verb} {_spelled(form)}"])
        return list(dict.fromkeys(found))

    def _is_case_of(self, sent, admitted):
        if "enum" in admitted:
            return sent.get("enum") == admitted["enum"]
        wider = {"integer": ["number"]}.get(sent.get("type"), [])
        wider += ["string"] if self._is_text and sent.get("type") in ("integer", "number") else []
        return admitted.get("type") in (None, sent.get("type"), *wider)

    def _same_type(self, old, new, where):
        if (old, new) in self._open:
            return []
        self._open.append((old, new))
        found = [*self._limits(old, new, where), *self._members(old, new, where)]
        self._open.pop()
        return found

    def _limits(self, old, new, where):
        sent, admitted = self._sender_first(old, new)
        if "enum" in sent and isinstance(value := sent["enum"][0], str):
            sent = sent | {"minLength": len(value), "maxLength": len(value)}
        changed = [
            *(name for name in _LOWER_LIMITS if sent.get(name, -math.inf) < admitted.get(name, -math.inf)),
            *(name for name in _UPPER_LIMITS if sent.get(name, math.inf) > admitted.get(name, math.inf)),
            *(name for name in admitted.keys() - _UNDERSTOOD if sent.get(name) != admitted[name]),
        ]
        if "container" in sent and "container" in admitted:
            is_wider = _CONTAINERS.index(sent["container"]) > _CONTAINERS.index(admitted["container"])
            changed += ["container"] if is_wider else []
        for name in changed:
            yield f"{where} had {name} {old.get(name)!r}, and has {new.get(name)!r}"

    def _members(self, old, new, where):
        for name, was in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self.schemas(was, new["properties"][name], f"{where} `{name}`")
            else:
                yield f"{where} `{name}` is gone"
        sent, admitted = self._sender_first(old, new)
        for name in admitted.get("required", []):
            if name not in sent.get("required", []) and name in new.get("properties", {}):
                yield f"{where} `{name}` is now {'required' if self._is_request else 'optional'}"
        if self._is_request and new.get("additionalProperties") is False is not old.get(
            "additionalProperties"
        ):
            yield f"{where} now refuses unknown fields"

        for keyword in ("items", "additionalProperties", "propertyNames"):
            if isinstance(admitted.get(keyword), dict):
                yield from self.schemas(old.get(keyword) or {}, new.get(keyword) or {}, f"{where} {keyword}")
        was, now = old.get("prefixItems", []), new.get("prefixItems", [])
        if len(was) != len(now):
            yield f"{where} had {len(was)} fixed items, and has {len(now)}"
        for index, pair in enumerate(zip(was, now, strict=False)):
            yield from self.schemas(*pair, f"{where} item {index}")


def _forms(schema, types):
    """Flatten references, unions and enums into a list of alternatives, each of one type or one value."""
    if "$ref" in schema:
        return _forms(types[schema["$ref"]], types)
    if "anyOf" in schema:
        return [form for member in schema["anyOf"] for form in _forms(member, types)]
    if "enum" in schema:
        return [{"type": _JSON_TYPES[type(value)], "enum": [value]} for value in schema["enum"]]
    return [schema]


def _spelled(form):
    return (
        repr(form["enum"][0])
        if "enum" in form
        else f"any {form.get('type', 'value')}".replace("any null", "null")
    )
