"""Everything that a caller writes goes through a pen, which applies the guard and the caller's scope."""

from collections.abc import Iterable
from typing import Any

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.aliases import Space, alias_subject
from hivenode.crdt.authoring import Author
from hivenode.crdt.bodies import Alias, Claim, Outcome, Recant, Retract, Support, decode_device_body
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory import verbs
from hivenode.crdt.memory.text import NORMALISATION, folded, memory_id
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.settings import THOUSAND
from hivenode.node.access.lens import Lens
from hivenode.node.clock import from_iso
from hivenode.node.guard.holds import Holds
from hivenode.node.guard.secrets import Redactor
from hivenode.node.guard.volatility import reports_status
from hivenode.node.presenting.links import in_slot
from hivenode.node.schema.fields import DEFAULT_AGENT, Placed, Speech
from hivenode.node.schema.memories import Statement
from hivenode.node.schema.tags import split_tags


class Pen:
    """For one request, or one item of it, within its transaction."""

    def __init__(self, lens: Lens, author: Author, holds: Holds, speech: Speech) -> None:
        self._lens = lens
        self._replica = lens.replica
        self._author = author
        self._holds = holds
        self._redactor = Redactor()
        self.redacted = self._redactor.found
        self._remarks: list[str] = []
        bound, agent = lens.scope.agent, self.clean(speech.agent)
        if bound and agent not in (None, bound):
            raise HivenodeError("unauthorized", f"this token writes as {bound}; leave the agent out")
        self.spoken: dict[str, Any] = {
            "agent": agent or bound or DEFAULT_AGENT,
            "role": speech.role,
            "channel": speech.channel,
            "session": self.clean(speech.session),
            "why": self.clean(speech.why),
        }

    def clean(self, text: str | None) -> str | None:
        return (self._redactor.clean(text).strip() or None) if text else None

    def document(self, text: str) -> str:
        """However its editor saved it, and with its white space kept."""
        return self._redactor.clean(text.removeprefix("\ufeff").replace("\r\n", "\n"))

    def require_unforgotten(self, lines: Iterable[str]) -> None:
        """For text that has no review to wait in."""
        if any(self._holds.resembles_forgotten(self._replica, line) for line in lines):
            raise HivenodeError(
                "forgotten", "a line repeats something that the owner had forgotten; leave it out"
            )

    def remark(self, text: str) -> None:
        self._remarks.append(text)

    def remarks(self) -> list[str]:
        redacted = [f"Redacted before signing: {', '.join(self.redacted)}."] if self.redacted else []
        return redacted + self._remarks

    def _names(self, names: list[str]) -> tuple[str, ...]:
        return tuple(sorted({name for name in map(self.clean, names) if name}))

    def _tags(self, typed: list[str]) -> tuple[str, ...]:
        # Redaction comes first, because a comma could cut a secret in two.
        tags = split_tags(self._names(typed))
        if len(tags) > limits.TAGS:
            raise HivenodeError("too_large", f"`tags` has more than {limits.TAGS} items; give fewer")
        return tuple(sorted(tags))

    def stance(
        self, body: type[Support | Retract | Recant | Outcome], view: MemoryView, **fields: Any
    ) -> MemoryView:
        self._lens.require_writable(view.project)
        stance = body(memory=view.id, **{**self.spoken, **fields})
        # Taking back a correction ends the dispute that it began.
        for old in self._lens.each(self._replaced_from_here(view)) if body is Retract else ():
            is_own_correction = self._corrections_here(old).get(stance.agent) == view.id
            if old.is_live and is_own_correction and self._lens.is_writable(old.project):
                self._recant(old, stance.agent)
        return verbs.take_stance(self._replica, self._author, stance)

    def _replaced_from_here(self, view: MemoryView) -> list[bytes]:
        """What this device has said that a memory replaces. The view lists only what its backers say."""
        own = (e for e in self._replica.kept(view.subject, only=[view.id]) if e.log == self._author.key)
        claims = (body for entry in own if isinstance(body := decode_device_body(entry.body), Claim))
        return sorted({*view.replaces, *(old for claim in claims for old in claim.replaces)})

    def _corrections_here(self, view: MemoryView) -> dict[str, bytes]:
        """This device's agents that stand against a memory by a correction, each with its replacement."""
        objections = [v for v in view.belief.voices if v.stance == "against" and v.device == self._author.key]
        bodies = (
            decode_device_body(entry.body)
            for v in objections
            if (entry := self._replica.entries.get(v.entry))
        )
        return {
            body.agent: body.replacement for body in bodies if isinstance(body, Retract) and body.replacement
        }

    def _recant(self, view: MemoryView, agent: str) -> None:
        verbs.take_stance(self._replica, self._author, Recant(memory=view.id, agent=agent))

    def alias(self, space: Space, name: str, target: str | None) -> str:
        """Returns the name as it was stored."""
        spell = folded if space == "entity" else str.strip
        name, target = spell(self._redactor.clean(name)), target and spell(self._redactor.clean(target))
        if name == target:
            raise HivenodeError("invalid", "a name cannot be an alias of itself; give two different names")
        subject = alias_subject(self._replica.hive.id, space, name)
        self._author.append(
            self._replica, subject, Alias(space=space, name=name, target=target, **self.spoken)
        )
        return name

    def claim(self, request: Statement, kind: str | None, **imported: Any) -> MemoryView:
        """An importer may set the claim's `origin`, `held` and `replaces` itself."""
        lens = self._lens
        old = lens.find_writable(request.replaces) if request.replaces is not None else None
        if old and "task" in (kind, old.kind) and kind != old.kind:
            raise HivenodeError("invalid", "only a task replaces a task, and nothing else; use `task done`")
        kind = kind or ("preference" if old and old.kind == "preference" else "fact")
        text = self.clean(request.text) or ""
        project = self.project(request, old)
        subject = verbs.writable_subject(self._replica, text)
        existing = self._existing(subject, kind, project)
        key = self._key(request, kind, old, existing)
        claim = Claim(
            text=text,
            normalisation=NORMALISATION,
            memory_kind=kind,
            # Under a project's old name, if that is where the memory is, so that agreement still adds up.
            project=existing.project if existing else project,
            tags=self._tags(request.tags) or (old.tags[: limits.TAGS] if old else ()),
            entities=self._names(request.entities) or (old.entities[: limits.TAGS] if old else ()),
            key=key,
            volatile=kind == "fact" and reports_status(text)
            if request.volatile is None
            else request.volatile,
            importance=round(request.importance * THOUSAND),
            replaces=self._replaced(old, key, project, existing),
            **self._links(request, kind),
            **_window(request),
            **self.spoken,
        )
        claim = msgspec.structs.replace(claim, **imported) if imported else claim
        # However a memory came to be named, replacing it is a write to it.
        for replaced in lens.each(claim.replaces):
            lens.require_writable(replaced.project)
        if claim.replaces and (claim.valid_from_ms or 0) > self._author.now_ms():
            raise HivenodeError(
                "invalid",
                "it would replace the old memory before it holds itself; leave out `replaces` and `key`, and "
                "state the old one again with `valid_until`",
            )
        # What is live already has passed the guard or the owner, and saying it again must not hold it.
        if not (existing and existing.is_live):
            reversible = lens.with_global([project] if project else [])
            if hold := self._holds.judge(self._replica, claim, reversible):
                claim = msgspec.structs.replace(claim, held=hold.reason, reverses=hold.reverses)
        if existing and claim.replaces and not claim.held:
            # A value has come back, so this device's other agents no longer hold that it was replaced.
            for agent in self._corrections_here(existing).keys() - {claim.agent}:
                self._recant(existing, agent)
        return verbs.remember(self._replica, self._author, claim)

    def _key(
        self, request: Statement, kind: str, old: MemoryView | None, existing: MemoryView | None
    ) -> str | None:
        if kind == "idea" and old and old.kind != "idea":
            raise HivenodeError("invalid", f"an idea cannot replace a {old.kind}; leave out `replaces`")
        if kind in ("idea", "dead_end"):
            if request.key:
                raise HivenodeError(
                    "invalid", "an idea or a dead end cannot fill a slot; use an entity or a tag"
                )
            return None
        held = existing if existing and existing.state == "held" else None
        return self.clean(request.key) or next((view.key for view in (old, held) if view and view.key), None)

    def project(self, request: Placed, old: MemoryView | None = None) -> str | None:
        if request.is_global and request.project:
            raise HivenodeError("invalid", "`global` and `project` contradict each other; give one")
        own = self._lens.scope.projects
        default = old.project if old else own[0] if len(own) == 1 else None
        project = None if request.is_global else self.clean(request.project) or default
        self._lens.require_writable(project)
        if old and project and old.project not in self._lens.project_aliases.group(project):
            self._remarks.append(
                f"It replaces a memory of {old.project or 'every project'}, and is seen only in {project}."
            )
        return project

    def _existing(self, subject: bytes, kind: str, project: str | None) -> MemoryView | None:
        aliases = sorted(self._lens.project_aliases.group(project) - {project}) if project else []
        found = self._lens.each(memory_id(subject, kind, name) for name in (project, *aliases))
        return found[0] if found else None

    def _replaced(
        self, old: MemoryView | None, key: str | None, project: str | None, existing: MemoryView | None
    ) -> tuple[bytes, ...]:
        named = [old.id] if old else []
        if not old and existing and existing.state == "held":
            # Releasing it carries out the replacement that waited with it.
            named = [
                v.id
                for v in self._lens.each(existing.replaces)
                if v.is_live and v.project == existing.project
            ]
        if key is None:
            return tuple(named)
        if existing and existing.is_live and existing.key and folded(existing.key) != folded(key):
            raise HivenodeError(
                "conflict",
                f"that text already fills the slot {existing.key}; say in the text which thing it is about",
            )
        slot = [
            view.id for view in in_slot(self._lens, key, project) if not existing or view.id != existing.id
        ]
        return tuple(dict.fromkeys([*named, *slot]))[: limits.LINKS]

    def _links(self, request: Statement, kind: str) -> dict[str, Any]:
        if request.informed and kind != "decision":
            raise HivenodeError("invalid", "only a decision is informed by memories; use `decide`")
        instead = self._lens.find(request.instead) if request.instead is not None else None
        if instead and (kind != "dead_end" or instead.kind != "decision"):
            raise HivenodeError(
                "invalid", "`instead` goes on a dead_end, and names a decision; check both kinds"
            )
        return {
            "informed": tuple(sorted({self._lens.find(prefix).id for prefix in request.informed})),
            "instead": instead.id if instead else None,
        }


def _window(request: Statement) -> dict[str, Any]:
    start, end = (
        None if text is None else max(from_iso(text), 0) for text in (request.valid_from, request.valid_until)
    )
    if start is not None and end is not None and end <= start:
        raise HivenodeError("invalid", "`valid_until` is not after `valid_from`; check both")
    return {"valid_from_ms": start, "valid_until_ms": end}
