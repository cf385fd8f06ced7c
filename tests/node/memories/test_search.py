from datetime import UTC, datetime, timedelta

import pytest

from hivenode.node import limits
from tests.harness import eventually


@pytest.fixture
def project(request):
    return request.node.name


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("部署前先重启redis缓存服务", "缓存"),
        ("部署前先重启redis缓存服务", "redis"),
        ("猫がキーボードに乗る", "猫"),
        ("the core is in C++", "C++"),
        ("plots are made in R", "R"),
        ("retry after 500ms", "500"),
        ("the office is in İstanbul", "istanbul"),
        ("call get_user_by_id first", "user"),
        ("call get_user_by_id first", "get_user_by_id"),
        ("parseHttpHeader drops case", "header"),
        ("start at src/app/main.py", "main"),
        ("meet at the café", "cafe"),
        ("meet at the cafe", "CAFE\u0301"),
        ("Москва отвечает медленно", "москва"),
        ("the deployments were failing", "deployment fails"),
        ("the team’s runner is slow", "team"),
        ("to be or not to be", "to be"),
        (r"the script is C:\app\main.py", r"C:\app\main.py"),
        ("the cache task runs hourly", 'cache "task'),
        ("installs use pnpm", "NOT pnpm"),
    ],
)
def test_finds(shared, project, text, query):
    shared.remember("an unrelated remark about lunch", project=project)
    shared.remember(text, project=project)
    assert shared.found(query, project=project) == [text]


@pytest.mark.parametrize(
    "query", ["*", "project:app", "kubernetes ingress", "what is it?", "C#", "(((", "\0"]
)
def test_finds_nothing(shared, query):
    shared.remember("the core is in C++, and it is fast", project="app")
    assert shared.found(query, project="app") == []


def test_question_finds_its_answer_first(shared, project):
    shared.remember_all(["we did why we chose nothing", "installs are slow on Fridays"], project=project)
    shared.remember("we chose pnpm for installs", project=project)
    assert (
        shared.found("why did we choose pnpm for installs?", project=project)[0]
        == "we chose pnpm for installs"
    )


def test_replacement_is_live_at_once_and_the_old_value_is_history(shared, project):
    old = shared.remember("staging db port is 5433", project=project)
    new = shared.remember("staging db port is 6543", project=project, replaces=old["id"])
    assert (new["state"], new["in_context"]) == ("asserted", True)
    assert shared.found("staging port", project=project) == [new["text"]]
    assert shared.found("staging port", project=project, state="superseded") == [old["text"]]
    assert shared.found("staging port", project=project, state="all") == [new["text"], old["text"]]


def test_short_is_not_vague(shared, project):
    assert shared.remember("Use tabs", project=project)["state"] == "asserted"


def test_similar_memories_are_listed_and_never_block(shared, project):
    first = shared.remember("the nightly backup runs at two", project=project)
    shared.remember("the nightly build is red", project=project)
    second = shared.remember("the nightly backup runs at three", project=project)
    assert (second["state"], [m["id"] for m in second["similar"]]) == ("asserted", [first["id"]])


def test_filters(shared, project):
    shared.remember("widget one", project=project, tags=["CI", "red"])
    shared.remember("widget two", project=project, tags=["ci"], kind="preference", role="cron")
    shared.remember("widget three", project=project, channel="introspect")

    def found(**filters):
        return sorted(shared.found("widget", project=project, **filters))

    assert found(tag="ci") == ["widget one", "widget two"]
    assert found(tags=["ci", "red"]) == found(min_confidence=0.45) == ["widget one"]
    assert found(kind="preference") == ["widget two"]
    assert found(state="ungrounded") == ["widget three"]
    assert found(tag="unused") == found(kind="dead_end") == []


def test_confidence_settles_equal_relevance(shared, project):
    shared.remember("gizmo alpha", project=project)
    shared.remember("gizmo omega", project=project, channel="introspect")
    assert shared.found("gizmo", project=project) == ["gizmo alpha", "gizmo omega"]


def test_as_of_reads_the_past(shared, project):
    old = shared.remember("the quota is ten", project=project)
    eventually(lambda: datetime.now(UTC) > datetime.fromisoformat(old["created"]) + timedelta(milliseconds=2))
    shared.remember("the quota is twenty", project=project, replaces=old["id"])
    [then] = shared.post("search", query="quota", project=project, as_of=old["created"])["results"]
    assert (then["text"], then["state"], then["confidence"]) == ("the quota is ten", "asserted", 0.45)
    assert shared.found("quota", project=project, as_of="2001-01-01") == []
    later = (datetime.now(UTC) + timedelta(days=180)).isoformat()
    [decayed] = shared.post("search", query="quota", project=project, as_of=later)["results"]
    assert decayed["confidence"] == pytest.approx(0.225, abs=1e-4)


def test_reads_see_their_project_and_global_memories(desk):
    for project in ("a", "b", None):
        desk.remember(f"rule of {project}", project=project)
    assert sorted(desk.found("rule", project="a")) == ["rule of None", "rule of a"]
    assert len(desk.found("rule")) == len(desk.found("rule", project="a", all_projects=True)) == 3
    assert desk.found("rule", **{"global": True}) == ["rule of None"]


def test_best_match_is_first_though_stored_last_of_five_thousand(desk):
    desk.remember_all(f"deploy note number {n} about some other thing" for n in range(4_999))
    desk.remember("deploy rollback")
    assert desk.found("deploy")[0] == desk.found("deploy rollback")[0] == "deploy rollback"
    desk.remember(
        "deploy note, the only one here, of very many words that make it a poor match", project="rare"
    )
    desk.remember("deploy elsewhere", project="other", tags=["t"])
    assert desk.found("deploy", tag="t") == ["deploy elsewhere"]


def test_output_is_bounded_and_says_what_was_left_out(desk):
    desk.remember_all(f"bulk {n} " + "filler " * 146 for n in range(2_000))
    for limit in (-1, 1_000_000):
        reply = desk.post("search", query="bulk", limit=limit)
        assert 0 < sum(len(memory["text"]) for memory in reply["results"]) <= limits.RESULT_CHARS
        assert len(reply["results"]) + reply["omitted"] == 2_000
    assert "more left out" in desk.run("search", "bulk", "--limit", "-1").stdout


def test_phrases_and_exclusions_at_their_edges(desk):
    actions, should, cpp, c = texts = [
        "builds run on github actions",
        "builds should not touch the network",
        "builds of the C++ parser are slow",
        "builds of the C parser are quick",
    ]
    for text in texts:
        desk.remember(text)

    def found(query):
        return {memory["text"] for memory in desk.post("search", query=query)["results"]}

    assert found('"GitHub Actions"') == {actions}
    assert found('"should not"') == {should}
    assert found("builds -C++") == found('builds -"C++"') == set(texts) - {cpp}
    assert found('"C parser"') == {c}
    assert desk.post("search", query="builds -parser", limit=1)["omitted"] == 1
