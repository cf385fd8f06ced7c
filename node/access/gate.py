"""The gate, which refuses small talk, bare questions and scraps once the owner has turned it on.

A refused text is not stored, so each rule lets a doubtful text through. The text is read sentence by
sentence. Small talk is set aside, and what remains must hold something other than questions:

    Thanks, that worked!                        small talk
    Hi! Which port does staging use?            a question
    Hi team, the staging port is 5433           passes
    Which port does staging use? It uses 5433.  passes
"""

import re
import unicodedata
from typing import Literal

from hivenode.crdt.errors import HivenodeError
from hivenode.node.access.small_talk import is_small_talk

Fault = Literal["small_talk", "question", "short"]

SHORTEST_CHARS = 15
# A longer text says something, whatever it ends with.
_LONGEST_JUDGED_CHARS = 600
_EXAMPLE = 'such as "The staging database listens on port 5433"'
_ADVICE: dict[Fault, str] = {
    "small_talk": f"it is a greeting or a reply in a conversation; state what was learned, {_EXAMPLE}",
    "question": "it only asks a question; state the answer once you have it, or keep a guess as an idea, or "
    "the work as a task",
    "short": f"it has fewer than {SHORTEST_CHARS} characters; write a sentence that names its subject, "
    f"{_EXAMPLE}",
}

# NFKC has already turned the full-width and doubled marks into plain ones.
_QUESTION_MARKS = "?\u061f\u1367\u203d\u2e2e\u2753\u2754"
_SENTENCE_END = re.compile(
    rf"(?<=[.!{_QUESTION_MARKS}])(?:\s+|(?=[\u2e80-\ud7af]))|(?<=[\u3002\u0964])|\n+"
    # Greek asks with a semicolon.
    r"|(?<=[\u0386-\u03ce];)\s+"
)
_ASKS = re.compile(
    rf"[{_QUESTION_MARKS}]\W*(?:(?:thanks|thx|please|pls|lol|:[dp])\W*)?$|[\u0386-\u03ce];$|\u055e"
    r"|(?:吗|嗎|ですか|ますか|でしょうか|습니까|나요|인가요)\W*$",
    re.IGNORECASE,
)
# Marks that end no sentence: those in quotations, code and abbreviations, and one that is itself spoken of.
_MENTIONED = re.compile(
    r"`[^`]*`|\"[^\"]*\"|“[^”]*”|「[^」]*」|«[^»]*»|(?<!\w)'[^']*'(?!\w)|://\S+|\([^()]*\?\)"
    r"|(?:\b(?:is|are|an?|the|with|use[sd]?|as|by|in|not|or|and|trailing)|=) \?|[$*+]\?"
    r"|\b(?:vs|e\.g|i\.e|cf|approx|incl)\.",
)
_AUXILIARY = r"(?:is|are|was|were|do|does|did|can|could|should|shall|will|would|has|have)(?:n'?t)?"
# English word order that asks even when the mark is left out.
_OPENS_A_QUESTION = re.compile(
    rf"(?:(?:so|and|but|also|ok|okay|hey|hi|hello|btw|hmm+|wait|quick question)\W+)*(?:"
    rf"(?:what|where|who|why|how)(?:'?s| {_AUXILIARY}) "
    r"(?:the|a|an|i|we|you|they|it|this|that|these|there|my|our|your)\b"
    rf"|(?:why|how) {_AUXILIARY}\b|how come\b|when (?:do|does|did|will|should|can|is|are)\b"
    rf"|(?:what|which|how many|how much) (?!(?:i|we|you|they|it|this|that|he|she) )\w+ "
    r"(?:do|does|did|should|are (?:we|you))\b"
    rf"|{_AUXILIARY} (?:i|we|you|they|there|anyone|anybody|someone)\b"
    # "Did this by raising the limit" is a report that leaves out its subject.
    r"|is (?:it|this|that)\b|(?:does|did) (?:it|this|that)\b"
    r"(?! (?:by|with|via|using|to|in|on|for|because|so)\b)"
    r"|any(?:one|body) know\b|any ideas? (?:why|how|what|where)\b)"
)
# "Should we lose the primary, promote the replica" and "How do I deploy: make release" both inform.
_GOES_ON_TO_STATE = re.compile(r"[,;:=>]|\s[-\u2013\u2014]\s|[.!]$")
_CLAUSE_END = re.compile(r"[,;:]\s|\s[-\u2013\u2014]+\s|\u2014")
# A clause that starts so depends on the question that follows it.
_DEPENDENT = re.compile(
    r"(?:if|when|while|once|after|before|since|given|in|on|for|about|regarding|just|out of|by the way|sorry"
    r"|one more|quick|i was wondering|i have a|what|which|who|why|how|where)\b"
)
_STATEMENT_WORDS = 4


def require_substance(text: str, kind: str) -> None:
    """Refuse a text that the gate does not let through. An idea may well be put as a question."""
    fault = fault_of(text, may_ask=kind == "idea")
    if fault:
        raise HivenodeError("invalid", f"the hive's gate refused this text, because {_ADVICE[fault]}")


def fault_of(text: str, *, may_ask: bool = False) -> Fault | None:
    text = "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
    if len(text) > _LONGEST_JUDGED_CHARS:
        return None
    text = unicodedata.normalize("NFKC", text).replace("\u2019", "'")
    text = "".join(letter for letter in text if unicodedata.category(letter) != "Cf")
    if is_small_talk(text):
        return "small_talk"
    if not may_ask and _only_asks(text):
        return "question"
    return "short" if _length(text) < SHORTEST_CHARS else None


def _only_asks(text: str) -> bool:
    if text[:1] in "\"'“「«" and _MENTIONED.fullmatch(text):
        text = text[1:-1]
    sentences = _SENTENCE_END.split(_MENTIONED.sub(lambda found: _masked(found[0]), text))
    sentences = [each.strip() for each in sentences if re.search(r"\w", each)]
    questions = [at for at, each in enumerate(sentences) if _is_question(each)]
    # "Yes" is small talk by itself, and an answer after a question.
    return bool(questions) and all(
        at in questions or (is_small_talk(each) and not (at > questions[0] and _is_answer(each)))
        for at, each in enumerate(sentences)
    )


def _masked(mention: str) -> str:
    """The same words, with no mark that could end a sentence."""
    return re.sub(rf"[.!\n{_QUESTION_MARKS}]", "_", mention)


def _is_answer(sentence: str) -> bool:
    return bool(
        re.match(r"(?i)\W*(?:yes|yep|no|nope|it (?:is|does)|ja|nein|oui|non|sí|sim|да|нет)\b", sentence)
    )


def _is_question(sentence: str) -> bool:
    lead, *rest = _CLAUSE_END.split(lowered := sentence.casefold())
    if not _ASKS.search(sentence):
        opening = _OPENS_A_QUESTION.match(lowered)
        return opening is not None and not _GOES_ON_TO_STATE.search(lowered, opening.end())
    # "Staging moved to 5433, can you update the docs?" states something before it asks.
    is_stated = (
        len(lead.split()) >= _STATEMENT_WORDS
        and not (_DEPENDENT.match(lead) or re.match(rf"{_AUXILIARY}\b", lead) or is_small_talk(lead))
        and any(_OPENS_A_QUESTION.match(clause) for clause in rest)
    )
    return not is_stated


def _length(text: str) -> int:
    """The length in Latin letters' worth. One Chinese character says about as much as three of those."""

    def worth(letter: str) -> int:
        if not letter.isalpha() or unicodedata.east_asian_width(letter) != "W":
            return 1
        return 3 if unicodedata.name(letter, "").startswith("CJK") else 2

    return sum(map(worth, text))
