"""The code that `invite` prints: the hive, the inviter, its addresses, and a secret good for one joiner."""

from typing import Annotated

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.body import Key, Project
from hivenode.crdt.sync.frames import Address, Nonce
from hivenode.node.codes import spell, unspell

_PREFIX = "hive1"
LISTED_PROJECTS = 32


class InviteCode(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True):
    hive: Key
    inviter: Key
    secret: Nonce
    addresses: Annotated[list[Address], msgspec.Meta(max_length=limits.ADDRESSES)]
    # The owner is waiting to admit the joiner, so `join` can expect an answer.
    admits: bool
    # Of a further hive, its name and its projects, which the joiner is asked to accept. 0.1.0 ignores them.
    name: Annotated[str, msgspec.Meta(max_length=limits.NAME_CHARS)] = ""
    projects: Annotated[tuple[Project, ...], msgspec.Meta(max_length=LISTED_PROJECTS)] = ()

    def encode(self) -> str:
        return _PREFIX + spell(_PREFIX, msgspec.msgpack.encode(self))


def parse_invite_code(text: str) -> InviteCode:
    try:
        letters = text.strip("\ufeff \t\r\n").lower().removeprefix(_PREFIX)
        return msgspec.msgpack.decode(unspell(_PREFIX, letters), type=InviteCode)
    except (ValueError, RecursionError):
        raise HivenodeError(
            "invalid",
            f"that is not a whole invite code; copy all of the `{_PREFIX}...` that `hivenode invite` printed",
        ) from None
