"""Handoffs on real nodes."""

from tests.harness import days_ago, synced
from tests.node.hives.people import create_hive


def test_the_next_session_starts_with_the_handoff(desk, laptop):
    shop = {"project": "shop"}
    old = desk.remember("the queue is called jobs", **shop)
    decision = desk.post("decide", text="use Postgres for the queue", why="one database", **shop)
    task = desk.post("task_add", text="run the migration", **shop)
    assert old["id"] in [memory["id"] for memory in desk.post("handoff", **shop)["changed"]]
    new, gone = desk.remember("staging is migrated", **shop), desk.remember("a private remark", **shop)
    desk.remember("the blog moved", project="blog")
    left = desk.cli(
        "handoff", "stopped before production", "--to", "codex", "--project", "shop", "--session", "s1"
    )
    assert [memory["id"] for memory in left["changed"]] == [gone["id"], new["id"]]
    desk.cli("owner", "forget", gone["id"])
    synced(desk, laptop)

    context = laptop.post("context", query="unrelated", agent="codex", session="s2", **shop)
    assert context["ids"] == [each["id"] for each in (left, task, decision, new)]
    assert "stopped before production" in context["text"].splitlines()[2]
    for device, fields in (
        (laptop, {"agent": "gemini"}),
        (desk, {"session": "s1"}),
        (laptop, {"project": "blog"}),
    ):
        assert left["id"] not in device.post("context", **{**shop, **fields})["ids"]
    assert laptop.post("context", query="unrelated", known=context["ids"], **shop)["text"] == ""
    assert all(len(laptop.post("context", budget=n, **shop)["text"]) <= n for n in range(0, 900, 50))


def test_an_unrelated_handoff_hides_none(desk):
    addressed = desk.post("handoff", project="shop", to="codex", text="do not deploy")["id"]
    general = desk.post("handoff", project="shop", text="half way")["id"]
    desk.post("handoff", text="tidied the dotfiles")
    assert desk.post("context", project="shop", agent="codex")["ids"] == [addressed, general]
    own = desk.post("handoff", project="shop", agent="codex")["id"]
    assert desk.post("context", project="shop", agent="codex")["ids"] == [own]


def test_the_list_says_which_handoffs_sessions_still_start_with(desk):
    def leave(text, **fields):
        return desk.post("handoff", text=text, **{"project": "shop", "branch": "main", **fields})["id"]

    def listed(**fields):
        return {each["text"]: each["standing"] for each in desk.post("handoff_list", **fields)["handoffs"]}

    days_ago(desk, 100)
    leave("too old", branch="spring")
    days_ago(desk, 0)
    leave("first")
    leave("taken up", to="Codex")
    leave("waits for gemini", to="gemini")
    leave("another branch", branch="queue")
    behind = leave("second", agent="codex")

    standings = listed(all=True)
    assert list(standings.items()) == [
        ("second", "latest"),
        ("another branch", "latest"),
        ("waits for gemini", "latest"),
        ("taken up", "replaced"),
        ("first", "replaced"),
        ("too old", "expired"),
    ]
    given = "".join(
        desk.post("context", project="shop", agent=agent, branch=branch)["text"]
        for agent in ("codex", "gemini")
        for branch in ("main", "queue", "spring")
    )
    assert [text for text in standings if f'"{text}"' in given] == list(listed())

    days_ago(desk, 1)
    slow = leave("from a slow clock")
    # Between this and the first are handoffs that are not for this agent.
    assert desk.post("context", project="shop", agent="claude", branch="main")["ids"] == [slow]
    assert listed(id=behind[:8]) == {"second": "replaced"}
    assert "from cli on desk to gemini, shop on main" in desk.run("handoffs", "--all-projects").stdout

    create_hive(desk, "team", "shop")
    days_ago(desk, 0)
    leave("after the move", branch="queue")
    assert list(listed()) == ["after the move", "from a slow clock", "waits for gemini"]
    page = desk.cli("handoffs", "--all", "--all-projects", "--offset", "2", "--limit", "1")
    assert (page["handoffs"][0]["id"], page["omitted"]) == (behind, 5)
