"""Every operation of a real node, called as its OpenAPI document describes it, or nearly so.

The invariant: no reply is a fault, each fits its schema, a refusal gives a cause and a next step, and a
request that breaks its schema is refused. Afterwards the node's log has no traceback, `doctor` finds no
damage, and a peer that was connected throughout has the same entries and views.

The long profile draws a new seed, which a failure shows. `FUZZ_SEED` replays it, though ids differ each time.
"""

import json
import os
import re
from collections import Counter
from random import Random

import pytest
from hypothesis import settings
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from fuzz.api.confinement import LEFT_OUT, pinned_values, unpinned_places
from fuzz.api.requests import SENTENCES, Requests
from tests.harness import git, synced

# A round calls each operation once.
ROUNDS = 4 if settings().derandomize else settings().max_examples // 10
PROJECT = "example.invalid/shop"
# Each of these reads the whole store, and has hardly any input. They are called in one round of ten.
HEAVY = ("doctor", "reindex", "snapshot", "sync")
PROPOSAL = {"kind": "prompt", "subject": "a.md", "revision": "2", "why": "so"}
OPENING = [
    *(("remember", {"text": text, "channel": "sense", "entities": ["Postgres"]}) for text in SENTENCES[:4]),
    ("decide", {"text": "Deploy on Mondays", "why": "it is quiet", "project": PROJECT}),
    ("task_add", {"text": "Run the migration", "project": PROJECT}),
    ("note_write", {"name": "plan", "text": SENTENCES[6]}),
    ("wiki_compile", {"domain": "shop", "title": "Plan", "content": SENTENCES[6], "entities": ["Postgres"]}),
    ("skill_share", {"name": "plan", "files": [{"path": "SKILL.md", "text": SENTENCES[7]}]}),
    ("here", {"agent": "codex", "session": "tester", "project": PROJECT, "class": "qa"}),
]


def schema_in(part):
    return part["content"]["application/json"]["schema"]


class Fuzzer:
    def __init__(self, device, pinned, random):
        _, document = device.request("GET", "/openapi.json")
        assert not unpinned_places(document, pinned), "pin each of these in fuzz/api/confinement.py"
        self.operations = {
            path["post"]["operationId"]: path["post"]
            for path in document["paths"].values()
            if path["post"]["operationId"] not in LEFT_OUT
        }
        self.requests = Requests(document["components"]["schemas"], pinned, random)
        self.accepted = Counter()
        # The first example of each kind of fault.
        self.faults = {}
        self._device, self._validator = device, Draft202012Validator(document)

    def _flaw(self, part, value):
        return best_match(self._validator.evolve(schema=schema_in(part)).iter_errors(value))

    def call(self, name, request, token=None):
        operation, headers = self.operations[name], {"Authorization": f"Bearer {token}"} if token else {}
        status, reply = self._device.request("POST", f"/v1/{name}", json.dumps(request), headers)
        if fault := self._fault(operation, request, status, reply):
            self.faults.setdefault(f"{name}: {fault}", f"{request!a:.1500} gave {reply!a:.500}")
        elif status == 200:
            self.accepted[name] += 1
            self.requests.learn(name, request, reply)
        return reply

    def _fault(self, operation, request, status, reply):
        if flaw := self._flaw(operation["responses"]["200" if status == 200 else "default"], reply):
            return f"the reply breaks `{flaw.validator}` at {flaw.json_path}"
        if status == 200:
            flaw = self._flaw(operation["requestBody"], request)
            return flaw and f"it accepted a request that breaks `{flaw.validator}` at {flaw.json_path}"
        if status == 500:
            return "the node met a fault"
        if not re.search(r"\S.*[;:,.] \S", reply["error"]["message"], re.DOTALL):
            return "the refusal lacks a cause or a next step"
        return None


def start_with_one_of_each(fuzzer):
    """Make the requests that chance would seldom get right, so that later ones can be changes to them."""
    for name, request in OPENING:
        fuzzer.call(name, request)
    old, new = (
        fuzzer.call("decide", {"text": f"Use {each}", "why": "so"})["id"] for each in ("tabs", "spaces")
    )
    fuzzer.call("outcome", {"id": old, "result": "good"})
    fuzzer.call("relate", {"new": new, "old": old, "relation": "distinct"})
    first, second = (fuzzer.call("proposal_submit", PROPOSAL | {"change": each})["id"] for each in "ab")
    about = {"id": first, "why": "so"}
    evaluation = fuzzer.call("proposal_evaluate", about | {"method": "replay", "result": "pass"})["event"]
    acceptance = {"head": first, "decision": "accept", "considered": [evaluation]}
    head = fuzzer.call("proposal_decide", about | acceptance)
    head = fuzzer.call("proposal_supersede", about | {"head": head["head"], "by": second})
    fuzzer.call("proposal_rollback", about | {"head": head["head"], "revision": "2", "reference": "abc"})


def test_no_request_harms_the_node(desk, laptop, repository, tmp_path):
    seed = int(os.environ.get("FUZZ_SEED") or (0 if settings().derandomize else Random().getrandbits(32)))
    print(f"FUZZ_SEED={seed}")
    random = Random(seed)
    pinned = pinned_values(tmp_path, repository, laptop.status()["addresses"][0])
    git(repository, "add", ".")
    for role in ("evaluator", "decider"):
        desk.cli("owner", "grant", "desk", "cli", role)
    fuzzer = Fuzzer(desk, pinned, random)
    start_with_one_of_each(fuzzer)

    scopes = [{}, {"projects": [PROJECT]}, {"projects": ["lab"], "read_only": True}]
    for number in range(ROUNDS):
        if number == ROUNDS // 2:
            # A node with several hives routes each request by other code.
            desk.cli("hive", "create", "team")
            desk.post("hive_assign", project="lab", hive="team")
        # A round may revoke these, so each has its own.
        tokens = [desk.post("token_create", agent="tool", **scope) for scope in scopes]
        for name in random.sample(sorted(fuzzer.operations), len(fuzzer.operations)):
            if name not in HEAVY or number % 10 == 3:
                request = fuzzer.requests.draw(name, schema_in(fuzzer.operations[name]["requestBody"]))
                fuzzer.call(name, request, random.choice(tokens)["token"] if random.random() < 0.3 else None)
        for token in desk.post("token_list")["tokens"]:
            desk.post("token_revoke", id=token["id"])

    print("Never accepted:", *sorted(fuzzer.operations.keys() - fuzzer.accepted.keys()))
    if fuzzer.faults:
        pytest.fail("\n".join(f"{kind}\n    {case}" for kind, case in fuzzer.faults.items()), pytrace=False)
    # Otherwise the requests have stopped getting past the first checks, and little is being tested.
    assert len(fuzzer.accepted) > 0.6 * len(fuzzer.operations)
    synced(desk, laptop)
    for device in (desk, laptop):
        assert [each for each in device.post("doctor")["findings"] if each["severity"] == "error"] == []
        assert not any("Traceback" in log.read_text() for log in device.path.glob("node.log*"))
