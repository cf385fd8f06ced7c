"""Which replacements of a memory stand, and which of them wait for the owner.

A *correction* is a retract that names a replacement. For example, an agent on the desk states "The port is
5432". An agent on the laptop then states "The port is 5433" in its place, which writes a claim of the new
memory and a correction of the old one.

One device cannot bury another's memory. The desk still stands for the old one, so that memory is contested
and not superseded, and the correction *awaits review*. Any of these ends the wait:

- The desk's agent retracts the old memory too. No backer stands, so it is superseded.
- The owner approves the correction. That withdraws the support that the owner saw, with the same result.
- The owner rejects the correction. The fold then drops it, so it never reaches this module.
- The laptop's agent supports the old memory after all, so its correction is no longer *live*.

Had a weighted correction come from another agent on the desk, it would have withdrawn the first agent's
support (`voices.py`), and there would have been nothing to review.

A memory can be corrected more than once. A correction that was written after seeing another takes its place.
Concurrent corrections are all live, so the view lists each of their replacements.
"""

from collections.abc import Mapping, Sequence

from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.governance.rulings import Ruling
from hivenode.crdt.governance.seen import NOTHING
from hivenode.crdt.memories.statement import Statement
from hivenode.crdt.memories.voices import withdrawn_by
from hivenode.crdt.views.view import Voice


def live_corrections(statements: Sequence[Statement]) -> list[Statement]:
    """The corrections that still stand. `statements` ascends by position.

    A correction stands unless another was written after it, or its own voice has since stated or supported
    the memory.
    """
    corrections = [s for s in statements if s.replacement]
    if not corrections:
        return []
    last_support = {s.voice: s.position for s in statements if not s.is_against}
    last_on_device = {s.device: s for s in corrections}.values()
    # Forked logs can make every correction seem to follow another. Each device's last one is then taken.
    latest = [
        s for s in last_on_device if not any(other.is_after(s) for other in corrections)
    ] or last_on_device
    return [s for s in latest if s.position > last_support.get(s.voice, NOTHING)]


def awaits_review(
    correction: Statement,
    statements: Sequence[Statement],
    voices: Sequence[Voice],
    verdicts: Mapping[bytes | None, Ruling],
    kind: str,
    authority: Authority,
) -> bool:
    """Whether a live correction needs the owner's verdict.

    It does while some backer disputes it: one that supported the memory before the correction or concurrently
    with it, and has neither objected nor been withdrawn since. Support that starts after the correction does
    not put it back in the queue. It also needs no verdict once the owner, having seen it, has approved any
    replacement.
    """
    approvals = [ruling for replacement, ruling in verdicts.items() if replacement and ruling.approves]
    if any(ruling.seen.get(correction.device, NOTHING) >= correction.position for ruling in approvals):
        return False
    objections_since = [s for s in statements if s.is_against and (s is correction or s.is_after(correction))]
    objectors = {objection.voice for objection in objections_since}
    withdrawn = withdrawn_by(objections_since, kind, authority)
    standing = {(voice.device, voice.agent) for voice in voices if voice.stands} - objectors
    first_support = {s.voice: s for s in reversed(statements) if not s.is_against}
    return any(
        not first.is_after(correction) and first.position > withdrawn.get(first.device, NOTHING)
        for voice, first in first_support.items()
        if voice in standing
    )
