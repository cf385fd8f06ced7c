"""What the index holds for a piece of text."""

from hivenode.node.search.segments import SPELLING
from hivenode.node.text.analyser import flags, is_mostly_unspaced, spellings
from hivenode.node.text.analysis import analyse

# The labels of a text that may be in another language than English, and of one that surely is.
MAY_BE_FOREIGN, IS_FOREIGN = " may be foreign", " foreign"


def language_label(code: str) -> str:
    return f" language {code}"


def words_and_extras(text: str) -> tuple[list[str], list[str]]:
    """The terms that make up a text's length, and those that do not."""
    words, stems, languages, is_surely_foreign = analyse(text)
    extras = [SPELLING + word for word in (*spellings(text), *stems)] + flags(text)
    if languages:
        extras += [*stems, *map(language_label, languages), MAY_BE_FOREIGN]
    if is_surely_foreign or is_mostly_unspaced(text):
        extras.append(IS_FOREIGN)
    return words, extras
