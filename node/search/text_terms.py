"""What the index holds for a piece of text."""

from hivenode.node.search.segments import SPELLING
from hivenode.node.text.analyser import flags, is_mostly_unspaced, prose_words, spellings
from hivenode.node.text.analysis import analyse
from hivenode.node.text.languages import is_surely_english

# The labels of a text that may be in another language than English, and of one that surely is.
MAY_BE_FOREIGN, IS_FOREIGN = " may be foreign", " foreign"


def language_label(code: str) -> str:
    return f" language {code}"


def beyond_an_english_model(query: str) -> str:
    """The label of the texts that an English model must not compare with a query.

    To such a model all foreign texts look alike, so one of the two has to be known for English.
    """
    return IS_FOREIGN if is_surely_english(prose_words(query)) else MAY_BE_FOREIGN


def words_and_extras(text: str) -> tuple[list[str], list[str]]:
    """The terms that make up a text's length, and those that do not."""
    words, stems, languages, is_surely_foreign = analyse(text)
    extras = [SPELLING + word for word in (*spellings(text), *stems)] + flags(text)
    extras += [*stems, *map(language_label, languages)]
    if is_surely_foreign or is_mostly_unspaced(text):
        extras += [IS_FOREIGN, MAY_BE_FOREIGN]
    elif languages:
        extras.append(MAY_BE_FOREIGN)
    return words, extras
