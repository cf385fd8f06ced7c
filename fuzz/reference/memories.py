"""Each memory's state and confidence, and who stands for it, as `docs/trust.md` words them."""

from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

from fuzz.reference.attributes import Description
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.memories.bodies import Claim, Recant, Retract, Support
from hivenode.crdt.memories.text import subject_of
from hivenode.crdt.views.naming import memory_id

_ROLES = {"primary": 1, "subagent": Fraction(1, 2)}
_LEAST_ROLE = Fraction(3, 10)
_WILLED = ("decision", "task")
_DAY_MS = 86_400_000


class Word(NamedTuple):
    entry: Entry
    body: Claim | Support | Retract | Recant
    seat: bytes
    # Where it comes among the entries of its seat.
    order: tuple

    @property
    def voice(self):
        return self.seat, self.body.agent

    @property
    def is_for(self):
        return not isinstance(self.body, Retract)


def judge(government, hive):
    """By memory id, its `Argument`, or `forgotten` or `erased`."""
    words = defaultdict(list)
    for entry, body in government.read(Claim | Support | Retract | Recant):
        word = Word(entry, body, government.seat(entry.author), government.order(entry))
        if isinstance(body, Claim) and subject_of(hive, body.text) == entry.subject:
            memory = memory_id(entry.subject, body.memory_kind, body.project, entry.id)
            words[entry.subject, memory].append(word)
        elif isinstance(body, Support | Retract | Recant):
            words[entry.subject, body.memory].append(word)
    judged = {}
    for (subject, memory), said in words.items():
        if not any(isinstance(word.body, Claim) for word in said):
            continue
        is_forgotten = government.is_forgotten(subject)
        judged[memory] = "forgotten" if is_forgotten else Argument(government, subject, memory, said)
    return judged | dict.fromkeys(government.erased_memories, "erased")


class Argument:
    """All that was said about one memory, with each device's words in their order."""

    def __init__(self, government, subject, memory, words):
        self.government = government
        self.approvals, self.rejections = government.verdicts(subject, memory)
        self.recantations = [word for word in words if isinstance(word.body, Recant)]
        words = [word for word in words if word not in self.recantations]
        self.words = [word for word in words if word.is_for or not self._is_dismissed(word)]
        self.claims = [word for word in self.words if isinstance(word.body, Claim)]
        self.kind = self.claims[0].body.memory_kind

        # Each voice's words since it last changed sides or was withdrawn.
        self.runs = {}
        for word in self.words:
            run = [earlier for earlier in self.runs.get(word.voice, []) if earlier.is_for == word.is_for]
            self.runs[word.voice] = [] if word.is_for and self._is_withdrawn(word) else [*run, word]
        self.first_authors = self._first_authors()
        self.backers = self.first_authors | {w.voice for w in self.words if w.is_for and self._weight(w)}
        self.standing = {voice for voice in self.backers if self.runs[voice] and self.runs[voice][0].is_for}
        self.repeated_imports = self._repeated_imports(is_for=True) | self._repeated_imports(is_for=False)
        self.support, self.against = self._side(is_for=True), self._side(is_for=False)
        self.description = Description(self)

    def is_after(self, one, other):
        if one.seat == other.seat:
            return one.order > other.order
        return self.government.saw(one.body, other.entry)

    def _owner_saw(self, verdicts, word):
        return any(self.government.saw(verdict, word.entry) for verdict in verdicts)

    def _is_recanted(self, word):
        return any(later.voice == word.voice and self.is_after(later, word) for later in self.recantations)

    def _is_dismissed(self, objection):
        replacement = objection.body.replacement
        dismissing = self.approvals.get(None, []) + (
            self.rejections.get(replacement, []) if replacement else []
        )
        return self._is_recanted(objection) or self._owner_saw(dismissing, objection)

    def _is_withdrawn(self, support):
        overruling = [verdict for matter, won in self.approvals.items() if matter for verdict in won]
        if self._is_recanted(support) or self._owner_saw(overruling + self.rejections.get(None, []), support):
            return True
        principal = self.government.principal
        return any(
            objection.seat == support.seat
            or (
                self.government.principals_withdraw() and principal(objection.seat) == principal(support.seat)
            )
            for objection in self.words
            if not objection.is_for and self.is_after(objection, support) and self._weight(objection)
        )

    def _first_authors(self):
        first = [c for c in self.claims if not any(self.is_after(c, other) for other in self.claims)]
        # Forks can put every claim after another. Then each device's first will do.
        return {claim.voice for claim in first or {c.seat: c for c in reversed(self.claims)}.values()}

    def _weight(self, word):
        government = self.government
        if self.kind == "idea" and word.is_for:
            party = (lambda seat: seat) if government.has_one_principal() else government.principal
            if party(word.seat) == party(self.claims[0].seat):
                return 0
        is_grounded = self.kind in _WILLED or word.body.channel in ("sense", "act", "told")
        channel = 1 if is_grounded else government.number("introspect_weight")
        return _ROLES.get(word.body.role, _LEAST_ROLE) * channel

    def _is_import(self, word):
        """An imported claim, or a correction by a voice that has imported the memory."""
        if word.is_for:
            return word in self.claims and word.body.origin is not None
        return bool(word.body.replacement) and any(
            c.body.origin for c in self.claims if c.voice == word.voice
        )

    def _repeated_imports(self, is_for):
        """The ids of the imports on one side that add nothing."""
        words = [w for run in self.runs.values() for w in run if w.is_for == is_for and self._weight(w)]
        imports = [word for word in words if self._is_import(word)]
        firsts = [next(c for c in self.claims if c.voice == voice) for voice in self.first_authors]
        first = min(firsts, key=lambda claim: (claim.entry.time_ms, claim.entry.id))
        if not imports or (is_for and imports != words and not first.body.origin):
            return {word.entry.id for word in imports}
        greatest = max(map(self._weight, imports))
        strongest = {word.voice: word for word in imports if self._weight(word) == greatest}
        counted = min(strongest.values(), key=lambda word: (word.entry.time_ms, word.order))
        return {word.entry.id for word in imports if word.voice != counted.voice}

    def _counted_weight(self, word):
        return 0 if word.entry.id in self.repeated_imports else self._weight(word)

    def gives_weight(self, voice):
        return any(word.is_for and self._counted_weight(word) for word in self.runs[voice])

    def _side(self, is_for):
        """What each device gives."""
        voices = defaultdict(list)
        for (seat, _), run in self.runs.items():
            if run and run[0].is_for == is_for and (weight := max(map(self._counted_weight, run))):
                voices[seat].append(weight)
        number = self.government.number
        return {
            seat: min(max(own) + number("same_device_weight") * (sum(own) - max(own)), number("device_cap"))
            for seat, own in voices.items()
        }

    def _net(self):
        net = sum(self.support.values()) - sum(self.against.values())
        is_protected = len(self.against) == 1 and any(seat not in self.against for seat, _ in self.standing)
        return max(net, 0) if is_protected else net

    def state(self):
        if self.standing and self.description.hold():
            policies = [word.body.policy for _, word in self.description.latest]
            is_rejected = None in self.rejections or all(map(self.government.has_policy, policies))
            return "refuted" if is_rejected else "held"
        is_replaced = any(self.approvals) or any(not w.is_for and w.body.replacement for w in self.words)
        if is_replaced and not self.standing:
            return "superseded"
        if self._net() < 0 or not self.standing:
            return "refuted"
        if self.against:
            return "contested"
        if self.kind in _WILLED:
            return "active"
        return ["ungrounded", "asserted", "corroborated"][min(len(self.support), 2)]

    def confidence(self, now_ms):
        if self.kind in _WILLED:
            return None
        net = self._net()
        base = (1 if net > 0 else -1) * 0.9 * (1 - 0.5 ** abs(float(net)))
        if len(set(map(self.government.principal, self.support))) == 1:
            base = min(base, float(self.government.number("principal_cap")))
        weighted = [[w for w in run if w.is_for and self._counted_weight(w)] for run in self.runs.values()]
        times = [run[-1].entry.time_ms for run in weighted if run]
        times = [time_ms for time_ms in times if time_ms <= now_ms + _DAY_MS]
        if base <= 0 or not times:
            return base
        half_life_days = 14 if self.description.is_volatile() else 90 if self.kind == "idea" else 180
        return base * 0.5 ** (max(now_ms - max(times), 0) / _DAY_MS / half_life_days)
