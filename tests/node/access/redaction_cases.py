"""Reads the sentences in `tests/cases/redaction/`, and scores a redactor on them.

A model wrote and labelled them all. Each line is one case, in which `⏎` is a line break, `⟦...⟧` marks a
secret, and each blank that `BLANK` matches is drawn from a seeded generator, so the files hold no credential.
`python -m tests.node.access.redaction_cases` prints the figures, and each case that goes wrong.
"""

import re
import string
from pathlib import Path
from random import Random
from typing import NamedTuple

from hivenode.node.access.redaction import Redactor

CASES = Path(__file__).parents[2] / "cases" / "redaction"

BLANK = re.compile(r"‹(\w+) ?(\d*)›")  # What to draw, and how many.
ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "alnum": ALNUM,
    "base32": string.ascii_uppercase + "234567",
    "base64": ALNUM + "+/",
    "digits": string.digits,
    "hex": "0123456789abcdef",
    "letters": string.ascii_letters,
    "lower": string.ascii_lowercase,
    "lower36": string.ascii_lowercase + string.digits,
    "upper36": string.ascii_uppercase + string.digits,
    "url": ALNUM + "-_",
}
WORDS = re.findall(
    r"\w+",
    """
    falcon winter maple orbit velvet copper harbor meadow lantern pepper walrus canyon violet thunder biscuit
    marble otter summit cactus ginger rocket saddle tundra willow zebra pickle dragon autumn glacier monkey
    """,
)


class Case(NamedTuple):
    text: str
    # What must be stored. For a harmless sentence, that is the text itself.
    cleaned: str


def draw(random, kind, size=0):
    if kind in ALPHABETS:
        return "".join(random.choices(ALPHABETS[kind], k=size))
    if kind == "uuid":
        return "-".join(draw(random, "hex", part) for part in (8, 4, 4, 4, 12))
    if kind == "strong":  # As a password manager makes them.
        middle = random.choices(ALNUM, k=size - 4) + random.choices("!#$%&*+-=?@^_~", k=2)
        random.shuffle(middle)
        return draw(random, "alnum", 1) + "".join(middle) + draw(random, "alnum", 1)
    if kind == "human":
        return _chosen_by_a_person(random)
    if kind == "chosen":  # A third of these are only words, which are the hardest to tell from a sentence.
        return _only_words(random) if random.random() < 1 / 3 else _chosen_by_a_person(random)
    return {"word": "", "phrase": " ", "dashed": "-", "joined": "_"}[kind].join(
        random.sample(WORDS, size or 1)
    )


def _only_words(random):
    return draw(random, *random.choice([("joined", 2), ("dashed", 3), ("word", 2)]))


def _chosen_by_a_person(random):
    first, second = random.sample(WORDS, 2)
    number, year = random.randrange(10, 1000), random.randrange(1980, 2030)
    disguised = first.translate(str.maketrans("aeio", "@310")).capitalize()
    return random.choice(
        [
            f"{first}{number}",
            f"{first.title()}{year}!",
            f"{first.title()}{second.title()}{number}",
            f"{first}-{second}-{number}",
            f"{first.title()}_{second}#{number}",
            f"{first.title()}@{year}",
            f"{first.title()}-{second}-{number % 10}",
            f"{disguised}{number}$",
        ]
    )


def parse(marked):
    return Case(re.sub("[⟦⟧]", "", marked), re.sub("(?s)⟦.*?⟧", "[redacted]", marked))


def load(name, seed=0):
    random = Random(seed)
    cases = []
    for line in (CASES / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("## "):
            marked = BLANK.sub(lambda m: draw(random, m[1], int(m[2] or 0)), line)
            cases.append(parse(marked.replace("⏎", "\n")))
    return cases


def wrong(cases, redactor=Redactor):
    """A secret counts as missed unless all of it is replaced, and nothing else is."""
    return [case for case in cases if redactor().clean(case.text) != case.cleaned]


if __name__ == "__main__":
    for file in sorted(CASES.glob("*.txt")):
        cases = load(file.stem)
        failures = wrong(cases)
        print(f"{file.stem}: {len(failures)} of {len(cases)} wrong")
        for case in failures:
            print(f"    {case.text!r}\n      became {Redactor().clean(case.text)!r}")
