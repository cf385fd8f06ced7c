"""A memory's attributes, as the section of that name in `docs/trust.md` words them."""

from hivenode.crdt.memories.bodies import Claim, Support


def _plain(name):
    return " ".join(name.casefold().split())


def _date(word):
    return word.entry.time_ms, word.order


class Description:
    """It takes the words, the backers and their weights from an `Argument`."""

    def __init__(self, argument):
        self.argument = argument
        self.claims = {
            voice: [word for word in argument.claims if word.voice == voice] for voice in argument.backers
        }
        self.supporters = {voice for voice in argument.standing if not self.claims[voice]}
        self.speakers = argument.standing
        if not self._first_claims_spoken():
            self.speakers = {voice for voice in argument.backers if self.claims[voice]}
        self.latest = self._spoken()
        self.original = min(
            self._first_claims_spoken(),
            key=lambda pair: (
                pair[1].voice not in argument.first_authors,
                not argument.gives_weight(pair[0]),
                _date(pair[1]),
            ),
        )[1]

    def _saw(self, voice, claim):
        return self.argument.is_after(self.argument.runs[voice][-1], claim)

    def _first_claims_spoken(self):
        """(backer, claim) for each author's first claim, and for each first claim that a supporter saw."""
        firsts = [self.claims[author][0] for author in self.argument.first_authors]
        return [
            (voice, claim)
            for voice in self.speakers
            for claim in self.claims[voice][:1] or [first for first in firsts if self._saw(voice, first)]
        ]

    def _spoken(self, gives=lambda claim: True, *, authors_repeat=False):
        """(backer, claim) for the claims that speak for each backer on one point."""
        spoken = []
        for voice in self.speakers | self.argument.standing:
            if own := [word for word in self.claims[voice] if gives(word.body)]:
                spoken.append((voice, own[-1]))
            elif voice in self.supporters or (authors_repeat and voice in self.argument.standing):
                for author in self.argument.first_authors:
                    giving = [word for word in self.claims[author] if gives(word.body)]
                    if giving and self._saw(voice, giving[-1]):
                        spoken.append((voice, giving[-1]))
                    elif self.claims[author][0] in giving and self._saw(voice, giving[0]):
                        spoken.append((voice, giving[0]))
        return spoken

    def is_volatile(self):
        return all(word.body.volatile for _, word in self.latest)

    def hold(self):
        """The claim whose hold is in force, if any is."""
        has_passed = any(not word.body.held for words in self.claims.values() for word in words)
        is_released = None in self.argument.approvals or (self.supporters and has_passed)
        if is_released or any(not word.body.held for _, word in self.latest):
            return None
        return max((word for _, word in self.latest), key=_date).body

    def timing(self, time_ms):
        """`upcoming`, `expired`, or None if some backer says that the memory holds at that time."""
        last_words = [self.argument.runs[voice][-1].body for voice in self.argument.standing]
        if any(isinstance(body, Support) for body in last_words):
            return None
        windows = [(word.body.valid_from_ms or 0, word.body.valid_until_ms) for _, word in self.latest]
        if any(start <= time_ms and (end is None or time_ms < end) for start, end in windows):
            return None
        return "upcoming" if all(time_ms < start for start, _ in windows) else "expired"

    def _most_backed(self, spoken, value_of):
        def rank(pair):
            value = value_of(pair[1].body)
            voices = [voice for voice, word in spoken if value_of(word.body) == value]
            devices = {voice[0] for voice in voices if self.argument.gives_weight(voice)}
            return -len(devices), value != value_of(self.original.body), _date(pair[1])

        return min(spoken, key=rank)[1].body if spoken else _SILENT

    def _text(self):
        reordering = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
        spoken = self._spoken(lambda claim: claim.respells and reordering.isdisjoint(claim.text))
        spoken.sort(key=lambda pair: (self.argument.gives_weight(pair[0]), _date(pair[1])))
        return (spoken[-1][1] if spoken else self.original).body.text

    def _why(self):
        shows_held = self.hold() or None in self.argument.approvals
        spoken = self._spoken(lambda claim: claim.why and (shows_held or not claim.held))
        spoken.sort(key=lambda pair: (self.argument.gives_weight(pair[0]), _date(pair[1])))
        return spoken[-1][1].body.why if spoken else None

    def _importance(self):
        hints = [w for _, w in self._spoken(lambda claim: claim.importance) if w.voice == self.original.voice]
        return max(hints, key=lambda word: word.order).body.importance if hints else 0

    def attributes(self):
        """By the names of a view's fields. Entities are compared whatever their spelling."""
        latest, hold = [word.body for _, word in self.latest], self.hold() or _SILENT
        keyed = self._spoken(lambda claim: claim.key, authors_repeat=True)
        replacing = self._spoken(lambda claim: claim.replaces, authors_repeat=True)
        informed = self._spoken(lambda claim: claim.informed) if self.argument.kind == "decision" else []
        return {
            "text": self._text(),
            "origin": self.original.body.origin,
            "why": self._why(),
            "tags": {tag for claim in latest for tag in claim.tags},
            "entities": {_plain(entity) for claim in latest for entity in claim.entities},
            "key": self._most_backed(keyed, lambda claim: _plain(claim.key or "")).key,
            "instead": self._most_backed(self._spoken(lambda c: c.instead), lambda c: c.instead).instead,
            "volatile": self.is_volatile(),
            "importance_hint": self._importance(),
            "replaces": {old for _, word in replacing for old in word.body.replaces},
            "informed": {(*word.voice, word.body.informed) for _, word in informed},
            "held": hold.held,
            "reverses": hold.reverses
            if self.argument.standing and None not in self.argument.rejections
            else None,
        }


def attributes_of(view):
    """A view's fields, in the form that `Description.attributes` gives them."""
    exact = ("text", "origin", "why", "key", "instead", "volatile", "importance_hint", "held", "reverses")
    return {field: getattr(view, field) for field in exact} | {
        "tags": set(view.tags),
        "entities": set(map(_plain, view.entities)),
        "replaces": set(view.replaces),
        "informed": {(each.device, each.agent, each.memories) for each in view.informed},
    }


# A claim that gives no attribute.
_SILENT = Claim(agent="", text="", normalisation=0)
