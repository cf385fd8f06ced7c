"""Fits the gate's weights and rewrites its generated files: `python -m tests.bench.fit_gate`.

Each prompt of the workloads in `workloads/tuning` is put to hives of several sizes: a part of its workload's
memories, all of them, and all of them among unrelated sentences. The figures and the thresholds come from
leave-one-workload-out cross-validation.
"""

import json
import random
import textwrap
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hivenode.crdt.kinds import BODY_KINDS
from hivenode.crdt.names.aliases import Aliases
from hivenode.crdt.views.stored import project_code
from hivenode.node.context import gate
from hivenode.node.context.gate.candidates import Sources, Stored, find_candidates
from hivenode.node.context.gate.choice import MOST_ITEMS, SHARE_OF_BEST, Weights, chance_of
from hivenode.node.context.gate.evidence import Evidence, evidence_for
from hivenode.node.context.gate.prompts import read_prompt
from hivenode.node.schema.fields import STATES
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.documents import FOR_EVER, IndexedDocument
from hivenode.node.search.ranking import Filter
from hivenode.node.search.semantic.model import DEFAULT, Model
from hivenode.node.search.semantic.vectors import Vectors, quantised
from hivenode.node.search.text_terms import words_and_extras
from hivenode.node.text.analyser import terms
from tests.bench.corpus import Corpus
from tests.bench.regression import logistic_regression

WORKLOADS = Path(__file__).with_name("workloads") / "tuning"
# How many of a workload's memories a hive has, and how many unrelated sentences beside them.
SIZES = {5: (5, 0), 20: (20, 0), 100: (None, 0), **{size: (None, size) for size in (2_000, 20_000, 100_000)}}
# A term is an everyday one if at least this many workloads have it.
EVERYDAY_FROM, EVERYDAY_LEVELS = 3, 10
PENALTY = 30.0
# A size's threshold is the lowest at which it is silent on `SILENT` of the prompts where nothing helps, and
# at which enough of what it injects helps. A part of a workload has too few answers for that second test.
SILENT, HELPFUL, HELPFUL_BY_WORDS_IN_A_CROWD = 0.81, 0.56, 0.46


class Case(NamedTuple):
    workload: str
    size: int
    prompt: str
    relevant: set[bytes]
    welcome: set[bytes]
    described: list[Evidence]


class Shelves:
    """One catalog for all the hives, each of which is a choice of its projects."""

    def __init__(self, model):
        self.catalog, self.vectors = Catalog(), Vectors(model) if model else None
        self.stored, self.numbers = {}, {}

    def add(self, project, kind, text):
        if self.catalog.tail.size == 20_000:
            self.catalog.start_tail()
        number = self.catalog.size
        memory, (words, extras) = number.to_bytes(16), words_and_extras(text)
        code, *rest = group = project_code(project), 0, 0
        row = (memory, number + 1, code, 0, 0, 0, 0, FOR_EVER, 0.45, 0.5, len(words), 0, *rest)
        self.catalog.add(IndexedDocument(number + 1, group, False, row, words, extras))
        self.stored[memory], self.numbers[memory] = Stored(kind, text), number
        if self.vectors:
            self.vectors.put(memory, project, quantised(self.vectors.model.embed(text)))
        return memory

    def sources(self, projects):
        only = Filter(projects=frozenset(projects), shown=frozenset({(BODY_KINDS.view_kinds[0], STATES[0])}))
        return Sources(self.catalog, self.vectors, Aliases([]), only, self.numbers.get, self.stored.get)


def text_of(memory):
    return f"{memory['text']} {memory.get('why') or ''}".strip()


def everyday_terms(workloads):
    """For each term, the share of the workloads that have it, in tenths."""
    counts = Counter()
    for work in workloads:
        texts = [*map(text_of, work["memories"]), *(prompt["text"] for prompt in work.get("prompts", ()))]
        texts += [item["text"] for group in ("restated", "contradicting", "distinct") for item in work[group]]
        counts.update({term for text in texts for term in terms(text) if term.isalpha()})
    return {
        term: max(round(EVERYDAY_LEVELS * count / len(workloads)), 1) / EVERYDAY_LEVELS
        for term, count in counts.items()
        if count >= EVERYDAY_FROM
    }


def cases_of(workloads, model):
    shelves, chance, cases = Shelves(model), random.Random(1), []
    steps = sorted({unrelated for _, unrelated in SIZES.values()})
    for at, text in enumerate(Corpus().texts(steps[-1])):
        shelves.add(f"unrelated {next(step for step in steps if at < step)}", "fact", text)
    for name, work in workloads.items():
        everyday = everyday_terms([other for other in workloads.values() if other is not work])
        for size, (count, unrelated) in SIZES.items() if "prompts" in work else ():
            # A small hive favours memories that some prompt needs, or few prompts would have an answer.
            needed = {memory for prompt in work["prompts"] for memory in prompt["relevant"]}
            memories = sorted(
                work["memories"], key=lambda each: chance.random() - 0.1 * (each["id"] in needed)
            )
            project = f"{name} {size}"
            ids = {each["id"]: shelves.add(project, each["kind"], text_of(each)) for each in memories[:count]}
            sources = shelves.sources(
                [project, *(f"unrelated {step}" for step in steps if step <= unrelated)]
            )
            for prompt in work["prompts"]:
                read = read_prompt(prompt["text"])
                relevant = {ids[each] for each in prompt["relevant"] if each in ids}
                welcome = relevant | {ids[each] for each in prompt.get("acceptable", ()) if each in ids}
                described = evidence_for(find_candidates(read, sources), everyday) if read else []
                cases.append(Case(name, size, prompt["text"], relevant, welcome, described))
    return cases


def fit(cases, is_by_model):
    pairs = [(case, each) for case in cases for each in case.described if each.is_by_model == is_by_model]
    # A memory that is acceptable, but not needed, counts as half a help.
    labels = [((each.memory in case.relevant) + (each.memory in case.welcome)) / 2 for case, each in pairs]
    return Weights({}, logistic_regression([each.features for _, each in pairs], labels, PENALTY))


def leaders(cases, is_by_model):
    """For each case's best few candidates: the chance by weights that never saw it, and the two labels."""
    names = {case.workload for case in cases}
    folds = {name: fit([case for case in cases if case.workload != name], is_by_model) for name in names}
    table = np.zeros((len(cases), MOST_ITEMS, 3))
    for at, case in enumerate(cases):
        rows = [
            (chance_of(each, folds[case.workload]), each.memory in case.relevant, each.memory in case.welcome)
            for each in case.described
            if each.is_by_model == is_by_model
        ]
        for place, row in enumerate(sorted(rows, reverse=True)[:MOST_ITEMS]):
            table[at, place] = row
    return table


def figures(table, has_answer, threshold):
    chances, is_relevant, is_welcome = table[..., 0], table[..., 1] > 0, table[..., 2] > 0
    given = chances >= np.maximum(threshold, SHARE_OF_BEST * chances[:, :1])
    return (
        (given & is_welcome).sum() / max(given.sum(), 1),
        (given & is_relevant).any(axis=1)[has_answer].mean(),
        1 - (given & ~is_welcome).any(axis=1)[~has_answer].mean(),
    )


def cross_validate(title, cases, is_by_model):
    table = leaders(cases, is_by_model)
    has_answer, sizes = (
        np.array([bool(case.relevant) for case in cases]),
        np.array([case.size for case in cases]),
    )

    print(f"\n{title}: per cent that help / answered / silent")
    thresholds = {}
    for size in SIZES:
        least_helpful = (
            0 if size < 100 else HELPFUL if is_by_model or size == 100 else HELPFUL_BY_WORDS_IN_A_CROWD
        )
        for step in range(8, 180):
            thresholds[size] = step / 200
            helpful, _, silent = found = figures(table[sizes == size], has_answer[sizes == size], step / 200)
            if silent >= SILENT and helpful >= least_helpful:
                break
        print(f"{size:>8,} memories: " + " / ".join(f"{100 * each:.1f}" for each in found), flush=True)
    return Weights(thresholds, fit(cases, is_by_model).features)


WRITTEN = "`python -m tests.bench.fit_gate` writes this file, so do not edit it."


def weights_source(fitted):
    lines = [
        f'"""The gate\'s weights. {WRITTEN}"""',
        "",
        "from hivenode.node.context.gate.choice import Weights",
    ]
    for name, weights in fitted.items():
        lines += ["", f"{name} = Weights(", f"    thresholds={weights.thresholds},", "    features={"]
        lines += [f'        "{feature}": {weight},' for feature, weight in weights.features.items() if weight]
        lines += ["    },", ")"]
    return "\n".join([*lines, ""])


def everyday_source(everyday):
    lines = [f'"""The terms that many teams use, each with the share of teams that do.\n\n{WRITTEN}\n"""', ""]
    lines += ["_TERMS_BY_SHARE = {"]
    for share in sorted(set(everyday.values()), reverse=True):
        words = " ".join(sorted(term for term, own in everyday.items() if own == share))
        lines += [f'    {share}: """', textwrap.indent(textwrap.fill(words, 100), " " * 8), '    """,']
    lines += [
        "}",
        "EVERYDAY = {term: share for share, terms in _TERMS_BY_SHARE.items() for term in terms.split()}",
    ]
    return "\n".join([*lines, ""])


def main():
    workloads = {path.stem: json.loads(path.read_text()) for path in sorted(WORKLOADS.glob("*.json"))}
    model = Model(DEFAULT)
    model.embed = model.embed_query = cache(model.embed)
    fitted = {
        "BY_WORDS": cross_validate("By words", cases_of(workloads, None), False),
        "BY_MODEL": cross_validate("With the model", cases_of(workloads, model), True),
    }
    folder = Path(gate.__file__).resolve().parent
    (folder / "weights.py").write_text(weights_source(fitted))
    (folder / "everyday.py").write_text(everyday_source(everyday_terms(list(workloads.values()))))


if __name__ == "__main__":
    main()
