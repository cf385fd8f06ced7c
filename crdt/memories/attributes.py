"""A memory's attributes: what its standing backers say about it, apart from whether it is true.

Theory of operation
-------------------

Every claim of one text carries its own tags, key, reason and validity window, and the view must show one set
of them. Anyone can write a claim, so "the latest wins" would let one voice hide or move a memory that others
back. Instead each standing backer (`voices.py`) has a claim that *speaks* for it, and those claims are
combined. For example, with each device having seen the lines above its own:

    statement                                        key        tags
    desk claims it with key `port` and tag `db`      port       db
    laptop supports it, with weight                  port       db
    desk retracts it                                 port       db
    phone claims it with key `host` and tag `ops`    port       db, ops

The attributes outlast the desk's retract, because the laptop's support repeats the claim that it saw. The
phone's tag is added if its claim has weight, and otherwise it is no backer and changes nothing. The two keys
then have one device each, and the tie goes to the original claim.

Which claim speaks for whom:

- Only standing backers have a say. If no claim speaks for any, those of all backers describe the memory.
- A backer that has made claims is an *author*, and speaks through the latest of them. For an attribute that a
  claim may leave out, such as `key` or `why`, that is its latest claim that gives one.
- A backer that has only supported the memory is a *supporter*. A support has no attributes of its own, so it
  *repeats* each first author that it saw: that author's latest claim if it saw it, and otherwise the first.
  It cannot repeat a claim between those two, because `still_relevant` does not keep them.
- An author that names no key, or nothing to replace, repeats the first authors on that point in the same way.
- A support never repeats a validity window. It says that the memory holds, with no bound.
- A support lifts a hold only if some backer's claim has passed the write guard.
  Otherwise `support` would be a way round the owner's review.

The methods of `Backing` say how the claims that speak are combined for each attribute.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

import msgspec

from hivenode.crdt.memories.bodies import Claim, Support
from hivenode.crdt.memories.statement import Statement, VoiceName, respells
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.views.view import Informed, Voice


class Window(msgspec.Struct, frozen=True):
    """When a memory holds. The gaps are the spans between the bounds that no backer's window covers."""

    from_ms: int | None = None
    until_ms: int | None = None
    gaps: tuple[tuple[int, int], ...] = ()


class BackingClaim(msgspec.Struct, frozen=True, gc=False):
    """A claim that speaks for one backer, which either wrote it or repeats it."""

    backer: VoiceName
    # Whether that backer gives weight for the memory at present.
    has_weight: bool
    # The claim's statement and its body. For a repeated claim, these are another voice's.
    statement: Statement
    claim: Claim


_by_date = attrgetter("statement.time_ms", "statement.position")
_by_weight_then_date = attrgetter("has_weight", "statement.time_ms", "statement.position")


class Backing:
    """What the backers of one memory say. `statements` ascends by position."""

    def __init__(
        self, statements: Sequence[Statement], first_claims: Sequence[Statement], voices: Sequence[Voice]
    ) -> None:
        # Each backer, and whether it gives weight for the memory at present.
        self._has_weight = backers = {
            (v.device, v.agent): v.weight > 0 and v.stance == "for" for v in voices if v.is_backer
        }
        standing = {(v.device, v.agent) for v in voices if v.is_backer and v.stance == "for"}
        # Each standing backer's latest statement, which tells what that backer had seen.
        self._last_statements = {s.voice: s for s in statements if s.voice in standing}
        # Every claim by a backer, standing or not, ascending by position.
        self._claims = [
            BackingClaim(s.voice, backers[s.voice], s, s.body)
            for s in statements
            if isinstance(s.body, Claim) and s.voice in backers
        ]
        earliest = {each.backer: each for each in reversed(self._claims)}
        # The first authors' first claims, earliest first.
        self._first_claims = [earliest[statement.voice] for statement in first_claims]
        # The standing backers that have made no claim, and those that have.
        self._supporters = [name for name in self._last_statements if name not in earliest]
        self._authors = standing & earliest.keys()

        repeated = [each for first in self._first_claims for each in self._repeats(self._supporters, [first])]
        if not (self._authors or repeated):
            # No claim speaks for a standing backer, so every backer that made one has a say.
            self._authors = set(earliest)
        first_that_speak = [first for first in self._first_claims if first.backer in self._authors] + repeated
        # The claim that gives the memory its first spelling, its origin, and the voice for its importance.
        self.original = min(
            first_that_speak or [earliest[name] for name in self._authors],
            key=lambda each: (not each.has_weight, each.statement.time_ms, each.statement.position),
        )
        # The claims that speak for the backers, when no particular attribute is asked for.
        self._latest = self._speaking_claims(self._claims)
        self.latest_claims = [each.claim for each in self._latest]

    def _speaking_claims(
        self, candidates: Sequence[BackingClaim], *, authors_repeat: bool = False
    ) -> list[BackingClaim]:
        """The claims that speak for the backers, out of the candidates that give some attribute.

        Each author speaks through its last candidate, and each supporter repeats the first authors. With
        `authors_repeat`, so does a standing author that has no candidate.
        """
        if not candidates:
            return []
        last = {each.backer: each for each in candidates}
        speaking = [each for name, each in last.items() if name in self._authors]
        repeaters = (
            [n for n in self._last_statements if n not in last] if authors_repeat else self._supporters
        )
        if repeaters:
            earliest = {each.backer: each for each in reversed(candidates)}
            for first in self._first_claims:
                if latest := last.get(first.backer):
                    choices = [latest, first] if earliest[first.backer] is first else [latest]
                    speaking += self._repeats(repeaters, choices)
        return speaking

    def _repeats(self, names: Sequence[VoiceName], choices: Sequence[BackingClaim]) -> Iterator[BackingClaim]:
        """For each of these backers, the first of the choices that it had seen, if it had seen any."""
        for name in names:
            for choice in choices:
                if self._last_statements[name].is_after(choice.statement):
                    yield BackingClaim(name, self._has_weight[name], choice.statement, choice.claim)
                    break

    def text(self) -> str:
        """The original claim's spelling, unless a backer has since corrected it."""
        speaking = self._speaking_claims([each for each in self._claims if respells(each.claim)])
        return max(speaking, key=_by_weight_then_date, default=self.original).claim.text

    def hold(self) -> Claim | None:
        """The newest held claim, if the backers agree that the memory is held."""
        if not all(claim.held for claim in self.latest_claims):
            return None
        if self._supporters and not all(each.claim.held for each in self._claims):
            return None
        return max(self._latest, key=_by_date).claim

    def window(self) -> Window:
        """When the memory holds, which is whenever some backer says that it does."""
        if any(isinstance(statement.body, Support) for statement in self._last_statements.values()):
            return Window()
        spans = [(claim.valid_from_ms, claim.valid_until_ms) for claim in self.latest_claims]
        if (None, None) in spans:
            return Window()
        starts = [start for start, _ in spans if start is not None]
        ends = [end for _, end in spans if end is not None]
        # A bound holds only if every claim has one.
        return Window(
            min(starts) if len(starts) == len(spans) else None,
            max(ends) if len(ends) == len(spans) else None,
            tuple(_gaps(self.latest_claims)),
        )

    def why(self, *, includes_held: bool) -> str | None:
        """The newest reason, taking backers with weight before those without."""
        candidates = [
            each for each in self._claims if each.claim.why and (includes_held or not each.claim.held)
        ]
        speaking = self._speaking_claims(candidates)
        return max(speaking, key=_by_weight_then_date).claim.why if speaking else None

    def key(self) -> str | None:
        """The key that most devices give with weight, without regard to case or spacing."""
        speaking = self._speaking_claims(
            [each for each in self._claims if each.claim.key], authors_repeat=True
        )
        if len(keys := {each.claim.key for each in speaking}) < 2:
            return next(iter(keys), None)
        return self._most_backed(speaking, lambda claim: casefolded(claim.key or "")).key

    def instead(self) -> bytes | None:
        """The decision that most devices, with weight, say was chosen instead of this dead end."""
        speaking = self._speaking_claims([each for each in self._claims if each.claim.instead])
        return self._most_backed(speaking, attrgetter("instead")).instead if speaking else None

    def _most_backed(self, speaking: Sequence[BackingClaim], value_of: Callable[[Claim], object]) -> Claim:
        """The oldest claim of the value that most devices give with weight.

        A tie goes to the original claim's value, and then to the value that was given first.
        """
        by_value: dict[object, list[BackingClaim]] = defaultdict(list)
        for backing in sorted(speaking, key=_by_date):
            by_value[value_of(backing.claim)].append(backing)

        def rank(value: object) -> tuple[int, bool]:
            devices = {each.backer[0] for each in by_value[value] if each.has_weight}
            return len(devices), value == value_of(self.original.claim)

        return by_value[max(by_value, key=rank)][0].claim

    def importance(self) -> int:
        """The importance hint from the original claim's author, in thousandths, or 0 if it gave none."""
        author = self.original.statement.voice
        speaking = self._speaking_claims(
            [e for e in self._claims if e.claim.importance and e.backer == author]
        )
        return max(speaking, key=attrgetter("statement.position")).claim.importance if speaking else 0

    def replaces(self) -> set[bytes]:
        """Every memory that some backer says this one replaces."""
        speaking = self._speaking_claims(
            [each for each in self._claims if each.claim.replaces], authors_repeat=True
        )
        return {old for each in speaking for old in each.claim.replaces}

    def informed(self) -> tuple[Informed, ...]:
        """The memories that a decision drew on, by the voice that says so.

        A repeated claim is listed once, under its writer, so that support adds nothing to any utility.
        """
        speaking = self._speaking_claims([each for each in self._claims if each.claim.informed])
        distinct = {each.statement.id: each for each in sorted(speaking, key=_by_date, reverse=True)}
        return tuple(
            Informed(*each.statement.voice, each.statement.role, each.claim.informed)
            for each in distinct.values()
        )


def _gaps(claims: Sequence[Claim]) -> Iterator[tuple[int, int]]:
    """The spans, as (start, end), that lie between the claims' windows and that none of them covers."""
    covered_ms = None
    for claim in sorted(claims, key=lambda claim: claim.valid_from_ms or 0):
        if covered_ms is not None and covered_ms < (start_ms := claim.valid_from_ms or 0):
            yield covered_ms, start_ms
        if claim.valid_until_ms is None:
            return
        covered_ms = max(covered_ms or 0, claim.valid_until_ms)
