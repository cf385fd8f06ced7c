"""Each reader of text, given pieces of its own grammar and damaged samples.

The invariant: a reader gives a value or its own refusal, and never another exception.
"""

from contextlib import suppress
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.parsers.effort import each_test
from fuzz.parsers.patterns import patterns_in, spelled
from fuzz.parsers.readers import READERS
from tests.harness import CHECKOUT

# Among these are characters whose case, width or value as a digit is not what ASCII leads one to expect.
ODD_PIECES = [
    *"\n\n\n   \t\r\0\x0b\x1c\x85\u2028\xa0\ufeff\u200b\u0301İıſKßﷺ²٣Ⅷ½数🐝()[]{}<>\"'`\\*_#-:.,|&!%",
    *(
        "---\n",
        "```",
        "[[",
        "]]",
        "\n\n",
        "\n# ",
        "\n- ",
        "\n    ",
        "0",
        "00",
        "13",
        "31",
        "9999",
        "9" * 5_000,
    ),
    *(
        "2026-02-30",
        "0001-01-01",
        "9999-12-31T23:59-23:59",
        "29 Feb",
        "999 years ago",
        "a:1",
        "&a ",
        "*a",
        "!!",
    ),
]
SAMPLES = sorted(
    [*CHECKOUT.glob("tests/cases/imports/**/*.md*"), *CHECKOUT.glob("tests/cases/redaction/*.txt")]
)


def texts_for(reader):
    patterns = patterns_in(*reader.sources)
    from_grammar = (
        st.integers(0, 2**32).map(Random).map(lambda random: spelled(random.choice(patterns), random))
    )
    piece = st.one_of(from_grammar, from_grammar.map(" {} ".format), st.sampled_from(ODD_PIECES))
    pieces = st.lists(piece | st.text(max_size=3), min_size=1, max_size=12).map("".join)

    def damaged(text, at, removed, inserted):
        at %= len(text) + 1
        return text[:at] + inserted + text[at + removed :]

    whole = pieces | from_grammar | st.sampled_from(SAMPLES).map(lambda file: file.read_text()[:1_000])
    return pieces | st.builds(damaged, whole, st.integers(0, 999), st.integers(0, 3), piece)


@pytest.mark.parametrize("name", READERS)
def test_a_text_is_read_or_refused(name):
    reader = READERS[name]

    @each_test
    @given(texts_for(reader))
    def check(text):
        with suppress(*reader.refusals):
            reader.read(text[: reader.most_chars])

    check()
