"""Who stands for a memory, and with what weight.

Theory of operation
-------------------

A *voice* is one agent name on one device. Weight belongs to voices and not to statements, so an agent gains
nothing by repeating itself. For example, here are a primary agent and a subagent on one device:

    statement                                 primary          subagent
    primary claims what it observed           for, 1
    primary states it again, by reasoning     for, 1
    subagent observes it too, and supports    for, 1           for, 0.5
    subagent observes otherwise, retracts     withdrawn        against, 0.5
    primary supports it, by reasoning         for, 0           against, 0.5

A statement's weight comes from its role and channel (`confidence.py`), and by default reasoning has none. The
retract withdraws the primary agent's support because it has weight and comes later on the same device.

The rules:

- A voice's *stance* is that of its latest statement, even a weightless one. Its *run* is its statements since
  it last changed sides or was withdrawn, and its weight is the greatest in that run.
- A weighted objection *withdraws* the earlier support of the other voices on its device. With
  `replace_authority = principal`, it also withdraws the support that it saw from its principal's other
  devices.
- The owner withdraws the support that they saw, by rejecting the memory or approving a replacement. A voice
  that recants withdraws its own. A withdrawn voice is on neither side until it speaks again.
- The *first authors* are the voices that claimed the memory without having seen another claim of it. They are
  its *backers*, and so is every voice that ever gave weight for it. A backer *stands* while it is for the
  memory. So a weightless support cannot keep alive a memory that all its backers have left.
- Support for an idea has weight only from a principal other than its author's or, while the hive has only one
  principal, from another device.
- Imports count once. A node skips what its hive already has, so devices that import one file while apart must
  not weigh more than if they had been in touch. Only the strongest import on each side has weight. If the
  first claim is not an import, and something other than an import gives weight for the memory, no import adds
  to that.
"""

from collections.abc import Iterable, Mapping, Sequence

from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.governance.seen import NOTHING
from hivenode.crdt.log.entry import Position
from hivenode.crdt.memories.bodies import Claim
from hivenode.crdt.memories.confidence import device_weights, entry_weight, net_weight
from hivenode.crdt.memories.statement import Statement, VoiceName
from hivenode.crdt.views.view import Tally, Voice

# A voice's statements since it last changed sides or was withdrawn, as pairs of weight and statement.
_Run = list[tuple[int, Statement]]


def independent_claims(claims: Sequence[Statement]) -> list[Statement]:
    """The claims that were written without seeing another, earliest first. `claims` ascends by position."""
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
    """Each voice's stance and weight, from statements that ascend by position.

    `overruled` has, for each verdict that withdraws support, how far the owner had seen each device's log.
    `recanted` has the position of each voice's last recant.
    """
    objections = [s for s in statements if s.is_against]
    withdrawn = _furthest(
        [withdrawn_by(objections, kind, authority), *overruled] if objections else overruled
    )
    backers = {claim.voice for claim in first_claims}
    latest: dict[VoiceName, Statement] = {}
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
    """Sum up one voice from its latest statement and its run. An empty run means that it is withdrawn."""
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
    """Whether it is a claim with an `origin`, which importers and `capture` give and nothing else does."""
    return isinstance(statement.body, Claim) and statement.body.origin is not None


def _with_imports_counted_once(
    runs: Mapping[VoiceName, _Run], importers: set[VoiceName], first_claim: Statement
) -> dict[VoiceName, _Run]:
    """The importers' runs, with no weight for the imports that only repeat something."""

    def is_import(statement: Statement) -> bool:
        # A correction has no origin, so it is taken as an import if its voice imported the memory. An
        # importer corrects only what its own voice imported earlier.
        return statement.voice in importers and (bool(statement.replacement) or _is_imported_claim(statement))

    # For each voice, the latest of its strongest imports.
    imports = [
        max(own, key=lambda pair: (pair[0], pair[1].position))
        for name in importers
        if (own := [pair for pair in runs[name] if is_import(pair[1])])
    ]
    imports.sort(key=lambda pair: (-pair[0], pair[1].time_ms, pair[1].position))
    # The one voice on each side whose imports keep their weight. The key False is the side that is for.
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
    """For each device, the position up to which these objections withdraw its support."""
    weighted = [s for s in objections if entry_weight(s.role, s.channel, kind, authority.settings)]
    return _furthest(_reached(objection, authority) for objection in weighted)


def _reached(objection: Statement, authority: Authority) -> dict[bytes, Position]:
    """For each device, the position up to which one weighted objection withdraws its support."""
    reached = {objection.device: objection.position}
    if authority.settings.replace_authority == "principal":
        principal = authority.devices[objection.device].principal
        for device, position in objection.seen.items():
            if device in authority.devices and authority.devices[device].principal == principal:
                reached.setdefault(device, position)
    return reached


def _furthest(reaches: Iterable[Mapping[bytes, Position]]) -> dict[bytes, Position]:
    """Each device's greatest position in any of the mappings."""
    furthest: dict[bytes, Position] = {}
    for reach in reaches:
        for device, position in reach.items():
            furthest[device] = max(position, furthest.get(device, NOTHING))
    return furthest


def tally(voices: Sequence[Voice], authority: Authority) -> Tally:
    """Add up the voices. If one principal gives all the weight for the memory, the tally is capped."""
    support = device_weights(voices, "for", authority.settings)
    net = net_weight(voices, support, device_weights(voices, "against", authority.settings))
    has_one_principal = len({authority.devices[device].principal for device in support}) == 1
    return Tally(tuple(voices), net, authority.settings.principal_cap if has_one_principal else None)
