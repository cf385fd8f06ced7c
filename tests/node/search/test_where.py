"""`search --where`, and our own scorer beside Whoosh's."""

import itertools
import math
import random
import statistics

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from whoosh import query, scoring
from whoosh.index import open_dir

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.names.aliases import Aliases
from hivenode.node import limits
from hivenode.node.clock import now_ms
from hivenode.node.graph.neighbourhood import LIVE
from hivenode.node.memories.finding import find_memories
from hivenode.node.schema.memories import Search
from hivenode.node.search import bm25
from hivenode.node.search.plan import make_plan
from hivenode.node.search.ranking import Filter
from hivenode.node.search.segments import ROW
from hivenode.node.search.where.parsing import parse_where
from hivenode.node.search.where.segment_search import FIELD
from tests.harness import Refusal, days_ago, git
from tests.node.conftest import by_words_only
from tests.node.search.test_index import running, written

TEXTS = [
    "the ledger moved to Postgres",
    "connection pools are capped at twenty",
    "try a pool of connections per tenant",
    "migrate with alembic upgrade head",
    "src/tax.py rounds half to even",
]
WORDS, TAGS = ["lint", "queue", "backup", "token", "socket"], ["red", "green", "blue", "grey"]


@pytest.fixture(scope="module")
def node(shared):
    folder = shared.path.parent / "repository"
    (folder / "src").mkdir(parents=True)
    (folder / "src/tax.py").write_text("RATE = 20\n")
    git(folder, "init")
    git(folder, "config", "hivenode.project", "shop")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "tax")
    days_ago(shared, 400)
    shared.post("decide", text=TEXTS[0], why="locks", tags=["DB", "on call"], entities=["ledger-svc"])
    shared.stop()
    shared.start().remember(TEXTS[1], tags=["db"], agent="claude-code")
    shared.remember(TEXTS[2], kind="dead_end", tags=["db", "import:notes"], agent="codex")
    shared.remember(TEXTS[3], kind="instruction", tags=["dbt"])
    shared.remember(TEXTS[4], worktree=str(folder), project="shop")
    shared.post("entity_alias", alias="bookkeeper", name="ledger-svc")
    return shared


@pytest.mark.parametrize(
    ("where", "numbers"),
    [
        ("tag:db", [0, 1, 2]),
        ("Tag:#DB and not kind:dead-end", [0, 1]),
        ("tag:db* AND NOT (agent:codex OR agent:claude*)", [0, 3]),
        ('tag:"on call" OR tag:import:notes', [0, 2]),
        ("tag:(dbt OR 'on call')", [0, 3]),
        ("tag:db ANDNOT kind:decision", [1, 2]),
        ("NOT tag:db", [3, 4]),
        ("NOT NOT tag:dbt", [3]),
        ("kind:fact", [1, 4]),
        ("kind:instruction OR kind:dec*", [0, 3]),
        ("entity:Bookkeeper", [0]),
        ("path:src/tax.py", [4]),
        ("path:./src/", [4]),
        ("path:sr", []),
        ("pool connection", [1, 2]),
        ("\u201cconnection pools\u201d", [1]),
        ("migrat* OR postg*", [0, 3]),
        ("created:[2001 TO a year ago]", [0]),
        ("created:>=yesterday tag:db", [1, 2]),
        ("created:{2001-01-01 TO *] AND NOT created:today", [0]),
    ],
)
def test_filter(node, where, numbers):
    assert sorted(node.found(where=where, all_projects=True)) == sorted(TEXTS[number] for number in numbers)


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("", "it is empty"),
        ("colour:red", "no field 'colour'"),
        ("tag:db AND", "missing after AND"),
        ("OR tag:db", "missing before OR"),
        ("tag:", "missing after tag:"),
        ("(tag:db", "( has no partner"),
        ('tag:"db', '" has no partner'),
        ("tag:db -kind:idea", "is not understood"),
        ("tag:*db", "wildcard"),
        ("postgres~2", "not understood"),
        ("tag:db ANDMAYBE pool", "not understood"),
        ("created:>", "date is missing"),
        ("path:/src", "absolute"),
        ("kind:rumour", "not a kind"),
        ("tag:[a TO b]", "no ranges"),
        ("created:03/04/2026", "either way round"),
        ("created:2026-02-30", "day is out of range"),
        ("created:[2026 TO 2020]", "is empty"),
        ("(" * 400 + "tag:db" + ")" * 400, "simplify"),
        (" OR ".join(f"t{n}" for n in range(200)), "simplify"),
        ("x" * 100_000, "characters"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_is_refused_with_its_cause(node, where, cause):
    with pytest.raises(Refusal) as refused:
        node.found(where=where)
    assert refused.value.status in (400, 413) and cause in refused.value.message


@given(
    st.lists(
        st.sampled_from([*"()[]{}\"'*:<>=-", " ", "AND", "OR", "NOT", "TO", "tag:", "created:", "db", "2026"])
    )
)
@settings(max_examples=1_000, deadline=None)
def test_any_expression_is_read_or_refused(parts):
    for separator in ("", " "):
        try:
            assert parse_where(separator.join(parts), Aliases([]), now_ms()).query is not None
        except HivenodeError as error:
            assert error.code in ("invalid", "too_large")


def test_it_narrows_a_query_which_is_itself_never_parsed(node):
    assert node.found("connection pool", where="NOT kind:dead_end") == [TEXTS[1]]
    assert node.found("ledger AND NOT (postgres") == [TEXTS[0]]


def test_it_stays_within_the_callers_scope(node):
    scoped = {
        "env": {"HIVENODE_TOKEN": node.cli("token", "create", "--agent", "bot", "--project", "blog")["token"]}
    }
    found = node.cli("search", "--where", "path:src OR NOT tag:db*", "--all-projects", **scoped)
    assert (found["results"], found["omitted"]) == ([], 0)


def test_a_result_shows_its_matching_passage_and_a_terminal_highlights_it(node):
    filler = "Nothing much happened that week. " * 40
    node.remember(f"{filler}Then the Kafka cluster was rebalanced. {filler}", project="long")
    (result,) = node.post("search", query="rebalancing kafka", project="long", passages=True)["results"]
    passage = result["passage"]
    assert [passage["text"][start:end] for start, end in passage["marks"]] == ["Kafka", "rebalanced"]
    piped = node.run("search", "kafka", "--project", "long").stdout
    assert "Kafka cluster" in piped and "\x1b" not in piped and len(piped) < 600
    with node.at_terminal("search", "kafka", "--project", "long", env={"TERM": "xterm"}) as terminal:
        assert terminal.finish() == 0 and "mKafka\x1b[0m cluster" in terminal.screen


def expression(chance, depth):
    """A random expression, and a function that says whether a set of words and tags matches it."""
    if not depth or chance.random() < 0.2:
        atom = chance.choice([*WORDS, *(f"tag:{tag}" for tag in TAGS), "absent"])
        return atom, lambda own: atom in own
    (one, first), (other, second) = expression(chance, depth - 1), expression(chance, depth - 1)
    return chance.choice(
        [
            (f"({one} AND {other})", lambda own: first(own) and second(own)),
            (f"({one} OR {other})", lambda own: first(own) or second(own)),
            (f"(NOT {one})", lambda own: not first(own)),
            (f"({one} AND NOT {other} OR {other})", lambda own: first(own) or second(own)),
            (f"({one} NOT {other})", lambda own: first(own) and not second(own)),
        ]
    )


async def test_whoosh_agrees_with_plain_logic_on_disk_and_in_the_tail(workshop):
    chance, memories = random.Random(1), {}
    async with workshop.store() as store, running(workshop, store) as index:
        for number in range(170):
            words, tags = (chance.sample(each, chance.randint(0, 3)) for each in (WORDS, TAGS))
            text = " ".join([*words, f"n{number}"])
            memories[text] = {*words, *(f"tag:{tag}" for tag in tags)}
            await store.write(workshop.claim(text, tags=tuple(sorted(tags))))
            if number % 60 == 0:
                await written(index)
            # A memory that changes leaves a deleted document in its first segment.
            if number > 60 and number % 3 == 0:
                await store.write(workshop.claim(chance.choice(list(memories)), agent="other"))
        assert len(index.catalog.segments) > 1 and index.catalog.tail.size
        engine = by_words_only(index)
        for _ in range(200):
            where, matches = expression(chance, 3)
            found = await find_memories(
                Search(where=where, limit=limits.RESULTS), workshop.scoped(store), engine
            )
            wanted = {text for text, own in memories.items() if matches(own)}
            wrong = {text: memories[text] for text in wanted ^ {each.text for each in found.results}}
            assert not wrong, where


class WhooshsBm25(scoring.WeightingModel):
    """Whoosh's BM25 over Whoosh's postings. The index keeps each document's length in its `row` column."""

    def scorer(self, searcher, field, text, qf=1):
        rows = searcher.reader().column_reader("row", translate=False)
        lengths = np.frombuffer(b"".join(rows), ROW)["length"].tolist()
        holders = searcher.doc_frequency(field, text)
        rarity = math.log(1 + (len(lengths) - holders + 0.5) / (holders + 0.5))

        class Scorer(scoring.BaseScorer):
            def score(self, matcher):
                length, mean = lengths[matcher.id()], statistics.mean(lengths)
                return scoring.bm25(rarity, matcher.weight(), length, mean, bm25._B, bm25._K1)

        return Scorer()


async def test_our_scorer_agrees_with_whooshs_on_the_same_index(workshop):
    chance = random.Random(2)
    texts = [
        " ".join([*chance.choices(WORDS, [9, 5, 3, 2, 1], k=chance.randint(1, 7)), f"n{n}"])
        for n in range(200)
    ]
    async with workshop.store() as store:
        await workshop.remember_all(store, texts)
        async with running(workshop, store, tail_documents=len(texts)) as index:
            await written(index)
    catalog, population = index.catalog, Filter(projects=None, shown=LIVE).population(index.catalog)
    with open_dir(str(workshop.folder / "index")).searcher(weighting=WhooshsBm25()) as searcher:
        assert searcher.doc_count() == len(texts)
        for words in (each for size in (1, 2, 3) for each in itertools.combinations([*WORDS, "n7"], size)):
            plan = make_plan(" ".join(words), catalog, population, Aliases([]), operators=False)
            ours = bm25.Bm25(catalog, plan, population).shares()
            hits = searcher.search(query.Or([query.Term(FIELD, word) for word in words]), limit=None)
            theirs = dict(sorted(hits.items()))
            assert ours.numbers.tolist() == list(theirs)
            # Ours are shares of a full score, and round the mean length to two digits.
            ratios = ours.values / np.array(list(theirs.values()))
            assert ratios == pytest.approx(ratios.mean(), rel=0.005)
