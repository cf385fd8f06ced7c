"""What entries say. A body is a MessagePack map with a `kind`, a random `salt` and that kind's fields.

To change the format, add a kind or an optional field. Never rename, retype or tighten a field: a body that
stops decoding stops counting. `introduced_by` decides what is in the set, and can never change at all.

These rules rest on how msgspec decodes and encodes. `encoding.py` pins that, and a node checks it at start.
"""

from collections.abc import Container, Iterator
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError

Key = Annotated[bytes, Meta(min_length=32, max_length=32)]
EntryId = Key
MemoryId = Annotated[bytes, Meta(min_length=16, max_length=16)]
Subject = MemoryId
Name = Annotated[str, Meta(min_length=1, max_length=limits.NAME_CHARS)]
Project = Annotated[str, Meta(min_length=1, max_length=limits.PROJECT_CHARS)]
Links = Annotated[tuple[MemoryId, ...], Meta(max_length=limits.LINKS)]
Time = Annotated[int, Meta(ge=0, le=limits.LATEST_TIME_MS)]
Why = Annotated[str, Meta(max_length=limits.WHY_CHARS)]


class Body(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind"):
    # The salt keeps a body's hash from confirming a guess at the body.
    salt: bytes = b""
    # The newest entry that the writer held from each other device under this subject.
    saw: Annotated[tuple[EntryId, ...], Meta(max_length=limits.SAW)] = ()


class DeviceBody(Body, frozen=True, kw_only=True):
    """The fields that every body in a device's log has.

    Roles and channels are open strings, so that later releases can add some.
    """

    agent: Name
    # The agent's standing, such as `subagent`, and how it knows, such as `sense`. They give the weight.
    role: Name = "primary"
    channel: Name | None = None
    session: Name | None = None
    why: Why | None = None


class Origin(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where imported text came from, according to the importer. A claim that has one is an import."""

    source: Name
    author: Name | None = None
    time_ms: Time | None = None


class _NewOwner(msgspec.Struct, tag_field="kind", tag="appoint"):
    owner: Key


class _NewDevice(msgspec.Struct, tag_field="kind", tag="admit"):
    device: Key


T = TypeVar("T")
_CONTAINERS = frozenset([dict, list, tuple])

_encode = msgspec.msgpack.Encoder().encode
_any = msgspec.msgpack.Decoder()
_new_owners = msgspec.msgpack.Decoder(_NewOwner)
_new_devices = msgspec.msgpack.Decoder(_NewDevice)


def encode(body: Body) -> bytes:
    # msgspec sizes a struct's header for fields that it then omits. Going by way of a dict gives the shortest
    # form.
    return _encode(_any.decode(_encode(body)))


def require_readable(body: Body) -> None:
    """Refuse a body that breaks its own type's limits, because every peer would skip it."""
    try:
        msgspec.msgpack.decode(_encode(body), type=type(body))
    except ValueError as error:
        raise HivenodeError("invalid", f"peers could not read this ({error}); correct that field") from None


def introduced_by(data: bytes | None) -> tuple[bytes | None, bytes | None]:
    """The (owner key, device key) that an act introduces as an author.

    Only `kind` and the key are read, so a field that a later release adds cannot make two releases
    disagree about what is in the set.
    """
    if data is None or not is_shallow_map(data):
        return None, None
    kind = _any.decode(data).get("kind")
    owner = decode_with(_new_owners, data) if kind == "appoint" else None
    device = decode_with(_new_devices, data) if kind == "admit" else None
    return owner.owner if owner else None, device.device if device else None


def without(data: bytes, fields: Container[str]) -> bytes:
    """A readable body's bytes with some fields removed. Fields that this release does not know stay."""
    return _encode({name: value for name, value in _any.decode(data).items() if name not in fields})


def texts_in(data: bytes) -> list[str]:
    """Every text that a body holds, whether or not this release knows its kind."""
    if not is_shallow_map(data):
        return [data.decode(errors="ignore")]
    fields = _any.decode(data)
    return list(_texts([value for name, value in fields.items() if name not in ("kind", "salt", "saw")]))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, bytes):
        yield value.decode(errors="ignore")
    elif isinstance(value, (dict, list, tuple)):
        for member in value.items() if isinstance(value, dict) else value:
            yield from _texts(member)


def decode_with(decoder: msgspec.msgpack.Decoder[T], data: bytes | None) -> T | None:
    """Decode a body, or return None if it is absent, of an unknown kind, or malformed."""
    if data is None or not is_shallow_map(data):
        return None
    try:
        return decoder.decode(data)
    except ValueError:
        return None


def is_shallow_map(data: bytes) -> bool:
    """Whether the bytes can be a body: a map in its shortest form that is not nested too deeply.

    The shortest form is required because a repeated key could hide a value of any depth from this check.
    """
    try:
        value = _any.decode(data)
        return isinstance(value, dict) and _is_within(value, limits.BODY_DEPTH) and _encode(value) == data
    except (ValueError, TypeError, OverflowError, RecursionError):
        return False


def _is_within(container: dict[object, object] | list[object] | tuple[object, ...], depth: int) -> bool:
    members = [*container, *container.values()] if isinstance(container, dict) else container
    if _CONTAINERS.isdisjoint(map(type, members)):
        return depth > 0
    nested = [member for member in members if isinstance(member, (dict, list, tuple))]
    return depth > 0 and all(_is_within(member, depth - 1) for member in nested)
