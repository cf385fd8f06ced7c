"""Counts the kinds and fields that some bodies use, against all that `crdt/kinds.py` allows.

A kind is named by its tag, such as `claim`. A field is named after the type that declares it, such as
`claim.respells` or `DeviceBody.session`, so a field that many kinds inherit is counted once. A field is used
if it differs from its default.
"""

from collections import Counter
from functools import cache
from inspect import get_annotations

from msgspec import Struct, inspect, structs

from hivenode.crdt.kinds import BODY_KINDS

_BODIES = (*BODY_KINDS.act_bodies, *BODY_KINDS.device_bodies)
KINDS = {body.__struct_config__.tag for body in _BODIES}


@cache
def _fields(struct):
    """The attribute, the default and the census name of each of a struct's fields."""
    names = {}
    for owner in reversed(struct.__mro__):
        tag = owner.__struct_config__.tag if owner in _BODIES else owner.__name__
        names |= {field: f"{tag}.{field}" for field in get_annotations(owner)}
    return [(field.name, field.default, names[field.name]) for field in structs.fields(struct)]


def _declared(info):
    match info:
        case inspect.StructType():
            yield from (name for _, _, name in _fields(info.cls))
            for field in info.fields:
                yield from _declared(field.type)
        case inspect.UnionType():
            for member in info.types:
                yield from _declared(member)
        case inspect.VarTupleType():
            yield from _declared(info.item_type)


FIELDS = {name for info in inspect.multi_type_info(_BODIES) for name in _declared(info)}


def _used(value):
    if isinstance(value, Struct):
        for attribute, default, name in _fields(type(value)):
            if (member := getattr(value, attribute)) != default:
                yield name
                yield from _used(member)
    elif isinstance(value, tuple):
        for member in value:
            yield from _used(member)


def census(bodies):
    """How often each kind and each field is used in some encoded bodies. Unreadable ones are left out."""
    counts = Counter()
    for data in bodies:
        if body := BODY_KINDS.decode_device_body(data) or BODY_KINDS.decode_act(data):
            counts.update([body.__struct_config__.tag, *_used(body)])
    return counts


def unused(counts):
    return sorted((KINDS | FIELDS) - counts.keys())
