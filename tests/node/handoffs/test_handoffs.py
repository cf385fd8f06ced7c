"""Handoffs on real nodes."""

from tests.harness import synced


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
