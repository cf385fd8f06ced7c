"""Why a memory stands as it does: its voices, the arithmetic, and its history of replacements."""

from hivenode.crdt import limits
from hivenode.crdt.bodies import decode_device_body
from hivenode.crdt.memory.confidence import ONE, base_score, curve, decayed, device_weights
from hivenode.crdt.memory.details import HandoffDetail
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.memory.view import WILLED_KINDS, MemoryView, Tally, Voice
from hivenode.crdt.replica import Replica
from hivenode.crdt.settings import THOUSAND, Settings
from hivenode.node.clock import to_iso
from hivenode.node.presenting.links import predecessors, successors
from hivenode.node.presenting.memories import DIGITS, Presenter
from hivenode.node.schema.memories import Arithmetic, Evidence, Explained

_LINKS_LISTED = 20


def explain(presenter: Presenter, view: MemoryView) -> Explained:
    lens, replica = presenter.lens, presenter.lens.replica
    chain = successors(view, lens.get)
    ends = [each for each in chain if not each.replaced_by]
    head = next((end for end in ends if end.is_live), (ends or chain or [view])[-1])
    listed = chain if len(chain) <= _LINKS_LISTED else [*chain[: _LINKS_LISTED - 1], head]
    # A memory can come back, and is then not ruled out. One that is held has replaced nothing yet.
    earlier = [old for old in predecessors(view, lens.get, _LINKS_LISTED) if old.replaced_by]
    dead_ends = [end for chosen in (view, *earlier) for end in lens.marked(Mark.INSTEAD, chosen.id.hex())]
    detail = view.detail
    handed = [*detail.tasks, *detail.decisions, *detail.changed] if isinstance(detail, HandoffDetail) else []
    return presenter.judged(
        view,
        Explained,
        evidence=_evidence(replica, view.belief),
        evidence_omitted=len(view.belief.voices[limits.EVIDENCE :]),
        arithmetic=None
        if view.kind in WILLED_KINDS
        else _arithmetic(view, replica.authority.settings, presenter.at_ms),
        outcomes=_evidence(replica, view.outcome or Tally()),
        head=head.id.hex(),
        chain=presenter.memories(listed),
        ruled_out=presenter.memories([*dead_ends[:_LINKS_LISTED], *earlier]),
        informs=presenter.memories(presenter.informs(view.id)[:_LINKS_LISTED]),
        hands_over=presenter.memories(lens.each(dict.fromkeys(handed))),
    )


def _evidence(replica: Replica, tally: Tally) -> list[Evidence]:
    voices = sorted(tally.voices, key=lambda voice: (-voice.weight, voice.time_ms))
    return [_voice(replica, voice) for voice in voices[: limits.EVIDENCE]]


def _voice(replica: Replica, voice: Voice) -> Evidence:
    device = replica.authority.devices[voice.device]
    entry = replica.entries.get(voice.entry)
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


def _arithmetic(view: MemoryView, settings: Settings, at_ms: int) -> Arithmetic:
    belief, decay = view.belief, decayed(view, at_ms)
    weight_for, weight_against = (
        {
            device.hex(): weight / ONE
            for device, weight in device_weights(belief.voices, stance, settings).items()
        }
        for stance in ("for", "against")
    )
    return Arithmetic(
        weight_for=weight_for,
        weight_against=weight_against,
        same_device_weight=settings.same_device_weight / THOUSAND,
        device_cap=settings.device_cap / THOUSAND,
        net=belief.net / ONE,
        curve=round(curve(belief.net), DIGITS),
        base=round(base_score(belief), DIGITS),
        age_days=round(decay.age_days, 3),
        half_life_days=decay.half_life_days,
    )
