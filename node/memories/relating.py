"""Answers `relate`, with which a caller says how one memory bears on another.

    relation                          what is signed besides the relation itself
    same                              a support of OLD, for the voice that wrote NEW
    replaces                          NEW again, as a correction of OLD and of its restatements
    distinct                          nothing, unless NEW was held for reversing OLD, which releases it
    supports, contradicts, extends    nothing, so no confidence changes

Any relation but `same` also undoes a match of the two, and takes back the support that the match gave.
"""

from msgspec.structs import replace

from hivenode.crdt import limits
from hivenode.crdt.anchors.view import ANCHORED_KINDS
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memories.bodies import Claim, Support
from hivenode.crdt.memories.text import NORMALISATION
from hivenode.crdt.relations import verbs as relation_verbs
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.clock import now_ms
from hivenode.node.handlers import handler
from hivenode.node.memories.claims import remark_on_scope, store_claim
from hivenode.node.memories.inheritance import live_replacements, remark_on_replacements
from hivenode.node.memories.neighbours import ECHO
from hivenode.node.memories.presenter import MemoryPresenter
from hivenode.node.memories.stances import WEIGHTLESS, warnings
from hivenode.node.relations.corrections import successors
from hivenode.node.relations.corroboration import OwnClaim, corroborate, has_window, own_claims
from hivenode.node.relations.groups import oldest_wording, separate, state_relation
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.memories import Relate, Written


@handler
async def relate(request: Relate, hive: ScopedHive) -> Written:
    def write(writer: GuardedWriter) -> Written:
        reader = writer.reader
        new, old = reader.find_writable(request.new), reader.find(request.old)
        for view in (new, old):
            if view.kind not in ANCHORED_KINDS:
                raise HivenodeError(
                    "invalid", f"{_short(view)} is a {view.kind}; give two facts, decisions or the like"
                )
        if new.id == old.id:
            raise HivenodeError("invalid", "both ids name one memory; give two different memories")
        if request.relation == "same":
            _say_same(writer, request, new, old)
        else:
            separate(writer, new, old, request.relation)
        if request.relation == "replaces":
            _correct(writer, request, new, old)
        elif request.relation == "distinct":
            _let_both_hold(writer, new, old)
        return MemoryPresenter(reader, now_ms()).judged(
            reader.require(new.id), Written, redacted=writer.redacted, remarks=writer.remarks()
        )

    reply = await hive.write(request, write)
    reply.remarks += warnings(hive)
    return reply


def _short(view: MemoryView) -> str:
    return view.id.hex()[:SHORT_ID]


def _say_same(writer: GuardedWriter, request: Relate, new: MemoryView, old: MemoryView) -> None:
    writer.reader.require_writable(old.project)
    if old.id in new.replaces or new.id in old.replaces:
        raise HivenodeError(
            "conflict",
            "one of these was written to correct the other; `retract` the correction if it is wrong",
        )
    state_relation(writer, new, old, "same")
    if not old.is_live:
        instead = f" It was replaced by {old.replaced_by[0].hex()[:SHORT_ID]}." if old.replaced_by else ""
        writer.remark(f"{_short(old)} is {old.state}, so it gains nothing.{instead}")
        return
    # Support goes to the oldest wording as well, so that a group's voices add up there.
    targets = list({each.id: each for each in (old, oldest_wording(writer.reader, old, but=new))}.values())
    for target in targets[1:]:
        state_relation(writer, new, target, "same")
    outcomes = {_count(writer, request, new, target) for target in targets}
    if "counted" in outcomes:
        writer.remark(f"It counts as support of {_short(old)}.")
    elif "echo" in outcomes:
        writer.remark(ECHO)
    elif _backers(new) <= _backers(old):
        writer.remark(f"The two now read as one. Its writer already counts for {_short(old)}.")
    else:
        writer.remark(f"The two now read as one. That adds no voice to {_short(old)}; `support` can.")


def _backers(view: MemoryView) -> set[tuple[bytes, str]]:
    return {(voice.device, voice.agent) for voice in view.belief.voices if voice.stands}


def _count(writer: GuardedWriter, request: Relate, new: MemoryView, old: MemoryView) -> str:
    """Support `old` for this device's writers of `new` and, if it gives a channel, for the caller."""
    claims, caller = own_claims(writer, new), writer.common_fields["agent"]
    outcome = corroborate(writer, new, old, [_for_caller(each, request, caller) for each in claims])
    is_among_writers = any(each.body.agent == caller for each in claims)
    if outcome != "nothing" or is_among_writers or request.channel is None or has_window(old):
        return outcome
    support = Support(memory=old.id, restatement=new.id, **writer.common_fields)
    if writer.was_shown(support.session, [old.id], now_ms()):
        return "echo"
    return "counted" if writer.run(relation_verbs.vouch, support, now_ms()) else "nothing"


def _for_caller(claim: OwnClaim, request: Relate, caller: str) -> OwnClaim:
    """A caller can say how it knows its own claim, and never how another agent does."""
    if request.channel and claim.body.agent == caller:
        return claim._replace(body=replace(claim.body, channel=request.channel))
    return claim


def _correct(writer: GuardedWriter, request: Relate, new: MemoryView, old: MemoryView) -> None:
    """Do what writing `new` with `replaces` would have done, for its writer if that is on this device."""
    if new.kind == "idea":
        raise HivenodeError("invalid", "an idea replaces nothing afterwards; write it again with `replaces`")
    if not (new.is_live or new.is_unreleased):
        raise HivenodeError(
            "conflict", f"{_short(new)} is {new.state}; if it holds, `support` it before it replaces another"
        )
    caller = writer.common_fields["agent"]
    own = [_for_caller(each, request, caller) for each in own_claims(writer, new)]
    if request.channel and not new.is_unreleased:
        own = [each for each in own if writer.weighs(each.body, old.kind)]
    if own:
        claim = max(own, key=lambda each: (each.body.agent == caller, each.time_ms)).body
    elif new.is_unreleased:
        raise HivenodeError("conflict", f"{_short(new)} is held; its writer or the owner must release it")
    else:
        claim = _as_claim(writer, new)
    later = [each for each in live_replacements(writer, old, new.project) if not _follows(writer, each, new)]
    replaces = tuple(dict.fromkeys([old.id, *(each.id for each in later), *claim.replaces]))[: limits.LINKS]
    remark_on_replacements(writer, old, later)
    store_claim(writer, replace(_unheld(claim), replaces=replaces), new.project, new)
    remark_on_scope(writer, new.project, old)
    if not writer.weighs(claim, old.kind):
        writer.remark(WEIGHTLESS)


def _follows(writer: GuardedWriter, view: MemoryView, start: MemoryView) -> bool:
    """Whether a memory is `start`, or has replaced it."""
    return view.id in {each.id for each in (start, *successors(start, writer.reader.get))}


def _as_claim(writer: GuardedWriter, view: MemoryView) -> Claim:
    """The caller's own claim of another device's memory, which leaves its attributes as they are."""
    return Claim(
        text=view.text,
        normalisation=NORMALISATION,
        memory_kind=view.kind,
        project=view.project,
        key=view.key,
        volatile=view.volatile,
        valid_from_ms=view.valid_from_ms,
        valid_until_ms=view.valid_until_ms,
        **writer.common_fields,
    )


def _unheld(claim: Claim) -> Claim:
    """A claim for the guard to judge again. A relation can settle only a hold for a reversal."""
    return replace(claim, held=None, reverses=None, policy=None) if claim.held == "reversal" else claim


def _let_both_hold(writer: GuardedWriter, new: MemoryView, old: MemoryView) -> None:
    """Release a hold for reversing the other memory, and say how to restore either if it has fallen."""
    for view, other in ((new, old), (old, new)):
        if view.is_unreleased and view.reverses == other.id:
            claims = own_claims(writer, view)
            for claim in claims[:1]:
                store_claim(writer, _unheld(claim.body), view.project, view)
            if not claims:
                writer.remark(
                    f"{_short(view)} stays held until its writer states it again, or the owner approves."
                )
        elif view.state in ("refuted", "superseded", "contested"):
            writer.remark(f"{_short(view)} is still {view.state}. If it holds, `support` it.")
