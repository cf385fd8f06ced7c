"""Splits an English decision into the clauses that decide something, and those into comparable words."""

import re

# A decision states itself at its start, and the bounds keep the patterns quick.
_READ_CHARS = 300
_READ_CLAUSES = 4

_LABEL = re.compile(r"^(?:decision|decided|policy|rule|update|adr[- ]?\d*) ?: ")
_NOT = re.compile(r"\b(?:can't|cannot|won't|\w+n't|dont|no longer|no more|never|not)\b")
_CONTRASTING_NOT = re.compile(r"(?:,|,? and|,? but) (?:not|never) (?!use\b)")
_IDLE_PHRASES = re.compile(
    r",? ?\b(?:from now on|going forward|any ?more|any longer|for now|after all|at all|for good|entirely"
    r"|altogether|completely|effective immediately|everywhere|anywhere|again)\b,?"
)
_PREAMBLE = re.compile(
    r"^(?:(?:we|i)(?:'ll|'re|'ve)? |the team |let's |please |(?:decided|agreed)(?: to| that| on)? |going to "
    r"|(?:will|shall|should|must|are|have|has|do|now|also|then|instead,?) )+"
)
_BOUNDARY = re.compile(
    r"[.!;](?: |$)| [-\u2013\u2014]+ |\u2014|,? but |, and |, so "
    r"| and (?=(?:use|drop|stop|remove|keep|switch|move|do|we)\b)"
)
_REASON = re.compile(
    r",? (?:because|since|due to|so that|as long as|given that|in order to|as (?:it|they|we)"
    r"|to (?:avoid|save|reduce|cut|keep|simplify|prevent|speed))\b.*|, (?:which|as|it|they)\b.*"
)
_HEDGE = re.compile(
    r"\?|\b(?:consider\w*|maybe|perhaps|might|whether|evaluat\w+|investigat\w+|try|trial|postpone\w*|defer\w*"
    r"|undecided|rejected|against|used to|previously|someday|eventually)\b"
)
_WORD = re.compile(r"(?<!\S)--?\w[\w-]*|\w(?:[\w+#]|\.(?=\w))*")
_IDLE_WORD = re.compile(
    r"an?|the|our|their|its|we|s|is|are|be|been|being|will|shall|should|must|may|can|do|does|has|have|now|ever"
    r"|always|all|any|every|each|own|still|just|please|and|or|of|for|in|on|at|as|with|by|via|into|inside|across"
    r"|us(?:e|es|ed|ing)|writ(?:e|es|ten|ing)|keeps?|kept|keeping|put|allow(?:s|ed)?|permit(?:s|ted)?"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed)$|(?<=\w[^s])s$")
_LOOSE_END = re.compile(r"(?<=\w\w)e$|(?<=\w([bdgmnpt]))\1$")


def clauses(text: str) -> list[str]:
    """A text's clauses in lower case, without their reasons. Those that only wonder are left out.

    Every negation is spelt `not`, and the `not` of "pnpm, not npm" is spelt `instead of`.
    """
    plain = " ".join(text[:_READ_CHARS].casefold().replace("\u2019", "'").split())
    plain = _IDLE_PHRASES.sub("", re.sub(r'[`"*]', "", _LABEL.sub("", plain)))
    plain = _NOT.sub("not", _CONTRASTING_NOT.sub(" instead of ", plain))
    found = _BOUNDARY.split(plain)
    # The last clause of a long text has been cut, and its lost words could change its meaning.
    whole = found[:-1] if len(text) > _READ_CHARS else found
    decided = (_PREAMBLE.sub("", _REASON.sub("", clause).strip(" ,")) for clause in whole[:_READ_CLAUSES])
    return [clause for clause in decided if clause and not _HEDGE.search(clause)]


def stems(phrase: str) -> tuple[str, ...]:
    """The words that carry a phrase's meaning, in order, so that `caches` and `caching` are equal."""
    words = (word for word in _WORD.findall(phrase) if not _IDLE_WORD.fullmatch(word))
    return tuple(_stem(word) if word.isalpha() else word for word in words)


def _stem(word: str) -> str:
    stem = _LOOSE_END.sub("", _ENDING.sub("", word))
    return stem[:-1] + "i" if stem.endswith("y") else stem
