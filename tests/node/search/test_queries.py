"""Phrases, exclusions, guesses, and what is not relevant."""

import pytest

TEXTS = [
    "the connection pool holds twenty sockets",
    "a pool connection leaks in the redis client",
    "never run rm -rf on the shared volume",
    "the deployment waits for migrations",
    "Postgres holds the invoices",
    "configuration lives beside the binary",
    "部署前先重启缓存服务",
    "Use tabs",
]


@pytest.fixture(scope="module")
def node(shared):
    shared.remember_all(TEXTS)
    # The judge would suspect a conflict between the two about a pool, and each would then bring the other.
    one, other = (each["id"] for each in shared.post("search", query="pool")["results"])
    shared.post("relate", new=one, old=other, relation="distinct")
    return shared


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        ('"connection pool"', [0]),
        ("\u201cPool connection\u201d", [1]),
        ('"in the redis"', [1]),
        ('"重启缓存"', [6]),
        ('"缓存重启"', []),
        ("pool -redis", [0]),
        ("pool -socket", [1]),
        ('pool -"pool connection"', [0]),
        ("volume -rf", [2]),
        ("-redis", [1]),
        ("deploymnt", [3]),
        ("migartions", [3]),
        ("which database?", [4]),
        ("config", [5]),
        ("which editor do we use?", []),
        ("how do tides, moons, harbours, anchors and sailors affect the volume of whales?", []),
    ],
)
def test_query(node, query, numbers):
    assert node.found(query) == [TEXTS[number] for number in numbers]


def test_exact_word_comes_before_a_guess_and_the_score_is_explained(node):
    node.remember("the database is backed up nightly", project="explained")
    exact, guessed = node.post("search", query="database", project="explained", explain=True)["results"]
    assert [(term["term"], term["meant"]) for term in guessed["score"]["terms"]] == [("postgr", "databas")]
    score = exact["score"]
    assert score["total"] == pytest.approx(score["relevance"] * score["confidence_factor"], abs=1e-5)
    assert score["relevance"] == pytest.approx(sum(term["score"] for term in score["terms"]), abs=1e-5)
    assert "confidence factor 1.09" in node.run("search", "invoices", "--explain").stdout


def test_entity_is_found_by_its_alias_and_reads_change_nothing(node):
    node.remember("it restarts on Sundays", entities=["ledger-svc"], project="aliased")
    node.post("entity_alias", alias="bookkeeper", name="ledger-svc")
    before = node.digests()
    answers = [node.found("bookkeeper", project="aliased") for _ in range(3)]
    assert (answers, node.digests()) == ([["it restarts on Sundays"]] * 3, before)


def test_an_acronym_and_its_plural_find_each_other(shared):
    texts = ["All PRs are squashed", "The GPUs are in rack four", "Each VM is rebuilt"]
    shared.remember_all(texts, project="acronyms")
    for query, wanted in (("PR", [0]), ("prs", [0]), ("gpu", [1]), ("VMs", [2]), ("TTL", [])):
        assert shared.found(query, project="acronyms") == [texts[at] for at in wanted], query
