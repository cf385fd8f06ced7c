"""What entries say. A body is a MessagePack map with a `kind`, a random `salt` and that kind's fields.

To change the format, add a kind or an optional field. Never rename, retype or tighten a field: a body that
stops decoding stops counting. `introduced_by` decides what is in the set, and can never change at all.
"""

from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError

Key = Annotated[bytes, Meta(min_length=32, max_length=32)]
EntryId = Key
MemoryId = Annotated[bytes, Meta(min_length=16, max_length=16)]
Name = Annotated[str, Meta(min_length=1, max_length=limits.NAME_CHARS)]
Project = Annotated[str, Meta(min_length=1, max_length=limits.PROJECT_CHARS)]
Why = Annotated[str, Meta(max_length=limits.WHY_CHARS)]


class Body(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind"):
    # The salt keeps a body's hash from confirming a guess at the body.
    salt: bytes = b""
    # The newest entry that the writer held from each other device under this subject.
    saw: Annotated[tuple[EntryId, ...], Meta(max_length=limits.SAW)] = ()


class Appoint(Body, frozen=True, kw_only=True, tag="appoint"):
    owner: Key
    principal: Name


class Admit(Body, frozen=True, kw_only=True, tag="admit"):
    device: Key
    name: Name
    principal: Name | None = None


class Revoke(Body, frozen=True, kw_only=True, tag="revoke"):
    device: Key
    keep: Annotated[tuple[tuple[int, EntryId], ...], Meta(max_length=limits.LINKS)] = ()


class Set(Body, frozen=True, kw_only=True, tag="set"):
    key: Name
    value: Name


class Forget(Body, frozen=True, kw_only=True, tag="forget"):
    pass


class Unforget(Body, frozen=True, kw_only=True, tag="unforget"):
    pass


class Spoken(Body, frozen=True, kw_only=True):
    """What an agent says. Roles and channels are open strings, so that later releases can add some."""

    agent: Name
    role: Name = "primary"
    channel: Name | None = None
    session: Name | None = None
    why: Why | None = None


class Claim(Spoken, frozen=True, kw_only=True, tag="claim"):
    text: Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
    normalisation: int
    memory_kind: Name = "fact"
    project: Project | None = None
    tags: Annotated[tuple[Name, ...], Meta(max_length=limits.TAGS)] = ()
    volatile: bool = False
    replaces: Annotated[tuple[MemoryId, ...], Meta(max_length=limits.LINKS)] = ()


class Support(Spoken, frozen=True, kw_only=True, tag="support"):
    memory: MemoryId


class Retract(Spoken, frozen=True, kw_only=True, tag="retract"):
    memory: MemoryId
    replacement: MemoryId | None = None


ActBody = Appoint | Admit | Revoke | Set | Forget | Unforget
DeviceBody = Claim | Support | Retract


class _NewOwner(msgspec.Struct, tag_field="kind", tag="appoint"):
    owner: Key


class _NewDevice(msgspec.Struct, tag_field="kind", tag="admit"):
    device: Key


T = TypeVar("T")

encode = msgspec.msgpack.Encoder().encode
_any = msgspec.msgpack.Decoder()
_acts = msgspec.msgpack.Decoder[ActBody](ActBody)
_device_bodies = msgspec.msgpack.Decoder[DeviceBody](DeviceBody)
_new_owners = msgspec.msgpack.Decoder(_NewOwner)
_new_devices = msgspec.msgpack.Decoder(_NewDevice)


def decode_act(data: bytes | None) -> ActBody | None:
    return _decode(_acts, data)


def decode_device_body(data: bytes | None) -> DeviceBody | None:
    return _decode(_device_bodies, data)


def require_readable(body: Body) -> None:
    """Never write what a peer would skip."""
    try:
        (_device_bodies if isinstance(body, DeviceBody) else _acts).decode(encode(body))
    except ValueError as error:
        raise HivenodeError("invalid", f"peers could not read this ({error}); correct that field") from None


def introduced_by(data: bytes | None) -> tuple[bytes | None, bytes | None]:
    """The (owner key, device key) that an act introduces as an author.

    Only `kind` and the key are read, so a field that a later release adds cannot make two releases
    disagree about what is in the set.
    """
    if data is None or not _is_shallow_map(data):
        return None, None
    kind = _any.decode(data).get("kind")
    owner = _decode(_new_owners, data) if kind == "appoint" else None
    device = _decode(_new_devices, data) if kind == "admit" else None
    return owner.owner if owner else None, device.device if device else None


def _decode(decoder: msgspec.msgpack.Decoder[T], data: bytes | None) -> T | None:
    """None stands for a body that is absent, of an unknown kind, or malformed."""
    if data is None or not _is_shallow_map(data):
        return None
    try:
        return decoder.decode(data)
    except ValueError:
        return None


def _is_shallow_map(data: bytes) -> bool:
    """It must also be in its shortest form, or a repeated key could hide any depth."""
    try:
        value = _any.decode(data)
        return isinstance(value, dict) and _is_within(value, limits.BODY_DEPTH) and encode(value) == data
    except (ValueError, TypeError, OverflowError, RecursionError):
        return False


def _is_within(container: dict[object, object] | list[object] | tuple[object, ...], depth: int) -> bool:
    members = [*container, *container.values()] if isinstance(container, dict) else container
    nested = [member for member in members if isinstance(member, (dict, list, tuple))]
    return depth > 0 and all(_is_within(member, depth - 1) for member in nested)
