"""Stored views as clients see them: decayed to a time, with ids in hex and weights as numbers."""

import re
from typing import Any

from hivenode.crdt import limits
from hivenode.crdt.bodies import decode_device_body
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory.confidence import ONE, base_confidence, curve, decayed, device_weights
from hivenode.crdt.memory.view import WILLED_KINDS, MemoryView, Voice
from hivenode.crdt.replica import Replica
from hivenode.crdt.settings import THOUSAND
from hivenode.node.clock import to_iso
from hivenode.node.schema.memories import Arithmetic, Evidence, Explained, Memory, Remembered, Written
from hivenode.node.search.query import LIVE_STATES

_DIGITS = 6


def resolve(replica: Replica, prefix: str) -> MemoryView:
    """The one memory, hidden or not, whose id starts so."""
    wanted = prefix.strip().lower()
    if not re.fullmatch("[0-9a-f]{1,32}", wanted):
        raise HivenodeError("invalid", f"{prefix!r} is not a memory's id; `hivenode search` shows ids")
    matches = replica.views.starting_with(wanted)
    view = next(matches, None)
    if view is None:
        raise HivenodeError(
            "not_found", f"no memory's id starts with {wanted}; find it with `hivenode search`"
        )
    if next(matches, None):
        raise HivenodeError("invalid", f"several memories' ids start with {wanted}; give more of the id")
    return view


class Presenter:
    def __init__(self, replica: Replica, at_ms: int) -> None:
        self._replica = replica
        self._at_ms = at_ms

    def memory(self, view: MemoryView) -> Memory:
        return Memory(**self._fields(view))

    def written(self, view: MemoryView) -> Written:
        return Written(**self._fields(view), **self._reach(view))

    def remembered(self, view: MemoryView, similar: list[MemoryView]) -> Remembered:
        return Remembered(
            **self._fields(view), **self._reach(view), similar=[self.memory(v) for v in similar]
        )

    def explained(self, view: MemoryView) -> Explained:
        voices = sorted(view.voices, key=lambda voice: (-voice.weight, voice.time_ms))
        return Explained(
            **self._fields(view),
            **self._reach(view),
            evidence=[self._evidence(voice) for voice in voices[: limits.EVIDENCE]],
            evidence_omitted=len(voices[limits.EVIDENCE :]),
            arithmetic=None if view.kind in WILLED_KINDS else self._arithmetic(view),
        )

    def _fields(self, view: MemoryView) -> dict[str, Any]:
        decay = decayed(view, self._at_ms)
        replaced = self._visible(view.replaces)
        rivals = {rival for old in replaced if view.id in old.replaced_by for rival in old.replaced_by} - {
            view.id
        }
        return {
            "id": view.id.hex(),
            "kind": view.kind,
            "text": view.text,
            "project": view.project,
            "tags": list(view.tags),
            "state": view.state,
            "confidence": None if decay.confidence is None else round(decay.confidence, _DIGITS),
            "created": to_iso(view.created_ms),
            "why": view.why,
            "volatile": view.volatile,
            "stale": decay.is_stale,
            "replaces": [old.id.hex() for old in replaced],
            "replaced_by": [new.id.hex() for new in self._visible(view.replaced_by)],
            "conflicts": [v.id.hex() for v in self._visible(tuple(sorted(rivals))) if v.state in LIVE_STATES],
        }

    def _visible(self, ids: tuple[bytes, ...]) -> list[MemoryView]:
        return [view for memory in ids if (view := self._replica.views.get(memory)) and not view.is_hidden]

    def _reach(self, view: MemoryView) -> dict[str, Any]:
        reason = kept_from_context(view, self._at_ms)
        return {"in_context": reason is None, "not_in_context_because": reason}

    def _evidence(self, voice: Voice) -> Evidence:
        device = self._replica.authority.devices[voice.device]
        entry = self._replica.entries.get(voice.entry)
        body = decode_device_body(entry.body) if entry else None
        return Evidence(
            device=voice.device.hex(),
            device_name=device.name,
            principal=device.principal,
            agent=voice.agent,
            role=voice.role,
            channel=voice.channel,
            stance=voice.stance,
            weight=voice.weight / ONE,
            time=to_iso(voice.time_ms),
            why=body.why if body else None,
            entry=voice.entry.hex(),
        )

    def _arithmetic(self, view: MemoryView) -> Arithmetic:
        settings = self._replica.authority.settings
        decay = decayed(view, self._at_ms)
        weight_for, weight_against = (
            {
                device.hex(): weight / ONE
                for device, weight in device_weights(view.voices, stance, settings).items()
            }
            for stance in ("for", "against")
        )
        return Arithmetic(
            weight_for=weight_for,
            weight_against=weight_against,
            same_device_weight=settings.same_device_weight / THOUSAND,
            device_cap=settings.device_cap / THOUSAND,
            net=view.net / ONE,
            curve=round(curve(view.net), _DIGITS),
            base=round(base_confidence(view), _DIGITS),
            age_days=round(decay.age_days, 3),
            half_life_days=decay.half_life_days,
        )


def kept_from_context(view: MemoryView, at_ms: int) -> str | None:
    """Why a memory is not put into agents' context, or None if it is."""
    if view.state == "ungrounded":
        if view.kind == "idea":
            return "an idea needs support from someone else"
        return "nobody saw it, did it or was told it; say how you know with the channel sense, act or told"
    if view.state not in LIVE_STATES:
        return f"it is {view.state}"
    if view.state == "contested" and view.kind not in WILLED_KINDS and view.net <= 0:
        return "there is as much weight against it as for it"
    if decayed(view, at_ms).is_stale:
        return "it is stale; support it if it still holds"
    return None
