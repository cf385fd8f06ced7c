"""The wiki on real nodes."""

import json
import re

import pytest
from markdown_it import MarkdownIt

from hivenode.node.wiki.outline import statements_of
from tests.cli.agents.test_mcp import drive
from tests.harness import Refusal, synced
from tests.node.access.test_scope import as_tool

OUTAGE = """---
date: 2026-03-02
---
# Checkout outage

## Summary
Redis evicted session keys after the AWS failover. It had no memory left. Customers saw errors. Status: FIXED.

## Connection pooling
PgBouncer listens on port 6432, e.g. for the [[Billing Worker]]. See [this](../guide.md) and ![[chart.png]].

The limits are:
- 200 connections for Postgres <script>alert(1)</script>

| Service | Owner |
|---|---|
| Stripe webhooks | payments |

```sh
[[ -f lock ]] && echo Locked
```
"""


def compiled(device, content, title="A finding", domain="ops", **fields):
    reply = device.post("wiki_compile", domain=domain, title=title, content=content, **fields)
    return {page["name"].split("/", 2)[2]: page["change"] for page in reply["pages"]}


def page(device, name, domain="ops", **fields):
    return device.post("wiki_read", domain=domain, page=name, **fields)


def issues(device, domain="ops"):
    return {issue["kind"]: issue for issue in device.cli("wiki", "health", domain)["issues"]}


def exported(device, folder, domain="ops"):
    device.cli("wiki", "export", domain, str(folder))
    return {str(file.relative_to(folder)): file.read_text() for file in folder.rglob("*") if file.is_file()}


def test_a_document_becomes_pages_and_the_same_input_changes_nothing(desk):
    command = ("wiki", "compile", "Ops", "--title", "Checkout outage")
    pages = desk.cli(*command, stdin=OUTAGE)["pages"]
    names = {each["name"].removeprefix("wiki/ops/") for each in pages}
    assert names >= {
        "summaries/checkout-outage",
        "concepts/connection-pooling",
        *(
            f"entities/{name}"
            for name in ("redis", "aws", "pgbouncer", "billing-worker", "postgres", "stripe")
        ),
    }
    assert not {name.split("/")[1] for name in names} & {
        "fixed",
        "customers",
        "summary",
        "locked",
        "chartpng",
        "chart-png",
    }
    assert (
        "- Redis evicted session keys after the AWS failover. It had no memory left.\n"
        in page(desk, "REDIS")["text"]
    )
    assert (
        "- Connection pooling: The limits are: 200 connections for Postgres"
        in page(desk, "entities/postgres")["text"]
    )
    assert "wiki/ops/entities/redis" in desk.cli("wiki", "backlinks", "ops", "AWS")["backlinks"]

    compiled(desk, "The failover took nine minutes.", entities=["failover"])
    entries = desk.status()["entries"]
    again = desk.cli(*command, stdin="\ufeff" + OUTAGE.replace("\n", "\r\n") + "\r\n")["pages"]
    assert again == [each | {"change": "unchanged"} for each in pages] and desk.status()["entries"] == entries
    assert page(desk, "log")["text"].count(" compiled ") == 2 and "|Stripe]]" in page(desk, "index")["text"]


def test_pages_grow_and_a_removed_line_stays_out(desk):
    assert (
        compiled(desk, "Kafka keeps a week of events. It is slow to rebalance.")["entities/kafka"]
        == "created"
    )
    second = "We moved kafka to three brokers.\n\nThe rebalance of kafka is wrong."
    assert compiled(desk, second, "Later")["entities/kafka"] == "updated"
    note = desk.post("note_read", name="wiki/ops/entities/kafka")
    edited = note["text"].replace("- The rebalance of kafka is wrong.\n", "") + "\n## Ours\nOne.\n\nTwo.\n"
    desk.post("note_write", name=note["name"], text=edited)
    assert set(compiled(desk, second, "Later").values()) == {"unchanged"}
    text = page(desk, "kafka")["text"]
    assert (
        "week of events" in text
        and "three brokers" in text
        and "wrong" not in text
        and "One.\n\nTwo." in text
    )


def test_the_caller_can_give_the_outline(desk, tmp_path):
    outline = {
        "summary": "How refunds work.",
        "entities": [
            {
                "name": "C++",
                "description": "The ledger's language.",
                "facts": ["- Two\nlines"],
                "related": ["C#"],
            },
            {"name": "C#", "tags": ["#legacy"]},
            "支付网关",
        ],
    }
    (tmp_path / "outline.json").write_text("\ufeff" + json.dumps(outline))
    command = ("wiki", "compile", "ops", "--title", "../Refunds", "--outline", str(tmp_path / "outline.json"))
    reply = desk.cli(*command, "--concept", "Idempotency", stdin="支付网关每天重启。 token=ghp_" + "a1B2" * 9)
    assert [each["name"].removeprefix("wiki/ops/") for each in reply["pages"]] == [
        "summaries/refunds",
        "entities/c-plus-plus",
        "entities/c-sharp",
        "entities/支付网关",
        "concepts/idempotency",
    ]
    assert reply["redacted"] and not desk.holders("a1B2a1B2")
    assert "- Two lines\n" in page(desk, "c++")["text"] and "每天重启" in page(desk, "支付网关")["text"]
    assert "wiki/ops/entities/c-plus-plus" in page(desk, "C#")["links"] and not issues(desk)
    assert desk.refused(*command, stdin=" \n")["code"] == "invalid"
    assert desk.refused(*command, stdin="x " * 125_000)["code"] == "too_large"


def test_two_devices_compile_apart_and_export_equal_bytes(desk, laptop, tmp_path):
    compiled(desk, "Postgres is the ledger.", entities=["Postgres"])
    synced(desk, laptop)
    laptop.stop()
    for device, own, spelling in ((desk, "desk", "Redis"), (laptop, "laptop", "redis")):
        compiled(device, OUTAGE, "Checkout outage")
        subjects = [
            {"name": name, "facts": [f"The {own} knows."], "tags": [own]}
            for name in ("Postgres", f"{spelling} 7")
        ]
        compiled(device, f"Seen on the {own}.", entities=subjects)
        device.remember(f"Postgres has a replica near the {own} [[x]] <img src=x>")
        device.stop()
        laptop.start()
    synced(desk.start(), laptop)
    files = exported(desk, tmp_path / "one")
    assert files == exported(laptop, tmp_path / "other")
    for name in ("postgres", "redis-7"):
        text = files[f"entities/{name}.md"]
        assert re.search(r"## Facts\n\n(- .*\n)*(- The (desk|laptop) knows\.\n(- .*\n)*){2}", text)
        assert len(lines := text.splitlines()) - lines.count("") == len(set(lines) - {""})
    prose = re.sub(r"```.*?```", "", "\n".join(files.values()), flags=re.DOTALL)
    assert {f"{target}.md" for target in re.findall(r"\[\[([^|\]]*)", prose)} <= files.keys()
    assert "](." not in prose and not re.search(r"(?<!\\)<(script|img)", prose)
    assert set(compiled(desk, OUTAGE, "Checkout outage").values()) == {"unchanged"}


def test_an_entitys_page_follows_corrections(desk):
    compiled(desk, "Redis listens on port 6379.")
    old = desk.remember("Redis listens on port 6379")
    desk.remember("It listens on 6380 now", replaces=old["id"])
    desk.remember("The cache holds 4 GB", entities=["session store"])
    desk.post("entity_alias", alias="session store", name="redis")
    desk.remember("Sharding redis by user made hot keys", kind="dead_end")
    desk.remember("Redistribution is slow")
    desk.remember("Redis is another team's", project="other")
    read = page(desk, "redis")
    assert [each["text"] for each in read["beliefs"]] == ["It listens on 6380 now", "The cache holds 4 GB"]
    assert {each["state"] for each in read["ruled_out"]} == {"superseded", "asserted"}
    assert "6380 now (confidence 0.45" in read["text"] and "~~Redis listens on port 6379.~~" in read["text"]
    assert len(page(desk, "redis", project="other")["beliefs"]) == 3


def test_search_puts_titles_and_tags_first_and_pages_do_not_crowd_out_memories(desk):
    compiled(
        desk,
        "Backups run nightly. The backups of Mongo, Vault and Consul are restored from backups.",
        "Nights",
    )
    compiled(
        desk,
        "They go to the archive.",
        "Other",
        concepts=["Backups"],
        entities=[{"name": "S3", "tags": ["backups"]}],
    )
    compiled(desk, "Backups are another team's.", "Backups", domain="elsewhere")
    names = [hit["name"] for hit in desk.cli("wiki", "search", "ops", "backup")["results"]]
    assert names[:2] == ["wiki/ops/concepts/backups", "wiki/ops/entities/s3"] and "/raw/" in names[-1]
    assert "wiki/ops/entities/mongo" in names and not any("elsewhere" in name for name in names)
    desk.remember("The backups are encrypted")
    found = desk.post("search", query="backups")["results"]
    assert sorted(each["kind"] for each in found) == ["fact", "note", "note"]
    assert not any("[[" in each["text"] or "/raw/" in (each["name"] or "") for each in found)
    assert any(
        "/raw/" in (each["name"] or "")
        for each in desk.post("search", query="nightly", state="all")["results"]
    )
    assert not any("/raw/" in note["name"] for note in desk.post("note_list")["notes"])


def test_health_has_stable_ids_and_a_dismissal_lasts(desk, laptop):
    compiled(
        desk,
        "It routes.",
        entities=["API Gateway", {"name": "Queue", "related": ["Nowhere"]}],
        concepts=["Queues"],
    )
    desk.post(
        "note_append", name="wiki/ops/entities/queue", text="- Behind the [[APIGateway]], unlike [[plan]]."
    )
    desk.post("note_write", name="plan", text="The plan.")
    desk.post("note_write", name="wiki/ops/concepts/alone", text="Nothing links here.")
    synced(desk, laptop)
    found = issues(desk)
    assert found == issues(laptop) and len(desk.post("wiki_health", domain="ops")["issues"]) == 5
    assert found.keys() == {"misspelt_link", "missing_backlink", "broken_link", "orphan", "duplicate"}
    assert desk.refused("wiki", "fix", "ops", found["orphan"]["id"])["code"] == "invalid"
    assert desk.refused("wiki", "dismiss", "ops", "0123")["code"] == "not_found"
    assert len(desk.cli("wiki", "fix", "ops")["fixed"]) == 2
    assert (
        "[[wiki/ops/entities/api-gateway|APIGateway]], unlike [[plan]]."
        in page(desk, "entities/queue")["text"]
    )
    desk.cli("wiki", "dismiss", "ops", found["duplicate"]["id"], found["orphan"]["id"])
    compiled(desk, "Queues drain.", "More", concepts=["Queues"])
    synced(desk, laptop)
    assert issues(laptop) == {"broken_link": found["broken_link"]}


def test_one_fix_mends_a_misspelt_link_in_every_letter_case(desk):
    compiled(desk, "It routes.", entities=["API Gateway", "Queue"])
    desk.post(
        "note_append", name="wiki/ops/entities/queue", text="- See [[APIGateway]].\n- Or [[apigateway]]."
    )
    reply = desk.post("wiki_fix", domain="ops")
    assert "misspelt_link" in [each["kind"] for each in reply["fixed"]]
    assert "misspelt_link" not in [each["kind"] for each in reply["issues"]]


def test_read_only_and_collective_domains(desk):
    for project in ("shop", "depot", "private"):
        compiled(desk, f"Redis serves the {project}.", domain=project, project=project)
    desk.cli("wiki", "mode", "shop", "read-only", "--project", "shop")
    desk.cli("wiki", "mode", "team", "collective")
    raw = desk.post("wiki_compile", domain="ops", title="T", content="Redis is quick.")["source"]
    for operation, fields in [
        ("wiki_compile", {"domain": "shop", "title": "T", "content": "x", "project": "shop"}),
        ("wiki_compile", {"domain": "team", "title": "T", "content": "x"}),
        ("wiki_compile", {"domain": "ops", "title": "T", "content": "x", "project": "shop"}),
        ("note_append", {"name": "wiki/shop/entities/redis", "text": "x", "project": "shop"}),
        ("note_write", {"name": "Wiki/Team/entities/redis", "text": "x"}),
        ("note_append", {"name": "wiki/shop/settings", "text": "mode: open", "project": "shop"}),
        ("note_write", {"name": raw, "text": "x"}),
        ("wiki_mode", {"domain": "ops", "mode": "collective"}),
    ]:
        with pytest.raises(Refusal) as refusal:
            desk.post(operation, **fields)
        assert refusal.value.code == "conflict"
    assert as_tool(desk)("wiki_mode", domain="shop", mode="open", project="shop") == "unauthorized"
    for project in ("shop", "depot"):
        desk.cli("wiki", "share", project, "team", "--project", project)
    text = page(desk, "redis", "team")["text"]
    assert "the shop" in text and "the depot" in text and "private" not in text and not issues(desk, "team")
    assert desk.post("wiki_search", domain="team", query="depot")["results"][0]["name"].startswith(
        "wiki/team/"
    )
    desk.cli("wiki", "share", "depot", "team", "--project", "depot", "--stop")
    assert "depot" not in page(desk, "redis", "team")["text"]
    assert desk.cli("wiki", "status", "team")["domains"][0]["built_from"] == ["shop"]


def test_an_export_drops_what_is_forgotten_and_keeps_the_users_files(desk, tmp_path):
    compiled(desk, "Redis and Kafka are ours.")
    vault = tmp_path / "vault"
    exported(desk, vault)
    (vault / "mine.md").write_text("Mine.")
    desk.cli("owner", "forget", desk.post("note_read", name="wiki/ops/entities/kafka")["id"])
    files = exported(desk, vault)
    assert (
        "entities/kafka.md" not in files
        and "entities/kafka" not in "".join(files.values())
        and "mine.md" in files
    )
    assert compiled(desk, "Redis feeds Kafka.")["entities/kafka"] == "unchanged"
    (vault / "index.md").write_text("Edited.")
    assert desk.refused("wiki", "export", "ops", str(vault))["code"] == "conflict"
    assert (vault / "index.md").read_text() == "Edited."


def test_a_capsule_carries_a_domain(desk, tmp_path):
    compiled(desk, OUTAGE, "Checkout outage")
    desk.remember("Redis has a private belief")
    file = str(tmp_path / "ops.capsule")
    desk.cli("capsule", "export", file, "--domain", "ops")
    assert "private belief" not in json.dumps(desk.cli("capsule", "search", file, "--limit", "100"))
    assert desk.refused("capsule", "import", file, "--domain", "ops")["code"] == "conflict"
    for change in ("created", "unchanged"):
        assert {
            each["change"] for each in desk.cli("capsule", "import", file, "--domain", "theirs")["pages"]
        } == {change}
    assert desk.cli("wiki", "status", "theirs")["domains"][0]["mode"] == "read-only"
    assert "wiki/theirs/entities/aws" in page(desk, "redis", "theirs")["links"] and not issues(desk, "theirs")


def test_a_shared_projects_wiki_stays_in_its_hive(desk):
    desk.cli("hive", "create", "team")
    desk.cli("hive", "assign", "shop", "team")
    compiled(desk, "Redis is the shop's cache.", project="shop")
    desk.remember("Redis has 4 GB", project="shop")
    desk.remember("Redis is in every project")
    desk.cli("wiki", "mode", "ops", "read-only", "--project", "shop")
    assert [(each["hive"], each["mode"]) for each in desk.post("wiki_status")["domains"]] == [
        ("team", "read-only")
    ]
    assert [each["text"] for each in page(desk, "redis", project="shop")["beliefs"]] == ["Redis has 4 GB"]
    assert len(desk.post("graph", name="Redis", project="shop")["neighbours"]) == 3

    compiled(desk, "Kafka is the depot's.", project="depot")
    desk.cli("hive", "assign", "depot", "team")
    command = ("wiki", "compile", "ops", "--title", "T", "--project", "depot")
    assert "--move" in desk.refused(*command, stdin="Kafka is full.")["message"]
    desk.cli("hive", "assign", "depot", "team", "--move")
    desk.cli(*command, stdin="Kafka is full.")
    assert "depot's.\n- Kafka is full." in page(desk, "kafka", project="depot")["text"]


def test_a_corrected_line_is_marked_wherever_it_is_shown(desk):
    old = desk.remember("PgBouncer pool size is 20")
    compiled(desk, "## Staging\nPgBouncer pool size is 20.", "Pool", entities=["PgBouncer"])
    desk.remember("PgBouncer pool size is 50", replaces=old["id"])
    question = "what is the PgBouncer pool size"
    first, *pages = desk.cli("search", question)["results"]
    assert first["text"].endswith("50") and len(pages) == 2
    hits = desk.post("wiki_search", domain="ops", query=question)["results"][:2]
    for shown in (*pages, *hits, page(desk, "pool"), page(desk, "index")):
        assert "(ruled out; now: PgBouncer pool size is 50)" in shown["text"]
    assert "## Related" not in desk.run("search", question).stdout
    for options in ([], ["--unasked"]):
        told = desk.run("context", *options, question).stdout
        assert "is 50" in told and "is 20" not in told
    assert "the wiki ops" in desk.run("context").stdout
    assert desk.post("graph", name="Pool")["nodes"]


@pytest.mark.parametrize(
    ("content", "statements"),
    [
        ("# Rules\n## Never do\n- Restart it\n## Summary\nIt is up.", ["Never do: Restart it", "It is up."]),
        ("The disk filled:\n```\nfull\n```\nWhy:\n> logs", ["The disk filled:", "Why:", "logs"]),
        (
            "Take care. Avoid:\n- in prod:\n  - drops\n- locks\n\nDone.\n- a",
            ["Take care.", "Avoid: in prod: drops", "Avoid: locks", "Done.", "a"],
        ),
        (
            "Alice: drop Redis\nBob: keep\nit\n**Owner:** Priya",
            ["Alice: drop Redis", "Bob: keep it", "**Owner:** Priya"],
        ),
    ],
)
def test_a_statement_keeps_what_it_needs_to_be_understood(content, statements):
    assert [each.standing_alone("Page") for each in statements_of(content)] == statements


def test_odd_names_links_and_lengths(desk, tmp_path):
    links = (
        "[a][g] [b](x_(2).md) [![c](https://example.com/c.svg)](d.md) [e](mailto:e@x.test)\n\n[g]: ../g.md"
    )
    content = f"{links}\n\n    fns[0](arg) <T>\n\n" + "".join(f"- Redis fact {n}\n" for n in range(60))
    entities = [{"name": "Redis", "related": ["CI/CD", "CON"]}, "CI/CD", "CON"]
    reply = desk.post("wiki_compile", domain="ops", title="T", content=content, entities=entities)
    assert "40 of 60" in reply["remarks"][0] and not issues(desk)
    files = exported(desk, tmp_path / "vault")
    # Windows reserves the name con.md.
    assert "entities/con_.md" in files and "[[entities/con_|CON]]" in files["entities/redis.md"]
    (raw,) = (text for path, text in files.items() if path.startswith("raw/"))
    html = MarkdownIt().render(raw)
    assert all(each.startswith(("mailto:", "https:")) for each in re.findall('href="(.*?)"', html))
    assert "mailto:" in html and "<img" not in html and "\n    fns[0](arg) <T>\n" in raw

    desk.cli("owner", "erase", desk.post("note_read", name=reply["source"])["id"], "--yes")
    assert "--containing" in issues(desk)["broken_link"]["message"]
    assert desk.refused("wiki", "compile", "ops", "--title", "T", stdin=content)["code"] == "forgotten"


def test_an_agent_keeps_the_wiki_with_one_tool(desk, repository):
    async def script(call):
        entities = [{"name": "Redis", "facts": ["It is the cache."], "related": ["Nowhere"]}, "Kafka"]
        reply = await call(
            "wiki", action="compile", domain="ops", title="T", content="Kafka is up.", entities=entities
        )
        assert [each["change"] for each in reply["pages"]] == ["created"] * 3 and reply["project"]
        await call("remember", text="Redis has 4 GB", channel="sense")
        read = await call("wiki", action="read", domain="ops", page="redis")
        assert "Redis has 4 GB (confidence" in read["text"] and "It is the cache." in read["text"]
        assert (await call("wiki", action="status"))["domains"][0]["entities"] == 2
        assert (await call("wiki", action="search", domain="ops", query="cache"))["results"][0][
            "title"
        ] == "Redis"
        assert (await call("wiki", action="backlinks", domain="ops", page="Kafka"))["backlinks"]
        (issue,) = (await call("wiki", action="fix", domain="ops"))["issues"]
        await call("wiki", action="dismiss", domain="ops", ids=[issue["id"]])
        assert (await call("wiki", action="health", domain="ops"))["dismissed"] == 1
        assert "`wiki` with the action `search`" in await call(
            "wiki", action="read", domain="ops", page="none"
        )

    drive(desk, repository, script)
