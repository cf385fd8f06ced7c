"""Fits the judge's weights and rewrites its `weights.py`: `python -m tests.bench.fit_judge`.

It prints figures from leave-one-workload-out cross-validation, which also chooses the thresholds. The rules
and features were written with these workloads in view, so a new workload may score a little lower.

The workloads in `workloads/tuning` are model-written and model-labelled. `tricky.json` is made of traps, so
it is fitted on and reported, but kept out of the totals.
"""

import json
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hivenode.node.relations.judging import weights as generated
from hivenode.node.relations.judging.judge import Judge
from hivenode.node.relations.judging.scoring import Evidence, Weights, scores, verdict
from hivenode.node.search.semantic.model import DEFAULT, Model
from hivenode.node.text.analyser import terms
from tests.bench.regression import logistic_regression

WORKLOADS = Path(__file__).with_name("workloads") / "tuning"
TRAPS = "tricky"
LINKS = {"restated": "same_as", "contradicting": "replaces", "distinct": "near"}
# A later statement against a memory that it was not written for, and one memory against another.
STRANGERS = ("wrong memory", "two memories")
NEAREST = 4
PENALTY = 10.0


class Limits(NamedTuple):
    """The thresholds are the lowest that keep the cross-validated mistakes within these shares."""

    wrongly_same: float
    restated_as_conflict: float
    distinct_as_conflict: float


MODEL_LIMITS, WORDS_LIMITS = Limits(0.0065, 0.043, 0.2), Limits(0.003, 0.05, 0.2)


class Pair(NamedTuple):
    workload: str
    group: str
    new: str
    old: str
    evidence: Evidence


def pairs_of(path: Path, judge: Judge, model: Model | None) -> Iterator[Pair]:
    """Every statement of a workload against the neighbours that a node would find for it."""
    work = json.loads(path.read_text())
    memories = work["memories"]
    texts = [memory["text"] for memory in memories]
    places = {memory["id"]: at for at, memory in enumerate(memories)}
    statements = [
        (group, item["text"], places[item[link]]) for group, link in LINKS.items() for item in work[group]
    ]
    statements += [(STRANGERS[1], text, at) for at, text in enumerate(texts)]

    def stored_vector(text: str, like: int) -> NDArray[np.float32]:
        return model.embed(f"{text} {memories[like].get('why') or ''}".strip()) if model else np.zeros(1, "f")

    vectors = np.array([stored_vector(text, at) for at, text in enumerate(texts)])
    term_sets = [set(terms(text)) for text in texts]
    for group, text, partner in statements:
        cosines, own_terms = vectors @ stored_vector(text, partner), set(terms(text))
        shared = np.array([len(own_terms & each) / len(each) ** 0.5 for each in term_sets])
        nearest = {int(at) for by in (cosines, shared) for at in np.argsort(-by)[:NEAREST] if by[at] > 0}
        chosen = sorted(nearest - {partner} if group in STRANGERS else nearest | {partner})
        olds = [(texts[at], float(cosines[at])) for at in chosen]
        for at, evidence in zip(chosen, judge.examine(text, olds), strict=True):
            label = group if at == partner or group in STRANGERS else STRANGERS[0]
            yield Pair(path.stem, label, text, texts[at], evidence)


def regression(pairs: list[Pair], positive: tuple[str, ...]) -> dict[str, float]:
    labels = [pair.group in positive for pair in pairs]
    return logistic_regression([pair.evidence.features for pair in pairs], labels, PENALTY)


def fit(pairs: list[Pair], is_by_model: bool) -> Weights:
    pairs = [pair for pair in pairs if pair.evidence.features and pair.evidence.is_by_model == is_by_model]
    on_one_subject = ("restated", "contradicting")
    agreement = regression([pair for pair in pairs if pair.group in on_one_subject], ("restated",))
    return Weights(1.0, 1.0, regression(pairs, on_one_subject), agreement)


def threshold(scores_of_mistakes: list[float], share: float) -> float:
    allowed = int(share * len(scores_of_mistakes))
    return round(sorted(scores_of_mistakes, reverse=True)[allowed] + 0.005, 2)


def cross_validate(pairs: list[Pair], limits: Limits, by_words: Weights | None) -> tuple[Weights, list[str]]:
    """The weights for all the pairs, and each pair's verdict by weights that never saw its workload.

    `by_words` is given when fitting with the model, and judges the pairs that the model did not embed.
    """
    is_by_model = by_words is not None
    folds = {
        name: fit([pair for pair in pairs if pair.workload != name], is_by_model)
        for name in {pair.workload for pair in pairs}
    }

    def held_out(kind: int, *groups: str) -> list[float]:
        return [
            scores(pair.evidence, folds[pair.workload])[kind]
            if pair.evidence.is_by_model == is_by_model
            else 0
            for pair in pairs
            if pair.group in groups and pair.workload != TRAPS
        ]

    same_from = threshold(held_out(0, "contradicting", "distinct"), limits.wrongly_same)
    conflicts_from = max(
        threshold(held_out(1, "restated"), limits.restated_as_conflict),
        threshold(held_out(1, "distinct"), limits.distinct_as_conflict),
    )

    def finished(weights: Weights) -> Weights:
        return weights._replace(same_from=same_from, conflicts_from=conflicts_from)

    verdicts: list[str] = [
        verdict(
            pair.evidence,
            by_words if by_words and not pair.evidence.is_by_model else finished(folds[pair.workload]),
        )
        for pair in pairs
    ]
    return finished(fit(pairs, is_by_model)), verdicts


def report(title: str, pairs: list[Pair], verdicts: list[str]) -> None:
    counts: dict[tuple[str, str], Counter[str]] = {}
    for pair, found in zip(pairs, verdicts, strict=True):
        for name in {pair.workload, TRAPS if pair.workload == TRAPS else "total"}:
            counts.setdefault((name, pair.group), Counter())[found] += 1
    print(f"\n{title}: per cent named / same / conflicts")
    print(" " * 10 + "".join(f"{group:>20}" for group in (*LINKS, *STRANGERS)))
    for name in [*sorted({pair.workload for pair in pairs}), "total"]:
        cells = []
        for group in (*LINKS, *STRANGERS):
            seen = counts[name, group]
            shares = (seen.total() - seen["unrelated"], seen["same"], seen["conflicts"])
            cells.append("/".join(f"{100 * share / seen.total():.1f}" for share in shares))
        print(f"{name:10}" + "".join(f"{cell:>20}" for cell in cells))
    print(
        f"{'pairs':10}" + "".join(f"{counts['total', group].total():>20}" for group in (*LINKS, *STRANGERS))
    )


def source_of(fitted: dict[str, Weights]) -> str:
    lines = [
        '"""The judge\'s weights. `python -m tests.bench.fit_judge` writes this file, so do not edit it."""'
    ]
    lines += ["", "from hivenode.node.relations.judging.scoring import Weights"]
    for name, weights in fitted.items():
        lines += ["", f"{name} = Weights(", f"    same_from={weights.same_from},"]
        lines += [f"    conflicts_from={weights.conflicts_from},"]
        for field, table in (("same_subject", weights.same_subject), ("agreement", weights.agreement)):
            rows = [f'        "{feature}": {weight},' for feature, weight in table.items() if weight]
            lines += [f"    {field}={{", *rows, "    },"]
        lines += [")"]
    return "\n".join([*lines, ""])


def all_pairs(model: Model | None) -> list[Pair]:
    judge = Judge(model)
    assert judge.uses_model == bool(model), "the model fails the probes in meaning.py"
    return [pair for path in sorted(WORKLOADS.glob("*.json")) for pair in pairs_of(path, judge, model)]


def main() -> None:
    pairs = all_pairs(None)
    by_words, verdicts = cross_validate(pairs, WORDS_LIMITS, None)
    report("By words", pairs, verdicts)

    model = Model(DEFAULT)
    model.embed_tokens = cache(model.embed_tokens)  # type: ignore[method-assign]
    pairs = all_pairs(model)
    by_model, verdicts = cross_validate(pairs, MODEL_LIMITS, by_words)
    report("With the model", pairs, verdicts)
    Path(generated.__file__).write_text(source_of({"BY_MODEL": by_model, "BY_WORDS": by_words}))


if __name__ == "__main__":
    main()
