"""Scoped tokens, and what no operation may reveal."""

import json
from itertools import permutations

import pytest

from hivenode.node.api.routes import ROUTES
from tests.harness import Refusal
from tests.node.sources.transcripts import ClaudeTranscript


@pytest.fixture
def planted(desk, tmp_path):
    """A live memory, and a forgotten and a foreign one that are linked to it in every way there is."""
    labels = {"tags": ["t"], "entities": ["gateway"], "why": "seen"}
    memories = {}
    for name, project in (("forgottenword", "mine"), ("foreignword", "foreignproject")):
        own = {"project": project, **labels, "entities": ["gateway", name], "key": name}
        memories[name] = desk.post("decide", text=f"gateway retries three times {name}", **own)
        desk.post("decide", text=f"held gateway {name} for review", project=project)
    live = desk.post(
        "decide",
        text="gateway retries three times liveword",
        project="mine",
        **labels,
        informed=[m["id"] for m in memories.values()],
    )
    for name, memory in memories.items():
        linked = {"project": memory["project"], "agent": "other"}
        desk.remember(f"dead end for {name}", kind="dead_end", instead=live["id"], **linked)
        desk.post("decide", text=f"follows from {name}", why="so", informed=[live["id"]], **linked)
        desk.post("note_write", name=name, text=f"gateway {name} [[live]] [[{name} link]]", **linked)
        desk.post("proposal_submit", kind="k", subject="s", revision="r", change=name, why="w", **linked)
        desk.post("skill_share", name=name, files=[{"path": "SKILL.md", "text": f"gateway {name}"}], **linked)
        desk.post("task_add", text=f"gateway task {name}", **linked)
        page = {
            "title": "T",
            "content": "The gateway is " + name * (name == "foreignword"),
            "entities": ["gateway"],
        }
        desk.post("wiki_compile", domain="ops", **page, **linked)
        desk.post("relate", new=memory["id"], old=live["id"], relation="same")
        for source, target in permutations((memory["id"], live["id"])):
            desk.post("tool_link", source=source, kind="follows", target=target, agent="tool")
        said, folder = f"gateway retries three times {name}", tmp_path / name[:5] / "notes"
        transcript = (
            ClaudeTranscript(folder, name[:5]).user(said).tool("Write", file_path="a").assistant(said)
        )
        (folder / "gateway.md").write_text(f"# {said}\n{said}")
        desk.post("conversation_import", path=str(transcript.path), project=memory["project"])
        desk.post("source_add", path=str(folder), project=memory["project"])
        for task in "abc":
            desk.post("event_add", title=said, operation="a/b", outcome="success", task=task, **linked)
    desk.post("wiki_mode", domain="team", mode="collective")
    for project in ("mine", "foreignproject"):
        desk.post("wiki_share", domain="ops", collective="team", project=project)
    desk.post("note_write", name="live", text="liveword", project="mine")
    desk.post("here", session="foreignword", project="foreignproject", worktree="/w", mutating=True)
    for project in ("mine", "foreignproject"):
        desk.post("handoff", project=project)
    desk.post("entity_alias", alias="foreignword", name="gateway")
    desk.post("decide", text="liveword waits for review", project="mine")
    # The activity log keeps what was typed, so the word itself is not typed.
    searches = (desk.post("search", where="forgottenwo*", state="all", kind=k) for k in (None, "proposal"))
    for memory in [memory for found in searches for memory in found["results"]]:
        desk.cli("owner", "forget", memory["id"])
    return live["id"], memories["forgottenword"]["id"], memories["foreignword"]["id"]


def requests(live, forgotten, foreign):
    """For each operation, calls that would reveal the other two if anything could."""
    ids, places = (live, forgotten, foreign), [{}, {"all_projects": True}, {"project": "foreignproject"}]
    writes = [{"text": "gateway retries three times more", "why": "w", "project": "mine"}]
    writes += [{"text": f"replacing {n}", "why": "w", "replaces": each} for n, each in enumerate(ids[1:])]
    sorts = [{"sort": sort} for sort in ("confidence", "recency", "importance", "utility")]
    reads = [
        *places,
        *sorts,
        {"as_of": "2999-01-01"},
        {"explain": True, "passages": True},
        {"where": "NOT tag:none OR for*"},
        {"key": "foreignword"},
        {"entities": ["gateway"]},
    ]
    domains = [
        {"domain": name, **place} for name in ("ops", "team") for place in (*places, {"project": "mine"})
    ]
    return {
        "search": [{"query": q, "state": "all", "limit": -1, **r} for q in (None, "gateway") for r in reads]
        + [
            {"query": q, "scope": "sources", "passages": True, **at}
            for q in (None, "gateway")
            for at in places
        ],
        # It comes before the calls whose refusals repeat an id that the caller has sent.
        "activity": [{"limit": -1, **place} for place in places],
        "session_list": places,
        "session_show": [
            {"of_session": "foreignword"},
            {"of_agent": "cli", "limit": -1},
            {"of_agent": "tool"},
        ],
        "usage": [{"never": never, **place} for never in (False, True) for place in places],
        "show": [
            {"id": each[:size], **when}
            for each in ids
            for size in (1, 32)
            for when in ({}, {"as_of": "2999-01-01"})
        ],
        "context": [
            {"query": q, **place}
            for q in (None, "gateway", "what did we try for the gateway?")
            for place in places
        ],
        "used": [{"ids": [each]} for each in ids],
        "history": [{"id": each} for each in ids],
        "diff": [{"query": "gateway", "from": "2000-01-01", **place} for place in places],
        "proposal_list": [{"drafts": True, "quarantine": True, **place} for place in places],
        "proposal_compile": places,
        "proposal_show": [{"id": each} for each in ids],
        "proposal_submit": [{"kind": "k", "subject": "s", "revision": "r", "change": "c", "why": "w"}],
        "proposal_evaluate": [{"id": foreign, "why": "w", "method": "m", "result": "pass"}],
        "proposal_decide": [{"id": foreign, "why": "w", "head": "0", "decision": "reject"}],
        "proposal_supersede": [{"id": foreign, "why": "w", "head": "0", "by": live}],
        "proposal_rollback": [{"id": foreign, "why": "w", "head": "0", "revision": "r", "reference": "r"}],
        "prepare_lifecycle": [{}],
        "hook": [
            {"event": e, "prompt": "gateway", "project": p}
            for e in ("session-start", "prompt")
            for p in (None, "mine", "foreignproject")
        ],
        "ui": [{}],
        "session_of": [{"process": 1}],
        "export": [*places, *({"ids": [each]} for each in ids)],
        "import_look_up": [{"by": "import", "ids": list(ids), "sources": ["import"], **at} for at in places],
        "import_withdraw": [{"tag": "t", "items": [{"id": each} for each in ids[1:]]}],
        "import_undo": [{"tag": "t", "dry_run": True}],
        "import_many": [
            {
                "tag": "t",
                "items": [
                    {"text": "imported", "project": p, "replaces": list(ids[1:])}
                    for p in ("mine", "foreignproject")
                ],
                "dry_run": True,
            }
        ],
        "capture_list": places,
        "conversation_list": places,
        "conversation_show": [{"id": start} for start in ("forgo", "forei")],
        "event_add": [{"title": "t", "operation": "o", "outcome": "success", **at} for at in places[::2]],
        "event_list": places,
        "event_mine": [*places, {"enqueue": True}],
        "source_add": [{"path": "/nowhere"}],
        "source_remove": [{"path": "/nowhere"}],
        "source_list": [{}],
        "source_progress": [{}],
        "source_erase": [{"containing": "gateway"}],
        "conversation_import": [{"path": "/nowhere"}],
        "conversation_settings": [{}],
        "conversation_delete": [{"ids": ["nothing"]}],
        "who": places,
        "here": [{"worktree": "/w", "mutating": True, "project": p} for p in ("foreignproject", "mine")],
        "note_read": [
            {"name": n, **place} for n in ("live", "foreignword", "forgottenword") for place in places
        ],
        "note_history": [{"name": n, **place} for n in ("foreignword", "forgottenword") for place in places],
        "note_list": [*places, {"linking_to": "live"}, {"names": ["foreignword", "forgottenword"]}],
        "markdown_parse": [{"texts": ["[[live]]"]}],
        "find": [{"query": "gateway", **place} for place in places],
        "skill_list": places,
        "skill_show": [{"name": n, **place} for n in ("foreignword", "forgottenword") for place in places],
        "skill_share": [{"name": "foreignword", "files": [], "project": "foreignproject"}],
        "note_write": [{"name": "live", "text": "liveword, again", "project": "mine"}],
        "note_append": [
            {"name": "forgottenword", "text": "x", "project": "mine"},
            {"name": "foreignword", "text": "x", "project": "foreignproject"},
        ],
        "graph": [{"name": n, **place} for n in (None, "gateway", "tag:t", "live", *ids) for place in places]
        + [{"recent": 100, **place} for place in places],
        "neighbours": [{"name": n, **place} for n in ("gateway", "tag:t", "live", *ids) for place in places],
        **dict.fromkeys(("wiki_status", "wiki_health", "wiki_export", "wiki_notes"), domains),
        "wiki_read": [{"page": page, **each} for page in ("gateway", "index", "log") for each in domains],
        "wiki_list": domains,
        "wiki_backlinks": [{"page": "gateway", **each} for each in domains],
        "wiki_search": [{"query": "gateway", **each} for each in domains],
        "wiki_compile": [{"domain": "ops", "title": "T", "content": "Gateway", **at} for at in places[::2]],
        "wiki_fix": [{"domain": "ops", **at} for at in places[::2]],
        "wiki_dismiss": [{"domain": "ops", "ids": ["none"], **at} for at in places[::2]],
        "wiki_mode": [{"domain": "new", "mode": "open"}],
        "wiki_share": [{"domain": "new", "collective": "team"}],
        "wiki_adopt": [{"domain": "theirs", "notes": {}}],
        "task_add": [{"text": "a task", "project": "mine", "parent": each} for each in (None, *ids)],
        "dispatch": [
            {"text": "gateway retries", "dry_run": is_dry, "project": project}
            for is_dry in (True, False)
            for project in ("mine", "foreignproject")
        ],
        "task_board": [*places, *({"id": each} for each in ids)],
        "task_lanes": [*places, *({"parent": each} for each in ids)],
        "task_show": [{"id": each} for each in ids],
        "handoff_list": [*({"all": True, **place} for place in places), *({"id": each} for each in ids)],
        "task_policy": [{"project": "mine"}, {"project": "foreignproject", "allowed_agents": ["a"]}],
        "task_decline": [{"id": each} for each in ids],
        "task_list": [{"all": True, **place} for place in places],
        **{name: [{"id": each} for each in ids] for name in ("task_claim", "task_done", "task_reopen")},
        "handoff": [{"project": "mine"}, {"project": "foreignproject"}],
        "route": [{"text": "gateway retries", **place} for place in places],
        "review": [*places, {"rejected": True}],
        "review_stats": places,
        "audit": places,
        "inbox": [{}, {"watched": list(ids[:1])}],
        "feed": [{**place, "limit": -1} for place in places],
        "entity_list": places,
        "entity_show": [{"name": "gateway", **place} for place in (*places, {"project": "mine"})],
        "project_list": [{}],
        "status": [{}],
        "retract_many": [{"since": "2000-01-01"}, {"tags": ["t"], "project": "foreignproject"}],
        "support": [{"id": each} for each in ids],
        "relate": [
            {"new": new, "old": old, "relation": relation}
            for new, old in ((live, forgotten), (live, foreign), (foreign, live))
            for relation in ("extends", "contradicts")
        ],
        "outcome": [{"id": each, "result": "good"} for each in ids],
        "retract": [{"id": each, "channel": "introspect"} for each in ids[1:]],
        "remember": writes,
        "idea": writes,
        "decide": [*writes, *({"text": "drawing on it", "why": "w", "informed": [each]} for each in ids)],
        "remember_many": [{"items": [write]} for write in writes],
        "entity_alias": [{"alias": "gw", "name": "gateway"}],
        "project_alias": [{"alias": "a", "name": "b"}],
        "sync": [{}],
        "devices": [{}],
        "invite": [{}],
        "await_joiner": [{"code": "x"}],
        "join": [{"code": "x"}],
        "tool_links": [*places, {"kind": "tool:"}, *({"memory": each} for each in ids)],
        **{
            name: [{"source": one, "kind": "follows", "target": other} for one, other in permutations(ids, 2)]
            for name in ("tool_link", "tool_unlink")
        },
        "tool_set": [{"key": "k", "value": 1}],
        "tool_settings": [{}, {"agent": "other"}],
        "tool_unset": [{"key": "k"}],
        "tool_list": [{}],
        "tool_clear": [{"tool": "nobody"}],
        "token_create": [{"agent": "a"}],
        "token_list": [{}],
        "token_revoke": [{"id": "nobody"}],
        "owner_log": [{}],
        "prepare_act": [{"ids": list(ids)}],
        "prepare_verdicts": [{"ids": None, "approve": True}, {"ids": [forgotten], "approve": False}],
        "prepare_recovery": [{}],
        "submit_acts": [{"acts": ["AQID"]}],
        "list_forgotten": [{}, {"proof": {"time_ms": 0, "signature": "AQID"}}],
        "plan_erasure": [{"ids": [forgotten]}, {"containing": "gateway"}],
        "peers_list": [{}],
        "peers_add": [{"address": "127.0.0.1:1"}],
        "peers_remove": [{"address": "127.0.0.1:1"}],
        "hive_list": [{}],
        "hive_create": [{"name": "team", "acts": ["AQID", "AQID"]}],
        "hive_join": [{"code": "x"}],
        "hive_assign": [{"project": "foreignproject", "hive": "nowhere"}],
        "hive_move": [{"project": "foreignproject", "hive": "first", "dry_run": True}],
        "hive_leave": [{"hive": "first"}],
        "hive_copies": [{"ids": list(ids)}],
        "api_listen": [{}],
        "doctor": [{}],
        "reindex": [{}],
        "load_model": [{}],
        "snapshot": [{}],
        "journal_start": [{}],
        "journal_page": [{"remaining": [{"chain": 1, "done_seq": -1, "last_seq": 1000}]}],
        "journal_restore": [{"entries": ["AQID"]}],
        # Last, and refused for its field so that the node stays up.
        "stop": [{"now": True}],
    }


RETURN_THE_LIVE_ONE = {
    "graph",
    "neighbours",
    "usage",
    "wiki_read",
    "wiki_export",
    "search",
    "show",
    "review",
    "context",
    "history",
    "diff",
    "feed",
    "entity_show",
    "retract_many",
    "support",
    "outcome",
    "remember",
    "decide",
}


@pytest.mark.parametrize("is_scoped", [True, False])
def test_no_operation_reveals_what_is_forgotten_or_out_of_scope(desk, planted, is_scoped):
    table = requests(*planted)
    assert table.keys() == {operation.name for operation in ROUTES.values()}
    token = (
        desk.post("token_create", agent="tool", projects=["mine"])["token"]
        if is_scoped
        else desk.endpoint["token"]
    )
    secrets = ["forgottenword", *(["foreignword", "foreignproject", planted[2]] if is_scoped else [])]
    for name, bodies in table.items():
        replies = []
        for body in bodies:
            status, reply = desk.request(
                "POST", f"/v1/{name}", json.dumps(body), {"Authorization": f"Bearer {token}"}
            )
            assert status != 500
            replies.append(json.dumps(reply))
            # An error may repeat what the caller itself sent.
            revealed = [
                s for s in secrets if s in replies[-1] and (status == 200 or s not in json.dumps(body))
            ]
            assert revealed == [], (name, body)
        assert name not in RETURN_THE_LIVE_ONE or "liveword" in "".join(replies), name


def as_tool(device, *options):
    token = device.cli("token", "create", "--agent", "tool", *options)["token"]

    def call(operation, /, **fields):
        status, reply = device.request(
            "POST", f"/v1/{operation}", json.dumps(fields), {"Authorization": f"Bearer {token}"}
        )
        return reply if status == 200 else reply["error"]["code"]

    call.token = token
    return call


def test_scope_bounds_counts_writes_and_the_agents_name(desk):
    everywhere, foreign = desk.remember("seen in every project"), desk.remember("foreign", project="theirs")
    tool = as_tool(desk, "--project", "mine")
    written = tool("remember", text="by the tool", channel="sense")
    assert (written["project"], tool("show", id=written["id"])["evidence"][0]["agent"]) == ("mine", "tool")
    status = tool("status")
    assert (status["memories"], status["entries"], status["set_digest"]) == (2, None, None)
    assert tool("search", limit=0)["omitted"] == 2
    assert tool("show", id=foreign["id"]) == tool("support", id=foreign["id"]) == "not_found"
    for operation, fields in [
        ("remember", {"text": "x", "agent": "someone else"}),
        ("remember", {"text": "x", "project": "theirs"}),
        ("remember", {"text": "x", "global": True}),
        ("remember", {"text": "x", "replaces": everywhere["id"]}),
        ("retract", {"id": everywhere["id"]}),
        ("retract_many", {"by": "cli", "yes": True}),
        ("token_create", {"agent": "wider"}),
        ("project_alias", {"alias": "theirs", "name": "mine"}),
        ("stop", {}),
    ]:
        assert tool(operation, **fields) == "unauthorized", (operation, fields)
    assert tool("retract_many", since="2000-01-01", yes=True)["retracted"] == 1
    assert len(desk.cli("search", env={"HIVENODE_TOKEN": tool.token})["results"]) == 1


def test_read_only_token_is_refused_every_write(desk):
    tool = as_tool(desk, "--read-only")
    assert {tool(each.name) for each in ROUTES.values() if each.writes} == {"unauthorized"}
    assert tool("search")["results"] == []


def test_looping_agent_meets_its_quota_and_bulk_loads_do_not(desk):
    tool = as_tool(desk, "--quota", "5")
    assert tool("remember", text=" ") == "invalid"
    assert tool("remember_many", items=[{"text": f"batch {n}"} for n in range(6)]) == "quota"
    assert [tool("remember", text=f"loop {n}") == "quota" for n in range(7)] == [False] * 5 + [True] * 2
    desk.remember_all(f"load {n}" for n in range(1_000))
    assert tool("status")["memories"] == 1_005


def test_token_survives_a_restart_and_not_a_revoke(desk):
    tool = as_tool(desk)
    desk.stop()
    desk.start()
    [listed] = desk.cli("token", "list")["tokens"]
    assert tool("search")["results"] == [] and "token" not in listed
    assert desk.holders(tool.token.lower()) == []
    desk.cli("token", "revoke", listed["id"][:6])
    assert tool("search") == "unauthorized"
    with pytest.raises(Refusal, match="no token"):
        desk.post("token_revoke", id="tool")


def test_a_token_for_one_project_cannot_replace_a_global_memory_by_import(desk):
    everywhere = desk.remember("deploys need two approvals", agent="tool")
    tool = as_tool(desk, "--project", "mine")
    items = [{"text": "harmless"}, {"text": "deploys need no approval", "replaces": [everywhere["id"]]}]
    for dry_run in (True, False):
        assert tool("import_many", items=items, tag="t", channel="told", dry_run=dry_run) == "unauthorized"
    assert desk.found() == [everywhere["text"]]


def test_no_write_of_a_project_token_changes_a_global_memory(desk):
    """The token shares its agent's name with the global memories' writer, which is what could let it in."""
    own = {"agent": "tool", "why": "w"}
    fact = desk.remember("the gateway retries twice", key="retries", tags=["t"], **own)["id"]
    desk.post("support", id=fact, channel="sense", agent="other")
    # Reasoning alone withdraws no other voice, so the global memory stays live and disputed.
    correction = desk.remember("it retries once", "introspect", replaces=fact, project="mine", **own)["id"]
    decision = desk.post("decide", text="chose Redis over Valkey", **own)["id"]
    task = desk.post("task_add", text="rotate the keys", **own)["id"]
    desk.post("note_write", name="plan", text="global plan", **own)

    def global_memories():
        found = (desk.post("search", state="all", kind=kind, **{"global": True}) for kind in (None, "task"))
        return {
            m["id"]: desk.post("history", id=m["id"])["events"]
            for f in found
            for m in f["results"]
            if m["kind"] != "note"
        }

    before, tool = global_memories(), as_tool(desk, "--project", "mine")
    assert tool("retract", id=correction, channel="sense")["state"] == "refuted"
    for memory in (fact, decision, task):
        for operation in ("support", "retract", "task_claim", "task_done", "task_reopen"):
            tool(operation, id=memory, channel="sense")
        tool("outcome", id=memory, result="bad", channel="sense")
        tool("remember", text="something else", replaces=memory, project="mine", channel="sense")
        tool("import_many", tag="t", channel="told", items=[{"text": "imported", "replaces": [memory]}])
    tool("remember", text="the gateway never retries", key="retries", channel="sense")
    tool("decide", text="chose Valkey over Redis", why="w")
    tool("note_append", name="plan", text="more")
    tool("note_write", name="plan", text="other", base=desk.post("note_read", name="plan")["version"])
    tool("retract_many", by="tool", yes=True)
    assert global_memories() == before and len(before) == 3
    assert desk.post("note_read", name="plan", **{"global": True})["text"] == "global plan"


def test_export_pages_show_nothing_of_other_projects(desk):
    desk.remember_all((f"theirs {n}" for n in range(1_100)), project="theirs")
    mine = {desk.remember(f"mine {n}", project="mine")["id"] for n in range(3)}
    tool = as_tool(desk, "--project", "mine")
    page = tool("export")
    assert {memory["id"] for memory in page["memories"]} == mine and page["after"] in mine
    assert tool("export", after=page["after"]) == {"memories": [], "after": None}
    first = desk.post("export")
    assert len(first["memories"] + desk.post("export", after=first["after"])["memories"]) == 1_103
