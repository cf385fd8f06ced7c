"""Why a memory stands as it does: its voices, the arithmetic, and its history of replacements."""

from hivenode.crdt.governance.settings import THOUSAND, Settings
from hivenode.crdt.handoffs.view import HandoffView
from hivenode.crdt.log.body import DeviceBody
from hivenode.crdt.memories.bodies import BELIEF_KINDS, Support
from hivenode.crdt.memories.confidence import ONE, base_score, curve, decayed, device_weights
from hivenode.crdt.memories.lookups import MemoryLookup
from hivenode.crdt.views.view import MemoryView, Tally, Voice
from hivenode.crdt.views.view_entries import ViewEntries
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.clock import to_iso
from hivenode.node.memories.presenter import DIGITS, MemoryPresenter
from hivenode.node.relations.corrections import predecessors, successors
from hivenode.node.schema.memories import ConfidenceArithmetic, Evidence, Explained
from hivenode.node.tools.presenting import links_about, present_link

_LINKS_LISTED = 20


def explain(presenter: MemoryPresenter, view: MemoryView) -> Explained:
    reader, entries = presenter.reader, presenter.reader.entries_of(view.id)
    chain = successors(view, reader.get)
    ends = [each for each in chain if not each.replaced_by]
    head = next((end for end in ends if end.is_live), (ends or chain or [view])[-1])
    listed = chain if len(chain) <= _LINKS_LISTED else [*chain[: _LINKS_LISTED - 1], head]
    # A replaced memory that has come back is not ruled out. Nor is one that a held write would replace.
    earlier = [old for old in predecessors(view, reader.get, _LINKS_LISTED) if old.replaced_by]
    dead_ends = [
        end for chosen in (view, *earlier) for end in reader.look_up(MemoryLookup.INSTEAD, chosen.id.hex())
    ]
    detail = HandoffView.of(view).detail if view.kind == "handoff" else None
    handed = [*detail.tasks, *detail.decisions, *detail.changed] if detail else []
    tool_links = [] if presenter.is_of_the_past else list(links_about(reader, view.id))
    return presenter.judged(
        view,
        Explained,
        evidence=_evidence(reader, entries, view.belief),
        evidence_omitted=len(view.belief.voices[limits.EVIDENCE :]),
        arithmetic=None
        if view.kind not in BELIEF_KINDS
        else _arithmetic(view, reader.authority.settings, presenter.at_ms),
        outcomes=_evidence(reader, entries, view.outcome or Tally()),
        head=head.id.hex(),
        chain=presenter.memories(listed),
        ruled_out=presenter.memories([*dead_ends[:_LINKS_LISTED], *earlier]),
        informs=presenter.memories(presenter.informs(view.id)[:_LINKS_LISTED]),
        hands_over=presenter.memories(reader.each(dict.fromkeys(handed))),
        linked=presenter.memories(link.other for link in presenter.links(view)[:_LINKS_LISTED]),
        tool_links=[present_link(reader, *each) for each in tool_links[: limits.SHOWN_TOOL_LINKS]],
        tool_links_omitted=len(tool_links[limits.SHOWN_TOOL_LINKS :]),
    )


def _evidence(reader: ScopedReader, entries: ViewEntries, tally: Tally) -> list[Evidence]:
    voices = sorted(tally.voices, key=lambda voice: (-voice.weight, voice.time_ms))
    return [_voice(reader, entries, voice) for voice in voices[: limits.EVIDENCE]]


def _voice(reader: ScopedReader, entries: ViewEntries, voice: Voice) -> Evidence:
    device = entries.authority.devices[voice.device]
    body = entries.body(voice.entry)
    restatement = reader.get(body.restatement) if isinstance(body, Support) and body.restatement else None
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
        why=body.why if isinstance(body, DeviceBody) else None,
        entry=voice.entry.hex(),
        restatement=restatement.id.hex() if restatement else None,
    )


def _arithmetic(view: MemoryView, settings: Settings, at_ms: int) -> ConfidenceArithmetic:
    belief, decay = view.belief, decayed(view, at_ms)
    weight_for, weight_against = (
        {
            device.hex(): weight / ONE
            for device, weight in device_weights(belief.voices, stance, settings).items()
        }
        for stance in ("for", "against")
    )
    return ConfidenceArithmetic(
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
