"""Kinds, slots, links, names and the figures that come from them."""

import pytest

from tests.harness import Refusal, synced


@pytest.fixture
def project(request):
    return request.node.name


def near(value):
    return pytest.approx(value, abs=1e-4)


def test_show_follows_the_chain_and_says_what_was_ruled_out(shared):
    first = shared.cli("decide", "poll the queue", "--why", "simple")
    second = shared.cli("decide", "use webhooks", "--why", "faster", "--replaces", first["id"])
    tried = shared.cli(
        "remember",
        "long polling",
        "--kind",
        "dead_end",
        "--why",
        "proxies cut it",
        "--instead",
        second["id"],
        "--channel",
        "act",
    )
    third = shared.cli("decide", "use a stream", "--why", "ordered", "--replaces", second["id"])
    shown = shared.cli("show", first["id"])
    assert (shown["head"], [m["id"] for m in shown["chain"]]) == (third["id"], [second["id"], third["id"]])
    assert {m["id"] for m in shared.cli("show", third["id"])["ruled_out"]} == {
        m["id"] for m in (first, second, tried)
    }
    assert "why: proxies cut it" in shared.run("show", third["id"]).stdout


def test_slot_replaces_its_head_and_can_return_to_an_old_value(shared, project):
    for port in (1, 2, 3, 1, 1):
        shared.remember(f"the port is {port}", key="db/port", project=project)
        assert shared.found(key="DB/port", project=project) == [f"the port is {port}"]
    shared.remember("the port is 9", key="db/port", project="elsewhere")
    head = shared.remember("the port is 1", project=project)
    assert (head["key"], head["conflicts"]) == ("db/port", [])
    assert shared.remember("it is 4 now", replaces=head["id"])["key"] == "db/port"
    with pytest.raises(Refusal, match="already fills"):
        shared.remember("it is 4 now", key="cache/port", project=project)


def test_correction_stays_where_the_old_memory_was(shared):
    old = shared.remember("the runner has 2 cores", kind="preference", tags=["ci"])
    new = shared.cli(
        "remember", "the runner has 4 cores", "--replaces", old["id"], env={"HIVENODE_PROJECT": "x"}
    )
    assert (new["project"], new["kind"], new["tags"]) == (None, "preference", ["ci"])
    assert "only in x" in shared.remember("it has 8 cores", replaces=new["id"], project="x")["remarks"][0]


def test_outcomes_are_scored_like_confidence_and_raise_utility(desk, laptop):
    fact, idle = desk.remember("joins are slow in the old store"), desk.remember("joins are spelled so")
    decisions = [
        desk.post("decide", text=f"move table {n}", why="speed", informed=[fact["id"]]) for n in (1, 2)
    ]

    def utility():
        return desk.post("show", id=fact["id"])["utility"]

    assert utility() == near(1 - 2**-0.25)
    assert desk.cli("outcome", decisions[0]["id"], "good")["outcome"] == 0
    assert desk.cli("outcome", decisions[0]["id"], "good", "--channel", "sense")["outcome"] == near(0.45)
    assert desk.post("outcome", id=decisions[1]["id"], result="bad", channel="sense")["outcome"] == near(
        -0.45
    )
    synced(desk, laptop)
    assert laptop.post("outcome", id=decisions[0]["id"], result="good", channel="act")["outcome"] == near(
        0.675
    )
    desk.post(
        "decide", text="move table 3", why="speed", informed=[fact["id"]], agent="helper", role="subagent"
    )
    synced(desk, laptop)
    assert utility() == near(1 - 2 ** -((0.25 + 0.75 * 0.675) + 0.5 * 0.5 * 0.25))
    assert desk.found("joins", sort="utility") == [fact["text"], idle["text"]]
    assert desk.refused("outcome", fact["id"], "good")["code"] == "invalid"


def test_no_writer_raises_its_own_importance(desk, laptop):
    boasted = desk.remember("sorted: boasted", importance=1)
    assert desk.remember("sorted: boasted", importance=1, agent="second")["importance"] == near(0.3)
    shared_fact = desk.remember("sorted: shared", importance=0.1)
    desk.remember("sorted: newest", channel="introspect")
    synced(desk, laptop)
    assert laptop.remember("sorted: shared", importance=1)["importance"] == near(0.1 + 0.6 * 0.5)
    for sort in ("importance", "confidence"):
        assert laptop.found("sorted", sort=sort) == [shared_fact["text"], boasted["text"], "sorted: newest"]
    assert laptop.found("sorted", sort="recency") == ["sorted: newest", "sorted: shared", "sorted: boasted"]


def test_entities_and_their_aliases(shared, project):
    place = ("--project", project)
    shared.cli("remember", "it vacuums nightly", "--entity", "Postgres", *place)
    shared.cli("remember", "it has two replicas", "--entity", "PG", "--entity", "Replicas", *place)
    assert shared.cli("entity", "alias", "pg", "postgres")["aliases"] == ["pg"]
    assert shared.cli("entity", "list", *place)["entities"] == [
        {"name": "Postgres", "aliases": ["pg"], "memories": 2},
        {"name": "Replicas", "aliases": [], "memories": 1},
    ]
    assert len(shared.cli("entity", "show", "pG", *place)["results"]) == 2
    shared.cli("entity", "alias", "pg", "--remove")
    assert shared.found(entities=["postgres"], project=project) == ["it vacuums nightly"]
    assert shared.refused("entity", "show", "nobody")["code"] == "not_found"


def test_renamed_project_keeps_its_memories_and_their_agreement(desk, laptop):
    old = desk.remember("builds need the VPN", project="host/shop")
    desk.cli("project", "alias", "host/shop", env={"HIVENODE_PROJECT": "host/store"})
    synced(desk, laptop)
    again = laptop.remember("builds need the VPN", project="host/store")
    assert (again["id"], again["state"]) == (old["id"], "corroborated")
    laptop.remember("builds take an hour", project="host/store")
    assert len(laptop.found("builds", project="host/shop")) == 2
    assert laptop.cli("project", "list")["projects"] == [
        {"name": "host/store", "aliases": ["host/shop"], "memories": 2}
    ]


def test_bulk_retraction_previews_and_spares_other_agents(shared, project):
    shared.remember_all(["bulk one", "bulk two"], agent="bot", project=project)
    shared.remember("bulk two", agent="careful", project=project)
    tagged = shared.remember("bulk three", tags=["batch"], project=project)
    before, place = shared.digests(), ("--project", project)
    preview = shared.cli("retract", "--by", "bot", *place)
    assert (preview["matched"], preview["retracted"], shared.digests()) == (2, 0, before)
    assert shared.cli("retract", "--by", "bot", "--yes", *place)["retracted"] == 2
    assert sorted(shared.found("bulk", project=project)) == ["bulk three", "bulk two"]
    assert shared.post("retract_many", tags=["batch"], until=tagged["created"])["matched"] == 0
    assert shared.post("retract_many", tags=["batch"], since=tagged["created"], yes=True)["retracted"] == 1
    assert shared.found("bulk", project=project) == ["bulk two"]


@pytest.mark.parametrize("filters", [[], ["--by", ""], ["--tag", " "], ["--since", ""], ["--agent", "bot"]])
def test_empty_filter_is_not_everything(shared, filters):
    assert shared.refused("retract", "--yes", *filters)["code"] == "invalid"


def test_loops_do_not_grow_the_set(shared, project):
    old, doubted = (shared.remember(text, project=project) for text in ("loop old", "loop doubted"))
    sizes = []
    for _ in range(3):
        shared.remember("loop new", replaces=old["id"])
        shared.post("retract", id=doubted["id"], agent="doubter")
        shared.remember("loop doubted", project=project)
        sizes.append(shared.status()["entries"])
    assert len(set(sizes)) == 1
    with pytest.raises(Refusal, match="agent names"):
        shared.post("remember_many", items=[{"text": "crowd", "agent": f"a{n}"} for n in range(201)])


def test_another_agent_can_bring_a_value_back(shared, project):
    for agent, size in (("one", 1), ("two", 2), ("three", 1)):
        memory = shared.remember(f"the size is {size}", key="size", project=project, agent=agent)
    assert (memory["state"], memory["replaced_by"]) == ("asserted", [])
    with pytest.raises(Refusal, match="cannot fill a slot"):
        shared.post("idea", text="maybe the size is 3", key="size", project=project)


def test_bulk_retraction_undoes_an_agents_replacements_and_objections(shared, project):
    shared.remember("good value", key="slot", project=project)
    doubted = shared.remember("good fact", project=project)
    shared.remember("bad value", key="slot", project=project, agent="rogue")
    shared.post("retract", id=doubted["id"], agent="rogue", channel="sense")
    assert shared.post("retract_many", by="rogue", yes=True)["retracted"] == 3
    assert sorted(shared.found("good bad", project=project)) == ["good fact", "good value"]
    assert shared.post("retract_many", by="rogue")["matched"] == 0
