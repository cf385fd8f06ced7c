"""Finds what a newcomer to a project needs first: how to build, test and deploy it, and what else counts.

The newest memories are mostly details of the latest piece of work, so age plays no part here. A memory
qualifies by what it says, and is ranked by its importance, its use and its corroboration.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from hivenode.crdt.memories.worth import importance
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.context.selection import Eligibility
from hivenode.node.schema.fields import STATES
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.ranking import everything
from hivenode.node.text.analyser import terms

# For each task, the words that name it.
_TASKS = (
    "build compile install setup bootstrap compilar compiler bauen сборка",
    "test pytest jest vitest nextest rspec unittest ctest suite ci testen pruebas тесты",
    "deploy deployment release ship publish rollout live desplegar déployer деплой",
)
_TOOLS = """
    make npm pnpm yarn npx bun cargo go gradle gradlew mvn uv pip poetry tox nox pytest just task bazel cmake
    ninja docker compose kubectl helm terraform fly dotnet mix rake bundle composer flutter fastlane swift
    xcodebuild sbt nix git gh west idf dbt wrangler vercel ansible
"""
# Tools whose names are also English words count only before a usual subcommand.
_WORD_LIKE = ("make", "go", "just", "task", "mix", "fly", "bundle", "compose", "swift", "west")
_COMMAND = re.compile(
    r"`[^`\n]+`|(?<!\S)\./\S|\S\.sh\b|\bscripts?/\S"
    rf"|\b(?:{'|'.join(tool for tool in _TOOLS.split() if tool not in _WORD_LIKE)}) [a-z-]"
    rf"|\b(?:{'|'.join(_WORD_LIKE)}) (?:-|(?:test|build|deploy|release|install|check|run|all|dev|up|ci)\b)"
)
_TASK = (
    r"(?:build|built|compil|install|test|deploy|releas|ship|publish|roll(?:ed|s)? ?out|set ?up|bootstrap)\w*"
)
# "Run the tests with…", "To deploy, …" and "Releases go out by…" say how a task is done.
_HOW = re.compile(
    rf"(?:^|[.;:] )(?:always )?(?:to |how to |for )?(?:run (?:\S+ ){{0,3}})?{_TASK}"
    r"(?! (?:if|that|whether)\b)(?:[,:]|(?: (?!(?:is|are|comes?)\b)\S+){0,5}?"
    r"(?:,|:| with| by| via| using| through| run| use)(?!\w))"
    r"|\b(?:ci runs|(?:goes|go) live (?:when|on|after))\b"
    rf"|\b(?:is|are|we|gets?|you) (?:\w+ )?{_TASK} (?:\S+ ){{0,3}}?(?:with|by|via|using|through|from)\b"
    rf"|\b{_TASK} (?:are |is )?(?:run|runs|go(?:es)? (?:out|through)|happens?|cut|command)\b"
    rf"|\bto (?:run (?:\S+ ){{0,2}})?{_TASK}",
    re.IGNORECASE,
)
# A report of one incident is no recipe, even if it has a command.
_INCIDENT = re.compile(
    r"\b(?:flak\w+|fail(?:ed|ing)|broke|fixed|was|were|took|yesterday|today|renamed)\b", re.IGNORECASE
)
_TASK_TERMS = [frozenset(terms(words)) for words in _TASKS]
_RECIPE_TERMS = (frozenset(terms(_TOOLS)), frozenset(terms("run command script via push tag")))
_READ_PER_TASK, _PER_TASK, _VALUED = 100, 3, 6
_READ_CHARS = 600
# A memory is a recipe if it scores this much by its wording alone.
_RECIPE_FROM = 1.0
# Each briefing looks at much the same memories, so their scores are kept, by change number and task.
_WORDINGS: WeakKeyDictionary[Catalog, dict[tuple[int, frozenset[str]], float]] = WeakKeyDictionary()
_KEPT_WORDINGS = 3_000


def essentials(
    reader: ScopedReader, catalog: Catalog, eligibility: Eligibility, uses: Mapping[bytes, int]
) -> tuple[list[bytes], list[bytes]]:
    """The recipes, with the best for each task first, and then the other memories that count most."""
    only = eligibility.index_filter("fact", "decision", "dead_end")
    numbers = only.narrow(catalog, everything(catalog, only.population(catalog))).numbers
    rows, used = catalog.rows, np.zeros(catalog.size)
    for memory, count in uses.items():
        if (number := catalog.number_of(reader.last_change_of(memory))) is not None:
            used[number] = _use_worth(count)
    is_corroborated = rows["state"][numbers] == STATES.index("corroborated")
    worths = 2 * rows["importance"][numbers] + used[numbers] + 0.3 * is_corroborated

    def best(among: NDArray[np.bool_], by: NDArray[np.float64], most: int) -> NDArray[np.intp]:
        return numbers[among][np.argsort(-by[among], kind="stable")[:most]]

    def read(chosen: Sequence[int] | NDArray[np.intp]) -> list[MemoryView]:
        views = reader.each(rows["memory"][chosen].tolist())
        return [view for view in views if eligibility.can_bring_unasked(reader, view)]

    # The index cannot tell a recipe, but it can tell which memories are worth reading for one.
    promise = worths + sum(0.5 * catalog.have_any(numbers, each) for each in _RECIPE_TERMS)
    by_task, wordings = [], _WORDINGS.setdefault(catalog, {})
    if len(wordings) > _KEPT_WORDINGS:
        wordings.clear()
    for task in _TASK_TERMS:
        recipes = []
        for number in best(catalog.have_any(numbers, task), promise, _READ_PER_TASK).tolist():
            key = int(rows["change"][number]), task
            if wordings.get(key, _RECIPE_FROM) < _RECIPE_FROM:
                continue
            for view in read([number]):
                if key not in wordings:
                    wordings[key] = _as_a_recipe(view, task)
                if wordings[key] >= _RECIPE_FROM:
                    recipes.append((wordings[key] + _worth(view, uses), view.id))
        by_task.append([memory for _, memory in sorted(recipes, reverse=True)[:_PER_TASK]])
    in_turn = dict.fromkeys(memory for rank in zip_longest(*by_task) for memory in rank if memory)
    most_valued = read(best(worths > 0, worths, _VALUED + len(in_turn)))
    valued = [view.id for view in most_valued if view.id not in in_turn]
    return list(in_turn), valued[:_VALUED]


def _as_a_recipe(view: MemoryView, task: frozenset[str]) -> float:
    """A memory's score by its wording. The slower tests are left out once it cannot reach `_RECIPE_FROM`."""
    text = view.text[:_READ_CHARS]
    has_a_command = bool(_COMMAND.search(text))
    is_tagged = not task.isdisjoint(terms(" ".join((*view.tags, view.key or ""))))
    names_the_task_early = not task.isdisjoint(terms(text)[:4])
    if not (has_a_command or is_tagged or names_the_task_early):
        return 0
    says_how = any(not task.isdisjoint(terms(match[0])) for match in _HOW.finditer(text))
    if not (has_a_command or says_how):
        return 0
    return (
        0.7 * has_a_command
        + 0.7 * says_how
        + 0.3 * names_the_task_early
        + 0.3 * is_tagged
        - 0.7 * bool(_INCIDENT.search(text))
        - 0.7 * (view.kind == "dead_end" or view.volatile)
    )


def _worth(view: MemoryView, uses: Mapping[bytes, int]) -> float:
    return 2 * importance(view) + _use_worth(uses.get(view.id, 0)) + 0.3 * (view.state == "corroborated")


def _use_worth(sessions: int) -> float:
    return float(0.8 * (1 - 0.5**sessions))
