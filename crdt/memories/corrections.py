"""Which replacements of a memory stand, and which of them wait for the owner."""

from collections.abc import Mapping, Sequence

from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.governance.rulings import Ruling
from hivenode.crdt.governance.seen import NOTHING
from hivenode.crdt.memories.statement import Statement
from hivenode.crdt.memories.voices import withdrawn_by
from hivenode.crdt.views.view import Voice


def live_corrections(statements: Sequence[Statement]) -> list[Statement]:
    """Those that no other follows and whose writers have not come round. Two replacements are a conflict."""
    corrections = [s for s in statements if s.replacement]
    if not corrections:
        return []
    last_support = {s.voice: s.position for s in statements if not s.is_against}
    last_on_device = {s.device: s for s in corrections}.values()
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
    """It waits while a backer from before it has stood throughout. Later support does not reopen it."""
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
