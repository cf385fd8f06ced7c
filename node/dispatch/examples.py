"""How much a request's wording resembles that of each built-in class, by naive Bayes over `examples.txt`.

That file has model-written requests, under the name of their class in brackets. It covers the indirect
wording that no list of terms can, as in "make it sound less stiff". To teach a new wording, add a line to it.
"""

from collections import Counter
from functools import cache
from importlib.resources import files
from itertools import pairwise
from math import log

from hivenode.node.dispatch.words import stems_of

# The count that each class is given for every feature, on average, so that one unseen word cannot rule it
# out.
_SMOOTHING = 0.1


def _features(text: str) -> set[str]:
    """The stems, and the pairs of them. The first word also pairs with the start."""
    stems = stems_of(text)
    return {*stems, *map(" ".join, pairwise(("^", *stems)))}


@cache
def counts_by_class() -> dict[str, Counter[str]]:
    """The first call takes a few tenths of a second, so it belongs in a thread."""
    sections = files(__package__).joinpath("examples.txt").read_text(encoding="utf-8").split("\n\n")
    return {
        heading.strip("[]"): Counter(feature for example in examples for feature in _features(example))
        for heading, *examples in map(str.splitlines, sections)
    }


@cache
def _sizes() -> dict[str, int]:
    return {name: counts.total() for name, counts in counts_by_class().items()}


def resemblances(text: str) -> dict[str, float]:
    """Each class's log-likelihood, less that of the best class."""
    by_class, sizes = counts_by_class(), _sizes()
    known = [each for each in sorted(_features(text)) if any(each in counts for counts in by_class.values())]
    floor = _SMOOTHING * len(sizes) / sum(sizes.values())
    scores = {
        name: sum(log(counts[feature] / sizes[name] + floor) for feature in known)
        for name, counts in by_class.items()
    }
    return {name: score - max(scores.values()) for name, score in scores.items()}
