"""Finds the passages for a query, and presents them."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hivenode.node import limits
from hivenode.node.access.forgotten import FORGOTTEN
from hivenode.node.clock import now_ms
from hivenode.node.memories.questions import Question, read_question
from hivenode.node.passages.catalog import PassageCatalog
from hivenode.node.passages.index import SourceIndex
from hivenode.node.passages.ranking import Ranking, passage_filter, rank
from hivenode.node.schema.fields import bounded, omitted_after, page_of
from hivenode.node.schema.memories import Memory, Search
from hivenode.node.search.plan import Plan
from hivenode.node.search.ranking import Filter, everything
from hivenode.node.sources.presenting import PassagePresenter
from hivenode.node.sources.scoped import ScopedSources
from hivenode.node.text.analysis import every_term

# A message comes with its neighbours, while the results have less than this much text each on average.
_CHARS_PER_RESULT = 400
# The sides on which they are added, in this order. The reply to a message says more than what led up to it.
_STEPS = (1, -1, 1, -1)
_STRETCH_CHARS = 900
# No more candidates than this are read to find those that have a phrase.
_MOST_READ = 600
# Pages reach this many of the best passages.
_PAGED = 200
# "What did we try for X?" asks about X, and about earlier work.
_RECALLS = re.compile(
    r"""\b(?:(?:what|why|how|when|where|which\ \w+)\ (?:did|had|have)(?:n't)?\ (?:we|i|you)
        |(?:did|have|had)(?:n't)?\ (?:we|i)\b
        |(?:we|i)(?:'ve|\ have|\ had)?(?=\ (?:already\ )?(?:tried|discussed|talked\ about)\b))
        (?:\ (?:ever|already))?
        (?:\ (?:try|tried|do|done|say|said|(?:discuss|talk|mention|fix)(?:ed)?|(?:re)?solved?
            |work(?:ed)?\ on|end(?:ed)?\ up))?\b
    |\b(?:remind\ me(?!\ to\b)|(?:do\ you\ )?(?:remember|recall)\ (?:when|what|how|why)
        |(?<!\ba\ )last\ time|the\ other\ day|(?:is|are|came|come)\ back
        |(?:last|previous|earlier|past|old|other)\ (?:session|conversation|chat)s?
        |what\ (?:was|were)\ the\ (?:fix|(?:root\ )?cause|solution|workaround|outcome|conclusion|problem)
        |what\ (?:fixed|caused|solved|happened)|(?:fixed|solved|resolved)(?=\ ?\?)
        |(?:we|i)(?:'ve|\ have)?\ (?:hit|had|saw|seen|ran\ into|run\ into)(?=[^.?]{1,80}\ before\b))\b""",
    re.IGNORECASE | re.VERBOSE,
)


class Asked(NamedTuple):
    # Its `words` lack those that only say that it is about the past.
    question: Question
    recalls_earlier_work: bool


class FoundPassages(NamedTuple):
    results: list[Memory]
    omitted: int
    plan: Plan | None
    # With an offset, how many match, unless the pages do not reach them all.
    total: int | None = None

    def coverage_of(self, passage: Memory) -> float:
        source = passage.source
        cited = f"{source.path or ''} {source.heading or ''} " if source else ""
        return coverage(self.plan, cited + passage.text) if self.plan else 1.0


@dataclass
class _Stretch:
    """A passage that was found, and the passages that are shown with it."""

    number: int
    first: int
    lines: list[str]

    @property
    def numbers(self) -> range:
        return range(self.first, self.first + len(self.lines))

    def add(self, number: int, line: str) -> None:
        """Add the passage that is just before these, or just after."""
        self.lines.insert(0 if number < self.first else len(self.lines), line)
        self.first = min(self.first, number)


def read_query(query: str, catalog: PassageCatalog) -> Asked:
    rows = catalog.catalog.rows
    question = read_question(
        Search(query=query), now_ms(), lambda _, before_ms: bool((rows["stated_ms"] < before_ms).any())
    )
    question.words, recalls = _RECALLS.subn(" ", question.words.replace("\u2019", "'"))
    return Asked(question, bool(recalls))


def coverage(plan: Plan, text: str) -> float:
    """The share of a query's terms that a text has, by which memories and passages are compared."""
    own = every_term(text[: limits.QUERY_CHARS])
    has = {
        clause.meant or clause.term
        for clause in plan.clauses
        if clause.weight >= 0.7 and not own.isdisjoint((clause.term, *clause.forms))
    }
    return len((has | own).intersection(plan.asked)) / max(len(plan.asked), 1)


def find_passages(sources: ScopedSources, request: Search, asked: Asked) -> FoundPassages:
    groups, among = sources.folder_groups(request), None
    if request.collection or request.path:
        among = sources.catalog.where(lambda index, name: _is_at(index, name, request))
    else:
        groups |= sources.conversation_groups(request)
    only = passage_filter(groups, among)
    if request.offset is None:
        return passages_among(sources, only, asked, bounded(request.limit))
    # Passages merge with their neighbours, so every page is cut from the same list.
    found = passages_among(sources, only, asked, _PAGED)
    page, total = list(page_of(found.results, request.offset, request.limit)), len(found.results)
    omitted = omitted_after(total, request.offset, len(page))
    return FoundPassages(page, omitted, found.plan, None if found.omitted else total)


def passages_among(
    sources: ScopedSources,
    only: Filter,
    asked: Asked,
    limit: int,
    *,
    operators: bool = True,
    chars_per_result: int = _CHARS_PER_RESULT,
) -> FoundPassages:
    presenter, question = PassagePresenter(sources), asked.question
    catalog, plan = presenter.catalog, None
    if not question.words.strip(" ?.") or question.has_only_a_frame():
        numbers = _latest_documents(catalog, only, question)
    else:
        ranking: Ranking = rank(
            catalog,
            sources.vectors,
            only,
            question.words,
            aliases=sources.entity_aliases(),
            period=question.period,
            most=_MOST_READ if '"' in question.words else 2 * limit,
            operators=operators,
        )
        numbers, plan = ranking.numbers, ranking.plan
    stretches, read = _stretches(presenter, numbers, plan, limit)
    _add_neighbours(presenter, stretches, plan, chars_per_result * limit)
    stretches = _joined(catalog, stretches)
    results = [presenter.memory(each.number, "\n".join(each.lines)) for each in stretches]
    return FoundPassages(results, len(numbers) - read, plan)


def _stretches(
    presenter: PassagePresenter, numbers: list[int], plan: Plan | None, limit: int
) -> tuple[list[_Stretch], int]:
    """The best passages, and how many were read. Messages that follow each other are one result."""
    catalog, stretches, read, room = presenter.catalog, list[_Stretch](), 0, limits.RESULT_CHARS
    # The stretches that a message would join, by its number.
    beside: dict[int, _Stretch] = {}
    dropped: set[int] = set()
    for number in numbers[: max(_MOST_READ, limit)]:
        if len(stretches) == limit or room < 0:
            break
        (line,) = presenter.lines(own := range(number, number + 1))
        read += 1
        # A message may be here only because of the one before it, and then it goes if that one does.
        is_orphan = plan and number - 1 in dropped and not coverage(plan, line)
        if is_orphan or (plan and not _still_fits(plan, line, catalog.parts(own)[0].text)):
            dropped.add(number)
            continue
        stretch, room = beside.get(number), room - len(line)
        if stretch and sum(map(len, stretch.lines)) + len(line) <= _STRETCH_CHARS:
            stretch.add(number, line)
        else:
            stretches.append(stretch := _Stretch(number, number, [line]))
        if catalog.is_spoken[number]:
            whole = catalog.locate(number).passages
            beside |= {each: stretch for each in (number - 1, number + 1) if each in whole}
    return stretches, read


def _still_fits(plan: Plan, shown: str, stored: str) -> bool:
    """Whether a passage has the query's phrases, and was not found only by words that are now masked."""
    if (plan.phrases or plan.excluded) and not plan.allows(shown):
        return False
    return shown.count(FORGOTTEN) == stored.count(FORGOTTEN) or 0 < coverage(plan, shown) >= coverage(
        plan, stored
    )


def _add_neighbours(
    presenter: PassagePresenter, stretches: list[_Stretch], plan: Plan | None, budget: int
) -> None:
    """Give each message the ones beside it, best result first, for as long as there is room."""
    catalog, shown = presenter.catalog, {number for each in stretches for number in each.numbers}
    room = budget - sum(len(line) + 1 for each in stretches for line in each.lines)
    without_phrases = plan._replace(phrases=[]) if plan and plan.excluded else None
    for step in _STEPS:
        for each in (stretch for stretch in stretches if catalog.is_spoken[stretch.number]):
            number = each.numbers.stop if step > 0 else each.first - 1
            if number not in shown and number in catalog.locate(each.number).passages:
                (line,) = presenter.lines(range(number, number + 1))
                if len(line) < room and (not without_phrases or without_phrases.allows(line)):
                    each.add(number, line)
                    shown.add(number)
                    room -= len(line) + 1


def _joined(catalog: PassageCatalog, stretches: list[_Stretch]) -> list[_Stretch]:
    """Short stretches that have grown to touch become one, in the place of the better."""
    kept: list[_Stretch] = []
    for each in stretches:
        whole = catalog.locate(each.number).passages if catalog.is_spoken[each.number] else range(0)
        for better in (other for other in kept if other.number in whole):
            touches = each.first == better.numbers.stop or better.first == each.numbers.stop
            if touches and sum(map(len, each.lines + better.lines)) <= _STRETCH_CHARS:
                better.lines = (
                    better.lines + each.lines if better.first < each.first else each.lines + better.lines
                )
                better.first = min(better.first, each.first)
                break
        else:
            kept.append(each)
    return kept


def _latest_documents(catalog: PassageCatalog, only: Filter, question: Question) -> list[int]:
    """For a query with no subject, the first passage of each document of its period, newest first."""
    numbers: NDArray[np.intp] = only.narrow(
        catalog.catalog, everything(catalog.catalog, only.population(catalog.catalog))
    ).numbers
    times_ms = catalog.catalog.rows["stated_ms"]
    if period := question.period:
        numbers = numbers[(times_ms[numbers] >= period.start_ms) & (times_ms[numbers] < period.end_ms)]
    firsts = numbers[np.unique(catalog.document_of[numbers], return_index=True)[1]]
    return list(firsts[np.argsort(-times_ms[firsts], kind="stable")].tolist())


def _is_at(index: SourceIndex, name: str, request: Search) -> bool:
    name = name.casefold()
    if request.collection and not name.startswith(request.collection.strip("/ ").casefold() + "/"):
        return False
    if not request.path:
        return True
    wanted = request.path.casefold().removeprefix("./").rstrip("/")
    name = str(index.originals).casefold() + "/" + name if Path(wanted).is_absolute() else name
    return f"{name}/".startswith(f"{wanted}/") or (
        "*" in wanted and fnmatchcase(name, wanted.replace("[", "[[]"))
    )
