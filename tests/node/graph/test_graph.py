"""The graph on a real node, and the names that feed it."""

from xml.etree import ElementTree

import pytest

from hivenode.node.text.entities import SEARCHED_CHARS, found_names, leading_names, mention_of


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("FIXED: the Checkout API timed out. TODO tell AWS on Monday", ["Checkout API", "AWS"]),
        ("Redis evicts keys. Use tabs. Customers saw errors. Caching helps.", ["Redis"]),
        (
            'See [[Deploy Runbook]] for the "blue green" switch, "if you can"',
            ["Deploy Runbook", "blue green"],
        ),
        (
            "The Node.js and C++ SDKs use Postgres's Redis-backed queue",
            ["Node.js", "C++ SDK", "Postgres", "Redis"],
        ),
        ("run `Make All` on README.md, https://Example.com/A and MAX_SIZE for OPS-123", []),
        ("重启Kafka集群", ["Kafka"]),
        ("メッセージは Kafka に保存されます", ["Kafka"]),
        ("使っているのは、Kafka", ["Kafka"]),
        ("Kafka のメッセージは七日間保存されます", ["Kafka"]),
        ("Kafka는 느립니다. Redis는 빠릅니다", ["Kafka", "Redis"]),
        ("Please 重启. 完了. Deploy it", []),
        ("see [[runbooks/ night shift]]", ["night shift"]),
        ("They're done. Haven't seen O'Neill. How'd it go? You\u2019ll like it.", ["O'Neill"]),
    ],
)
def test_names_are_found_in_text(text, names):
    assert found_names(text) == names


@pytest.mark.parametrize(
    ("searched", "rest", "names"),
    [
        ("we use Redis and Elasticsearc", "h too", ["Redis"]),
        ("we use Redis and Elasticsearch", " too", ["Redis", "Elasticsearch"]),
        ("we use Redis and Elasticsearch", "", ["Redis", "Elasticsearch"]),
    ],
)
def test_a_name_that_is_cut_short_in_a_long_text_is_left_out(searched, rest, names):
    assert leading_names(searched.rjust(SEARCHED_CHARS) + rest) == names


def edges(graph):
    names = {node["id"]: node["name"] for node in graph["nodes"]}
    return {(names[edge["source"]], edge["kind"], names[edge["target"]]) for edge in graph["edges"]}


def test_every_kind_of_edge(desk, repository):
    (repository / "pool.py").write_text("SIZE = 5\n")
    old = desk.remember("old size", entities=["pool"])
    new = desk.cli(
        "remember",
        "new size",
        "--replaces",
        old["id"],
        "--channel",
        "act",
        "--file",
        "pool.py",
        "--tag",
        "db",
        "--entity",
        "Pool",
        cwd=repository,
    )
    choice = desk.post("decide", text="we take PgBouncer", why="w", informed=[new["id"]], channel="act")
    desk.remember("no proxy", kind="dead_end", instead=choice["id"], entities=["bouncer"])
    more = desk.remember("see [[plan]]")
    desk.post("relate", new=more["id"], old=new["id"], relation="extends")
    desk.post("note_write", name="plan", text="as in [[Runbook]]")
    desk.post("note_write", name="runbook", text="steps")
    desk.post("entity_alias", alias="bouncer", name="pgbouncer")
    desk.remember("quite alone")
    desk.post("skill_share", name="tidy", files=[{"path": "SKILL.md", "text": "quite alone"}])
    assert desk.found("quite alone") == ["quite alone"]
    whole = desk.cli("graph")
    assert {tuple(part.lower() for part in edge) for edge in edges(whole)} == {
        ("new size", "replaces", "old size"),
        ("new size", "about", "pool"),
        ("new size", "tagged", "db"),
        ("new size", "anchored", "pool.py"),
        ("we take pgbouncer", "informed_by", "new size"),
        ("we take pgbouncer", "mentions", "pgbouncer"),
        ("no proxy", "about", "pgbouncer"),
        ("no proxy", "instead", "we take pgbouncer"),
        ("see [[plan]]", "extends", "new size"),
        ("see [[plan]]", "links", "plan"),
        ("plan", "links", "runbook"),
    }
    assert (whole["hubs"][0]["id"], whole["hubs"][0]["degree"]) == (new["id"], 6)
    assert [node["name"] for node in whole["orphans"]] == ["quite alone"]
    assert len(desk.cli("graph", new["id"][:8], "--depth", "1")["neighbours"]) == 6
    for name, neighbour in (
        ("db", "new size"),
        ("file:pool.py", "new size"),
        ("Runbook", "plan"),
        ("POOL", "new size"),
    ):
        assert [node["name"] for node in desk.cli("graph", name)["neighbours"]] == [neighbour]
    assert len(desk.cli("graph", "bouncer")["neighbours"]) == 2
    assert desk.refused("graph", "nothing like it")["code"] == "not_found"


def test_a_large_neighbourhood_is_cut_and_says_so(desk):
    desk.remember_all([f"job {number} sends to kafka from Host{number}x" for number in range(300)])
    around = desk.post("graph", name="Kafka", limit=40)
    assert len(around["nodes"]) <= 40 and len(around["neighbours"]) + around["omitted"] == 300
    assert {node["kind"] for node in around["nodes"][1:]} == {"fact", "entity"}
    whole = desk.post("graph", limit=50)
    assert (len(whole["nodes"]), whole["omitted"]) == (50, 550) and len(whole["edges"]) >= 15


def test_text_stays_text_in_graphml_and_mermaid(desk):
    text = 'a "]; click n0 <b>&amp;</b> `x` \x1b[0m \uffff end'
    desk.remember(text, entities=["<x>"])
    root = ElementTree.fromstring(desk.run("graph", "--format", "graphml").stdout)
    values = [each.text for each in root.iterfind(".//{*}node/{*}data[@key='name']")]
    assert "<x>" in values and any('"]; click n0 <b>&amp;</b>' in value for value in values)
    assert len(root.findall(".//{*}edge")) == 1
    lines = desk.run("graph", "<x>", "--format", "Mermaid").stdout.splitlines()
    assert len(lines) == 4 and all(
        line.count('"') == 2 and not set("<>`&") & set(line) for line in lines[1:3]
    )


def test_a_stated_entity_is_found_among_many_memories_that_have_its_words(desk):
    desk.remember("the oldest", entities=["blue service"])
    desk.remember_all([f"service {number} is not blue" for number in range(300)])
    assert [node["name"] for node in desk.post("graph", name="blue service")["neighbours"]] == ["the oldest"]


@pytest.mark.parametrize("name", ["PR", "SDK", "GPU", "API"])
def test_an_acronym_leads_to_the_memories_that_have_its_plural(shared, name):
    text = shared.remember(f"Only two {name}s are open to guests", project=name)["text"]
    found = shared.post("graph", name=f"entity:{name}", project=name)["neighbours"]
    assert text in [node["name"] for node in found]


@pytest.mark.parametrize(
    "text",
    [
        "Segments are fMP4, built with MingW32 as C++17 under POSIX.1-2008",
        "The pool has 96 H100s, and the gates use Honeywell CT45s",
        'Packagers took it "as-is" from Stripe::PaymentIntent.create on OS X',
        "Die Größe der Warteschlange ist begrenzt",
    ],
)
def test_every_name_that_the_graph_lists_leads_to_its_memory(shared, text):
    project = text.split()[0]
    memory = shared.remember(text, project=project)["id"]
    names = [
        node["id"] for node in shared.post("graph", project=project)["nodes"] if node["kind"] == "entity"
    ]
    assert names
    for name in names:
        for operation in ("graph", "neighbours"):
            found = shared.post(operation, name=name, project=project)["neighbours"]
            assert [node["id"] for node in found] == [memory], (operation, name)


def test_a_name_is_found_among_hundreds_of_newer_memories_that_have_its_stem(desk):
    memory = desk.remember("Strict mode causes ValueErrors to be raised")["id"]
    desk.remember_all([f"parser {number} raises ValueError" for number in range(300)])
    assert memory in [node["id"] for node in desk.post("graph", name="entity:ValueErrors")["neighbours"]]


@pytest.mark.parametrize("written", ["O'Brien at Caf\u00e9 Noir", "O\u2019Brien at Cafe\u0301 Noir"])
def test_a_name_is_the_same_however_its_accent_or_apostrophe_is_typed(desk, written):
    memory = desk.remember(f"The contract was signed by {written}")["id"]
    for name in ("O'Brien", "O\u2019Brien", "Caf\u00e9 Noir", "Cafe\u0301 Noir"):
        assert [node["id"] for node in desk.post("graph", name=name)["neighbours"]] == [memory], name
        assert mention_of(name).search(written)


def test_a_link_with_a_curly_apostrophe_leads_to_its_note_and_is_no_entity(desk):
    desk.post("note_write", name="team\u2019s rota", text="who is on call")
    memory = desk.remember("swaps go in [[team\u2019s rota]]")["id"]
    assert [node["kind"] for node in desk.post("graph", name=memory)["neighbours"]] == ["note"]
