import json

import pytest

from hivenode.crdt import limits as format_limits
from hivenode.node import limits
from hivenode.node.api.routes import ROUTES
from hivenode.node.handlers import HANDLERS
from hivenode.node.schema.operation import OPERATIONS
from tests.harness import Refusal


def test_every_operation_has_a_handler_and_is_documented(shared):
    assert HANDLERS.keys() == OPERATIONS.keys()
    status, document = shared.request("GET", "/openapi.json", headers={"Authorization": None})
    assert status == 200
    assert document["paths"].keys() == {f"/v1/{operation.name}" for operation in ROUTES.values()}
    schemas = document["components"]["schemas"]
    references = {part.split('"')[0] for part in json.dumps(document).split("#/components/schemas/")[1:]}
    assert references <= schemas.keys()
    assert (schemas["Remember"]["required"], schemas["Remember"]["additionalProperties"]) == (["text"], False)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": None}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": "Bearer \xe9"}, 401),
        ({"Host": "attacker.example"}, 403),
        ({"Origin": "https://attacker.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost.attacker.example:80"}, 403),
        ({"Host": "localhost:8080", "Origin": "http://localhost:3000"}, 403),
    ],
)
def test_guard_holds_on_every_operation(shared, headers, status):
    for operation in ROUTES.values():
        answered, reply = shared.request("POST", f"/v1/{operation.name}", "{}", headers)
        assert (answered, reply["error"]["code"]) == (status, "unauthorized")


@pytest.mark.parametrize(
    ("operation", "body", "code", "says"),
    [
        (
            "remember",
            '{"text": "x", "chanel": "sense"}',
            "invalid",
            "the fields are: agent, session, channel",
        ),
        ("remember", '{"text": "x", "channel": "saw"}', "invalid", "one of act, introspect, sense, told"),
        ("remember", '{"text": "\\ud800"}', "invalid", "Unicode"),
        ("remember", b'{"text": "\xff"}', "invalid", "Unicode"),
        ("remember", '{"text": " \\u200b\\n"}', "invalid", "empty"),
        ("remember", '{"text": "x", "project": ""}', "invalid", "`project` is empty"),
        ("remember", '{"text": "x", "tags": [" "]}', "invalid", "empty"),
        ("remember", '{"text": "x", "replaces": ""}', "invalid", "not a memory's id"),
        ("remember", '{"text": "x", "replaces": "abcdef012345"}', "not_found", "hivenode search"),
        ("remember", json.dumps({"text": "x" * 32_001}), "too_large", "32,000 characters"),
        ("remember", "[" * 100_000, "invalid", "object"),
        ("remember", "text=x", "invalid", "JSON"),
        ("remember_many", '{"items": [{"text": "x", "role": "boss"}]}', "invalid", "one of cron"),
        ("remember_many", json.dumps({"items": [{"text": "x"}] * 1_001}), "too_large", "1,000 items"),
        ("search", '{"min_confidence": NaN}', "invalid", "JSON"),
        ("search", '{"min_confidence": 1e999}', "invalid", "min_confidence"),
        ("search", '{"tag": ""}', "invalid", "`tag` is empty"),
        ("search", '{"as_of": "yesterday"}', "invalid", "ISO 8601"),
        ("export", '{"after": "xyz"}', "invalid", "`after`: Expected `str` matching regex '^[0-9a-f]{32}$'"),
        ("source_add", '{"path": "notes"}', "invalid", "`path`: Expected `str` matching regex '^/"),
        ("proposal_evaluate", '{"metrics": {" ": 1}}', "invalid", "a key of `metrics` is empty"),
        ("proposal_evaluate", json.dumps({"metrics": dict.fromkeys(range(33), 1)}), "too_large", "32 items"),
        ("submit_acts", '{"acts": ["AQID"]}', "unauthorized", "nothing was stored"),
        ("nonsense", "{}", "not_found", "openapi"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_request_is_explained_and_changes_nothing(shared, operation, body, code, says):
    before = shared.digests()
    status, reply = shared.request("POST", f"/v1/{operation}", body)
    assert (400 <= status < 500, reply["error"]["code"]) == (True, code)
    assert says in reply["error"]["message"]
    assert shared.digests() == before


def test_oversized_request_is_refused_before_it_is_read(shared):
    status, reply = shared.request(
        "POST", "/v1/remember", None, {"Content-Length": str(limits.REQUEST_BYTES + 1)}
    )
    assert (status, reply["error"]["code"]) == (413, "too_large")


def test_body_may_be_empty_or_start_with_a_byte_order_mark(shared):
    assert shared.request("POST", "/v1/status")[0] == 200
    assert shared.request("POST", "/v1/search", b'\xef\xbb\xbf{"query": "x"}\r\n')[0] == 200


def test_remember_many_stores_all_or_none(shared):
    before = shared.digests()
    with pytest.raises(Refusal, match=r"items\[1\]"):
        shared.post("remember_many", items=[{"text": "fine"}, {"text": " "}])
    assert shared.digests() == before
    items = [{"text": "twice in one batch", "channel": "sense", "agent": agent} for agent in "ab"]
    results = shared.post("remember_many", items=items)["results"]
    assert [memory["confidence"] for memory in results] == pytest.approx([0.581802] * 2, abs=1e-4)


def test_reply_says_whether_a_memory_will_reach_context(shared):
    guess = shared.post("remember", text="perhaps the cache is cold")
    assert (guess["state"], guess["in_context"]) == ("ungrounded", False)
    assert "channel" in guess["not_in_context_because"]
    assert shared.post("support", id=guess["id"], channel="sense")["in_context"] is True
    assert (
        shared.post("retract", id=guess["id"], channel="sense")["not_in_context_because"] == "it is refuted"
    )


def test_ambiguous_prefix_is_refused(shared):
    ids = [shared.remember(f"one of many {n}")["id"] for n in range(17)]
    common = next(digit for digit in "0123456789abcdef" if sum(i.startswith(digit) for i in ids) > 1)
    with pytest.raises(Refusal, match="several"):
        shared.post("show", id=common)
    assert shared.post("show", id=ids[0][:9].upper())["id"] == ids[0]


def test_peers_accept_whatever_the_api_accepts(desk, laptop):
    longest = "\U0001f41d" * format_limits.NAME_CHARS
    desk.remember(
        "\U0001f41d" * format_limits.TEXT_CHARS,
        why="\U0001f41d" * format_limits.WHY_CHARS,
        tags=[f"{n:02}{longest[2:]}" for n in range(format_limits.TAGS)],
        project="\U0001f41d" * format_limits.PROJECT_CHARS,
        agent=longest,
        session=longest,
    )
    desk.remember("nul \0 escape \x1b[31m and \uffff")
    laptop.post("sync")
    assert laptop.digests() == desk.digests()
    assert laptop.found("escape") == ["nul \0 escape \x1b[31m and \uffff"]
    assert laptop.status()["memories"] == 2
