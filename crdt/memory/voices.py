"""Who stands for a memory.

- A voice is (device, agent). Its stance is that of its latest statement, even a weightless one. Its weight
  is the greatest since it last changed sides or was withdrawn.
- A weighted objection withdraws the earlier support of the other voices on its device and, with
  `replace_authority = principal`, the support that it saw from its principal's other devices.
- The owner's verdict withdraws the support that the owner saw, and a voice that recants withdraws its own.
- Backers are the voices that ever gave weight for the memory, and its first authors.
- Support for an idea has weight only from another principal or, in a hive of one, from another device.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from hivenode.crdt.entry import Position
from hivenode.crdt.governance import Authority
from hivenode.crdt.memory.confidence import device_weights, entry_weight, net_weight
from hivenode.crdt.memory.statement import NOTHING, Statement
from hivenode.crdt.memory.view import Tally, Voice


def first_of(claims: Sequence[Statement]) -> list[Statement]:
    """The claims that are after no other, earliest first. `claims` ascends by position."""
    leading = list({claim.device: claim for claim in reversed(claims)}.values())
    first = [claim for claim in leading if not any(claim.is_after(other) for other in leading)]
    # Forked logs can make every claim seem to follow another.
    return sorted(first or leading, key=lambda claim: (claim.time_ms, claim.id))


def fold_voices(
    statements: Sequence[Statement],
    first_claims: Sequence[Statement],
    kind: str,
    authority: Authority,
    overruled: Iterable[Mapping[bytes, Position]] = (),
    recanted: Mapping[tuple[bytes, str], Position] | None = None,
) -> list[Voice]:
    """`statements` ascends by position."""
    weights = {s.id: _weight(s, first_claims, kind, authority) for s in statements}
    withdrawn = _furthest(
        [withdrawn_by([s for s in statements if s.is_against], kind, authority), *overruled]
    )
    first_authors = {claim.voice for claim in first_claims}
    said: dict[tuple[bytes, str], list[Statement]] = defaultdict(list)
    for statement in statements:
        said[statement.voice].append(statement)

    voices = []
    for (device, agent), own in sorted(said.items(), key=lambda item: item[0]):
        latest = own[-1]
        since = max((s.position for s in own if s.is_against != latest.is_against), default=NOTHING)
        if not latest.is_against:
            since = max(since, withdrawn.get(device, NOTHING), (recanted or {}).get(latest.voice, NOTHING))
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


def _weight(statement: Statement, first_claims: Sequence[Statement], kind: str, authority: Authority) -> int:
    if kind == "idea" and not statement.is_against:
        author, supporter = first_claims[0].device, statement.device
        same_principal = authority.devices[author].principal == authority.devices[supporter].principal
        if supporter == author or (same_principal and not authority.has_one_principal()):
            return 0
    return entry_weight(statement.role, statement.channel, kind, authority.settings)


def withdrawn_by(objections: Iterable[Statement], kind: str, authority: Authority) -> dict[bytes, Position]:
    """For each device, the position up to which these withdraw its support."""
    weighted = [s for s in objections if entry_weight(s.role, s.channel, kind, authority.settings)]
    return _furthest(_reached(objection, authority) for objection in weighted)


def _reached(objection: Statement, authority: Authority) -> dict[bytes, Position]:
    reached = {objection.device: objection.position}
    if authority.settings.replace_authority == "principal":
        principal = authority.devices[objection.device].principal
        for device, position in objection.seen.items():
            if device in authority.devices and authority.devices[device].principal == principal:
                reached.setdefault(device, position)
    return reached


def _furthest(reaches: Iterable[Mapping[bytes, Position]]) -> dict[bytes, Position]:
    furthest: dict[bytes, Position] = {}
    for reach in reaches:
        for device, position in reach.items():
            furthest[device] = max(position, furthest.get(device, NOTHING))
    return furthest


def tally(voices: Sequence[Voice], authority: Authority) -> Tally:
    support = device_weights(voices, "for", authority.settings)
    net = net_weight(voices, support, device_weights(voices, "against", authority.settings))
    has_one_principal = len({authority.devices[device].principal for device in support}) == 1
    return Tally(tuple(voices), net, authority.settings.principal_cap if has_one_principal else None)
