"""Who stands for a memory.

- A voice is (device, agent). Its stance is that of its latest statement, even a weightless one. Its weight
  is the greatest since it last changed sides or was withdrawn.
- A weighted objection withdraws the earlier support of the other voices on its device and, with
  `replace_authority = principal`, the support that it saw from its principal's other devices.
- Backers are the voices that ever gave weight for the memory, and its first authors.
- Support for an idea has weight only from another principal or, in a hive of one, from another device.
"""

from collections import defaultdict
from collections.abc import Sequence

from hivenode.crdt.entry import Position
from hivenode.crdt.governance import Authority
from hivenode.crdt.memory.confidence import entry_weight
from hivenode.crdt.memory.statement import NOTHING, Statement
from hivenode.crdt.memory.view import Voice


def first_of(claims: Sequence[Statement]) -> list[Statement]:
    """The claims that are after no other, earliest first. `claims` ascends by position."""
    leading = list({claim.device: claim for claim in reversed(claims)}.values())
    first = [claim for claim in leading if not any(claim.is_after(other) for other in leading)]
    # Forked logs can make every claim seem to follow another.
    return sorted(first or leading, key=lambda claim: (claim.time_ms, claim.id))


def fold_voices(
    statements: Sequence[Statement], first_claims: Sequence[Statement], kind: str, authority: Authority
) -> list[Voice]:
    """`statements` ascends by position."""
    weights = {s.id: _weight(s, first_claims[0], kind, authority) for s in statements}
    withdrawn = _withdrawn([s for s in statements if s.is_against and weights[s.id]], authority)
    first_authors = {claim.voice for claim in first_claims}
    said: dict[tuple[bytes, str], list[Statement]] = defaultdict(list)
    for statement in statements:
        said[statement.voice].append(statement)

    voices = []
    for (device, agent), own in sorted(said.items(), key=lambda item: item[0]):
        latest = own[-1]
        since = max((s.position for s in own if s.is_against != latest.is_against), default=NOTHING)
        if not latest.is_against:
            since = max(since, withdrawn.get(device, NOTHING))
        live = [s for s in own if s.position > since]
        strongest = max(reversed(live), key=lambda s: weights[s.id], default=latest)
        voices.append(
            Voice(
                device=device,
                agent=agent,
                stance="withdrawn" if not live else "against" if latest.is_against else "for",
                weight=weights[strongest.id] if live else 0,
                is_backer=latest.voice in first_authors
                or any(weights[s.id] for s in own if not s.is_against),
                entry=strongest.id,
                role=strongest.role,
                channel=strongest.channel,
                time_ms=next((s for s in reversed(live) if weights[s.id]), latest).time_ms,
            )
        )
    return voices


def _weight(statement: Statement, first_claim: Statement, kind: str, authority: Authority) -> int:
    if kind == "idea" and not statement.is_against:
        author, supporter = first_claim.device, statement.device
        same_principal = authority.devices[author].principal == authority.devices[supporter].principal
        if supporter == author or (same_principal and not authority.has_one_principal()):
            return 0
    return entry_weight(statement.role, statement.channel, kind, authority.settings)


def _withdrawn(objections: Sequence[Statement], authority: Authority) -> dict[bytes, Position]:
    """For each device, the position up to which support is withdrawn."""
    withdrawn: dict[bytes, Position] = {}
    for objection in objections:
        reached = {objection.device: objection.position}
        if authority.settings.replace_authority == "principal":
            principal = authority.devices[objection.device].principal
            for device, position in objection.seen.items():
                if device in authority.devices and authority.devices[device].principal == principal:
                    reached.setdefault(device, position)
        for device, position in reached.items():
            withdrawn[device] = max(position, withdrawn.get(device, NOTHING))
    return withdrawn
