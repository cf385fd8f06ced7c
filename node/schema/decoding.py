"""Decodes a request's body to its type, or raises an error that says what the faulty field takes."""

import codecs
import re
from functools import cache
from typing import Any

import msgspec
from msgspec import inspect

from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.schema.fields import NOT_BLANK
from hivenode.node.schema.operation import Request

_decoder = cache(msgspec.json.Decoder)
# What msgspec says of a text that has only spaces.
_BLANK = f"Expected `str` matching regex {NOT_BLANK!r}"


def decode_request(shape: type[Request[Any]], body: bytes) -> Request[Any]:
    if len(body) > shape.most_bytes:
        raise HivenodeError(
            "too_large", f"this request can be {shape.most_bytes >> 20} MiB at most; send less"
        )
    if _has_too_many_strings(body):
        raise HivenodeError(
            "too_large", f"a request can hold {limits.REQUEST_STRINGS:,} strings at most; send it in parts"
        )
    try:
        request: Request[Any] = _decoder(shape).decode(body.removeprefix(codecs.BOM_UTF8).strip() or b"{}")
    except msgspec.ValidationError as error:
        raise _explained(shape, str(error)) from None
    except (ValueError, RecursionError) as error:
        raise HivenodeError(
            "invalid", f"the request is not JSON of valid Unicode ({error}); send one object"
        ) from None
    return request


def _has_too_many_strings(body: bytes) -> bool:
    # Strings are counted by their unescaped quotation marks, so that the body need not be decoded.
    most = 2 * limits.REQUEST_STRINGS
    return len(body) > most and body.count(b'"') - body.replace(b"\\\\", b"").count(b'\\"') > most


def _explained(shape: type[Request[Any]], problem: str) -> HivenodeError:
    # msgspec's message can quote the caller's text, so only its start and its end are matched.
    what, in_key, path = problem, "", ""
    if located := re.fullmatch(r"(.*) - at (`key` in )?`\$\.([\w.\[\]]+)`", problem, re.DOTALL):
        what, in_key, path = located.groups()
    place = f"a key of `{path}`" if in_key else f"`{path}`"
    if too_long := re.match(r"Expected `(\w+)` of length <= (\d+)", what):
        unit = "characters" if too_long[1] == "str" else "items"
        return HivenodeError(
            "too_large", f"{place} has more than {int(too_long[2]):,} {unit}; split or shorten it"
        )
    if re.fullmatch(r"Expected `\w+` of length >= 1", what) or what == _BLANK:
        return HivenodeError("invalid", f"{place} is empty; give it a value, or leave it out")
    subject = f"{place}: {what[:200]}" if path else what[:200]
    found = _type_at(inspect.type_info(shape), re.findall(r"[a-z_]+", path))
    if isinstance(found, inspect.LiteralType):
        return HivenodeError("invalid", f"{subject}; use one of {', '.join(map(str, found.values))}")
    if isinstance(found, inspect.StructType):
        fields = ", ".join(field.encode_name for field in found.fields) or "none"
        return HivenodeError("invalid", f"{subject}; the fields are: {fields}")
    return HivenodeError("invalid", f"{subject}; GET /openapi.json says what each field takes")


def _type_at(found: inspect.Type, names: list[str]) -> inspect.Type:
    match found:
        case (
            inspect.Metadata(type=inner)
            | inspect.ListType(item_type=inner)
            | inspect.UnionType(types=[inner, *_])
        ):
            return _type_at(inner, names)
        case inspect.StructType() if names:
            for field in found.fields:
                if field.encode_name == names[0]:
                    return _type_at(field.type, names[1:])
    return found
