"""Finds the names in a text: `[[links]]`, quoted phrases, acronyms and runs of proper names.

It goes by capital letters and a list of common English words, so it is a guess. Nothing that it finds is
signed as a memory's entity. In German it takes every noun for a name, and in a script without capitals it
finds only links, quoted phrases and foreign names.
"""

import re
import unicodedata
from collections.abc import Iterator

from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.wiki.pages import is_attachment, with_links
from hivenode.node.text.common_words import NEVER_NAMES, SENTENCE_OPENERS

# The graph looks for names in this much of a text, and takes this many.
SEARCHED_CHARS, _LEADING_NAMES = 2_000, 12
_NAME_CHARS, _RUN_WORDS = 60, 4
_NOT_PROSE = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`|(?<!\S)\S{0,200}?(?:://|@|[/\\]\S{1,200}[/\\])\S*|\]\([^()\s]*\)", re.DOTALL
)
# Whatever is not prose has one of these, which are much quicker to look for.
_SIGN_OF_NOT_PROSE = re.compile(r"[`/\\@\]]")
_QUOTED = re.compile(r'(?<!\w)["\u201c\u00ab\u300c]([^\W\d_][\w -]{1,40}\w)["\u201d\u00bb\u300d]')
# A word of an alphabet that has capitals, such as `Node.js`, `C++`, `O'Neill` or `GPT-4`.
_LETTERS = "A-Za-z0-9_\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0370-\u052f\u1e00-\u1eff"
_WORD = re.compile(rf"([{_LETTERS}]+(?:[.'-][{_LETTERS}]+)*(?:\+\+|#(?!\w))?)")
_POSSESSIVE = re.compile(r"'s$")
# `Redis-backed` names Redis.
_ADJECTIVE = re.compile(r"(?<=\w\w)(?:-[a-z]{3,})+$")
_NOT_A_NAME = re.compile(r"\d.*|[A-Z]+-\d{2,}|[A-Z]\d|[vV]\d[\d.]*|.*_.*|.*\.(?!js$|io$|NET$)[a-zA-Z]{1,5}")
_CONTRACTION = re.compile(r"(?:n't|'re|'ve|'ll|'d|'m)$")
_ENDS_SENTENCE = re.compile(r"[.!?:;\n|(\[>\"\u201c\u2014\u2013]|\s-\s")
_ORDINARY_ENDING = re.compile(
    r".{2,}(?:ing|ly|ed|tions?|sions?|ments?|ness|ity|ities|able|ous|ives?|ances?|ences?|ures?|ful|ize)"
)
_VERB = re.compile(
    r"is|are|was|were|has|have|had|can|cannot|will|would|must|should|may|did|does|now|also|only|still|never|and"
    r"|\w+n't|said|told|wrote|took|went|ran|got|found|chose|made|left|broke|lost|\w{2,}(?:ed|[^su]s)|\d[\d.]*"
)


def found_names(text: str) -> list[str]:
    """The names in a text, each once, as first spelled but with whole accents and straight apostrophes."""
    names: list[str] = []

    def take_link(target: str, label: str) -> str:
        if is_attachment(target):
            return " , "
        names.append(label if target.lower().startswith("wiki/") else target.rpartition("/")[2])
        return " , "

    prose = with_links(plainly_spelled(text), take_link)
    if _SIGN_OF_NOT_PROSE.search(prose):
        prose = _NOT_PROSE.sub(" , ", prose)
    names += [phrase for phrase in _QUOTED.findall(prose) if _is_a_term(phrase)]
    names += _proper_names(prose)
    distinct: dict[str, str] = {}
    for name in map(str.strip, names):
        if 1 < len(name) <= _NAME_CHARS:
            distinct.setdefault(casefolded(name), name)
    return list(distinct.values())


def plainly_spelled(text: str) -> str:
    """Keyboards and file systems differ in how they write an accent or an apostrophe."""
    return unicodedata.normalize("NFC", text).replace("\u2019", "'")


def leading_names(text: str) -> list[str]:
    """The names that the graph shows for a text.

    The index holds them, so raise the number in `index_files._LAYOUT` whenever any text gains one.
    """
    opening = text[:SEARCHED_CHARS]
    names = found_names(opening)[:_LEADING_NAMES]
    ends_inside_a_word = _WORD.match(text, len(opening))
    return [name for name in names if not opening.endswith(name)] if ends_inside_a_word else names


def _is_a_term(phrase: str) -> bool:
    words = phrase.lower().split()
    return len(words) <= _RUN_WORDS and NEVER_NAMES.isdisjoint((words[0], words[-1]))


def _proper_names(prose: str) -> Iterator[str]:
    # The gap before each word and the word itself, in turn, and then whatever follows the last word.
    parts = _WORD.split(prose)
    words = parts[1::2]
    in_lower_case = set(filter(str.islower, words))
    run: list[str] = []
    opens_sentence = True
    for at, word in enumerate(words):
        if not run and word in in_lower_case:
            continue
        gap = parts[2 * at]
        spelled = None if word in in_lower_case else _as_name(word)
        if run and (gap != " " or not spelled or _POSSESSIVE.search(words[at - 1])):
            following = word if gap == " " else ""
            is_plural = run[-1].endswith("s") and following in ("are", "were", "have")
            is_subject = (
                bool(_VERB.fullmatch(following) or _POSSESSIVE.search(words[at - 1])) and not is_plural
            )
            yield from _judged(run, opens_sentence, is_subject or _begins_another_script(gap), in_lower_case)
            run = []
        if spelled:
            opens_sentence = opens_sentence if run else _opens_sentence(at, gap)
            run.append(spelled)
    if run:
        yield from _judged(run, opens_sentence, _begins_another_script(parts[-1]), in_lower_case)


def _opens_sentence(at: int, gap: str) -> bool:
    """`gap` is what precedes the word. Any letter in it is of a script without capitals."""
    *ended, begun = _ENDS_SENTENCE.split(gap)
    return (not at or bool(ended)) and not any(map(str.isalpha, begun))


def _begins_another_script(gap: str) -> bool:
    """Whether `gap`, which follows a word, begins in a script without capitals, such as Japanese."""
    return gap.removeprefix(" ")[:1].isalpha()


def _as_name(word: str) -> str | None:
    """A word without its endings, if its capitals could make it a name."""
    name = _ADJECTIVE.sub("", _POSSESSIVE.sub("", word))
    name = name[:-1] if name[-1] == "s" and name[:-1].isupper() and len(name) > 2 else name
    has_capital = name[0].isupper() or (name[1:2].isupper() and name[0].islower())
    plain = name.lower()
    is_common = plain in NEVER_NAMES or _CONTRACTION.search(plain)
    return (
        name if has_capital and len(name) > 1 and not is_common and not _NOT_A_NAME.fullmatch(name) else None
    )


def _judged(run: list[str], opens_sentence: bool, is_subject: bool, in_lower_case: set[str]) -> Iterator[str]:
    """The name that a run of capitalised words gives, if any.

    A sentence's first word has its capital anyway. It counts only if it does not look like a common word and
    either leads a longer name or is followed by a verb or by a script without capitals.
    """
    first = run[0].lower()
    is_common = first in SENTENCE_OPENERS or first.removesuffix("s") in SENTENCE_OPENERS
    if opens_sentence and run[0][1:].islower() and run[0].replace("-", "").isalpha():
        is_ordinary = is_common or first in in_lower_case or _ORDINARY_ENDING.fullmatch(first)
        if is_ordinary or not (is_subject or run[1:]):
            run = run[1:]
    # A common word in capitals is only being stressed.
    elif (
        len(run) == 1
        and run[0].isupper()
        and len(first) > 3
        and (is_common or _ORDINARY_ENDING.fullmatch(first))
    ):
        return
    if 0 < len(run) <= _RUN_WORDS:
        yield " ".join(run)


def mention_of(*names: str) -> re.Pattern[str]:
    """A pattern for any of these names as whole words, whatever their hyphens, spacing and apostrophes.

    Letter case counts only for a name that is also a common word, such as Go or IT.
    """
    patterns = []
    plain = [plainly_spelled(name.strip()) for name in names if name.strip()]
    for name in dict.fromkeys((*plain, *(unicodedata.normalize("NFD", each) for each in plain))):
        words = r"[\s_-]*".join(map(re.escape, re.split(r"[\s_-]+", name))).replace("'", "['\u2019]")
        is_also_a_word = name.lower() in SENTENCE_OPENERS and not name.islower()
        patterns.append(words if is_also_a_word else f"(?i:{words}s?)")
    return re.compile(rf"(?<![{_LETTERS}])(?:{'|'.join(patterns) or '(?!)'})(?![{_LETTERS}]|\+\+|#(?!\w))")
