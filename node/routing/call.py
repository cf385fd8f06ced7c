"""One request on its way to one or more hives."""

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.node.access.moves import Moves
from hivenode.node.access.scope import Scope
from hivenode.node.access.shown import memories_in
from hivenode.node.advice import with_advice, with_hive_option
from hivenode.node.handlers import HANDLERS
from hivenode.node.hives.reach import Reach, Target
from hivenode.node.hives.summaries import who_can_read
from hivenode.node.home.layout import FIRST
from hivenode.node.node import Node
from hivenode.node.presence.handlers import is_present, record_call
from hivenode.node.schema.fields import Caller, ReadFields
from hivenode.node.schema.operation import Request

R = TypeVar("R")


def covers_all(request: ReadFields) -> bool:
    return request.all_projects or not (request.project or request.is_global)


class Call:
    def __init__(self, node: Node, scope: Scope) -> None:
        self.node, self.hives, self.scope = node, node.hives, scope
        self.reach = Reach(node.hives, scope)

    async def to(self, target: Target, request: Request[R]) -> R:
        """Have one hive answer."""
        handler = HANDLERS[type(request)]
        self.node.require_usable(handler, target)
        if self.hives.further:
            target = target._replace(moves=self.moves(target))
        try:
            reply: R = await handler.function(request, *self.node.parts_for(handler, target))
        except HivenodeError as error:
            found_nothing = error.code == "not_found" and not handler.is_admin
            if found_nothing and (reason := target.hive.membership.why_memories_are_missing()):
                error = HivenodeError(error.code, reason)
            if target.scope.hive == FIRST:
                raise error
            advice = with_hive_option(with_advice(error), target.scope.hive)
            raise HivenodeError(error.code, advice) from error
        self.note_shown(target, request, reply)
        return reply

    def moves(self, target: Target) -> Moves:
        reach = self.reach
        return Moves(partial(reach.has_moved, target), reach.current_id, partial(reach.has_left, target))

    def note_shown(self, target: Target, request: object, reply: object) -> None:
        if isinstance(request, Caller) and request.session:
            target.hive.shown.note(request.session, memories_in(reply))

    async def write_to(self, target: Target, request: Request[R]) -> R:
        """The same for a write, whose reply then says who can read it."""
        if target.hive is not self.hives.local:
            record_call(target.presence, request, target.scope)
        reply: Any = await self.to(target, request)
        for each in [reply] if hasattr(reply, "remarks") else reply.results:
            each.remarks.append(who_can_read(self.hives, target.hive))
        return reply  # type: ignore[no-any-return]

    def reading(self, request: ReadFields) -> Sequence[Target]:
        """The hives that a read covers.

        It counts as a sign of the session's presence in the project's own.
        """
        if request.project and request.session:
            own = self.reach.for_reading(request.project)[0]
            record_call(own.presence, request, own.scope)
        else:
            self.keep_present(request)
        return (
            self.reach.everywhere()
            if covers_all(request)
            else self.reach.for_reading(None if request.is_global else request.project)
        )

    def reading_whole(self, request: ReadFields) -> Sequence[Target]:
        """The same, for a reply that has no place to say that the project's own hive is damaged."""
        own = self.reach.hive_of(request.project)
        if not covers_all(request) and self.hives.damage_of(own):
            raise HivenodeError("unavailable", self.hives.why_absent(own))
        return self.reading(request)

    def keep_present(self, request: object) -> None:
        """A call that names no project keeps its session present where it is, and shows it nowhere new."""
        if not (isinstance(request, Caller) and request.session):
            return
        hives = self.hives
        known = [
            each
            for each in (*(hive.presence for hive in hives.all()), hives.unshared_presence)
            if is_present(each, request, self.scope)
        ]
        for presence in known:
            record_call(
                presence,
                Caller(agent=request.agent, session=request.session),
                replace(self.scope, projects=()),
            )
