"""Who stands for a memory.

- A voice is (device, agent). Its stance is that of its latest statement, even a weightless one. Its weight
  is the greatest since it last changed sides or was withdrawn.
- A weighted objection withdraws the earlier support of the other voices on its device and, with
  `replace_authority = principal`, the support that it saw from its principal's other devices.
- The owner's verdict withdraws the support that the owner saw, and a voice that recants withdraws its own.
- Backers are the voices that ever gave weight for the memory, and its first authors.
- Support for an idea has weight only from another principal or, in a hive of one, from another device.
- Imports count once, as they would have if the devices had been in touch, since a node skips what its hive
  already has. So only the strongest import on each side has weight. If the memory was first stated here and
  has weight from something other than an import, no import adds to that.
"""

from collections.abc import Iterable, Mapping, Sequence

from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.governance.seen import NOTHING
from hivenode.crdt.log.entry import Position
from hivenode.crdt.memories.bodies import Claim
from hivenode.crdt.memories.confidence import device_weights, entry_weight, net_weight
from hivenode.crdt.memories.statement import Statement, VoiceName
from hivenode.crdt.views.view import Tally, Voice

_Run = list[tuple[int, Statement]]


def first_of(claims: Sequence[Statement]) -> list[Statement]:
    """The claims that are after no other, earliest first. `claims` ascends by position."""
    earliest_by_device = list({claim.device: claim for claim in reversed(claims)}.values())
    first = [
        claim
        for claim in earliest_by_device
        if not any(claim.is_after(other) for other in earliest_by_device)
    ]
    # Forked logs can make every claim seem to follow another.
    return sorted(first or earliest_by_device, key=lambda claim: (claim.time_ms, claim.id))


def fold_voices(
    statements: Sequence[Statement],
    first_claims: Sequence[Statement],
    kind: str,
    authority: Authority,
    overruled: Iterable[Mapping[bytes, Position]] = (),
    recanted: Mapping[VoiceName, Position] | None = None,
) -> list[Voice]:
    """`statements` ascends by position."""
    objections = [s for s in statements if s.is_against]
    withdrawn = _furthest(
        [withdrawn_by(objections, kind, authority), *overruled] if objections else overruled
    )
    backers = {claim.voice for claim in first_claims}
    latest: dict[VoiceName, Statement] = {}
    # Each voice's statements, with their weights, since it last changed sides or was withdrawn.
    runs: dict[VoiceName, _Run] = {}
    importers = set()
    for statement in statements:
        name, weight = statement.voice, _weight(statement, first_claims, kind, authority)
        if name not in latest or latest[name].is_against != statement.is_against:
            runs[name] = []
        latest[name] = statement
        if statement.is_against:
            runs[name].append((weight, statement))
            continue
        if weight:
            backers.add(name)
        if _is_imported_claim(statement):
            importers.add(name)
        if statement.position > withdrawn.get(statement.device, NOTHING) and not (
            recanted and statement.position <= recanted.get(name, NOTHING)
        ):
            runs[name].append((weight, statement))
    if importers:
        runs |= _with_imports_counted_once(runs, importers, first_claims[0])
    return [_voice(latest[name], runs[name], is_backer=name in backers) for name in sorted(runs)]


def _voice(latest: Statement, run: _Run, *, is_backer: bool) -> Voice:
    weight, strongest, time_ms = 0, latest, latest.time_ms
    for its_weight, statement in run:
        if its_weight >= weight:
            weight, strongest = its_weight, statement
        if its_weight:
            time_ms = statement.time_ms
    return Voice(
        device=latest.device,
        agent=latest.body.agent,
        stance="withdrawn" if not run else "against" if latest.is_against else "for",
        weight=weight,
        is_backer=is_backer,
        entry=strongest.id,
        role=strongest.role,
        channel=strongest.channel,
        time_ms=time_ms,
    )


def _is_imported_claim(statement: Statement) -> bool:
    """Every importer, `capture` among them, gives its claims an `origin`. Nothing else does."""
    return isinstance(statement.body, Claim) and statement.body.origin is not None


def _with_imports_counted_once(
    runs: Mapping[VoiceName, _Run], importers: set[VoiceName], first_claim: Statement
) -> dict[VoiceName, _Run]:
    """The importers' runs, with no weight for the imports that only repeat something."""

    def is_import(statement: Statement) -> bool:
        # A correction has no origin. An import corrects only what its own voice imported earlier.
        return statement.voice in importers and (bool(statement.replacement) or _is_imported_claim(statement))

    # For each voice, the latest of its strongest imports.
    imports = [
        max(own, key=lambda pair: (pair[0], pair[1].position))
        for name in importers
        if (own := [pair for pair in runs[name] if is_import(pair[1])])
    ]
    imports.sort(key=lambda pair: (-pair[0], pair[1].time_ms, pair[1].position))
    counted = {statement.is_against: statement.voice for _, statement in reversed(imports)}
    if not _is_imported_claim(first_claim) and any(
        weight and not s.is_against and not is_import(s) for run in runs.values() for weight, s in run
    ):
        counted.pop(False, None)
    return {
        name: [(0 if is_import(statement) else weight, statement) for weight, statement in runs[name]]
        for name in importers.difference(counted.values())
    }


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
