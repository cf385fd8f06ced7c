"""The examples in the guide to working without a node, each run in a network namespace that has no node."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.harness import CHECKOUT, git, namespaces
from tests.real.clients.headless import ClaudeCode
from tests.real.clients.installer import install_pydantic_ai
from tests.real.clients.model import Call, OwnCall, ScriptedModel

GUIDE = (CHECKOUT / "docs/how-to/work-without-a-node.md").read_text()
SHOP, FACT, QUESTION = "example.invalid/shop", "staging db port is 5433", "which db port does staging use?"
SAVING = Call("remember", text="the queue is NATS", channel="sense")

SDK_CLIENT = """
import os, anyio, httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

async def main():
    http = httpx2.AsyncClient(headers={"Authorization": "Bearer " + os.environ["HIVENODE_TOKEN"]})
    transport = streamable_http_client(os.environ["HIVENODE_URL"] + "/mcp", http_client=http)
    async with Client(transport) as client:
        await client.call_tool("remember", {"text": "the queue is NATS", "channel": "sense"})
        print((await client.call_tool("search", {"query": "staging"})).content[0].text)

anyio.run(main)
"""


def example(language, containing=""):
    blocks = re.findall(rf"(?ms)^```{language}\n(.*?)^```", GUIDE)
    (block,) = (each for each in blocks if containing in each)
    return block


class FarMachine:
    """It can reach the node's address and nothing else, and has only the two variables."""

    def __init__(self, prefix, device):
        self.prefix = prefix
        started = device.cli("start", "--api-listen", "10.78.0.1:7422", "--api-behind-proxy")
        token = device.cli("token", "create", "--agent", "ci", "--project", SHOP, "--expires", "1h")["token"]
        self.variables = {"HIVENODE_URL": started["remote_api"], "HIVENODE_TOKEN": token}
        self._path = f"{Path(device.executable).parent}:{os.defpath}"

    def run(self, *command, cwd="/", **variables):
        # Nothing can be made under this home.
        environment = {"PATH": self._path, "HOME": os.devnull, **self.variables, **variables}
        done = subprocess.run(
            [*self.prefix, *command], cwd=cwd, env=environment, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.fixture
def far(device, network):
    device.cli("remember", FACT, "--channel", "sense", "--project", SHOP)
    with namespaces(*network, "unshare", "--net") as holder:
        prefix = ("nsenter", f"--target={holder}", "--user", "--net", "--preserve-credentials")
        near_end = (
            f"ip link add far up type veth peer name eth0 netns {holder}; ip addr add 10.78.0.1/24 dev far"
        )
        far_end = "ip link set lo up; ip addr add 10.78.0.2/24 dev eth0; ip link set eth0 up"
        for place, script in ((network, near_end), (prefix, far_end)):
            subprocess.run([*place, "sh", "-ec", script], check=True)
        yield FarMachine(prefix, device)


def assert_saved_by_the_token(device):
    (saved,) = device.cli("search", "NATS", "--project", SHOP)["results"]
    (voice,) = device.cli("show", saved["id"])["evidence"]
    assert (saved["project"], voice["agent"]) == (SHOP, "ci")


def test_the_sdks_own_client(far, device):
    assert FACT in far.run(sys.executable, "-c", SDK_CLIENT)
    assert_saved_by_the_token(device)


def test_claude_code_through_mcp_over_http(far, device, commands, repository, tmp_path):
    claude = ClaudeCode(commands, tmp_path / "user", far.prefix)
    path = f"{commands}:{claude.environment('')['PATH']}"
    far.run("sh", "-ec", example("sh", "claude mcp add"), cwd=repository, HOME=str(claude.home), PATH=path)

    script = [Call("search", query=QUESTION), SAVING]
    run = claude.run(repository, "look it up", script, ["--allowedTools=mcp__hivenode"])

    assert FACT not in run.requests[0].text and FACT in run.requests[1].text
    assert_saved_by_the_token(device)


def test_claude_code_after_setup_has_its_hooks_too(far, device, commands, repository, tmp_path):
    claude = ClaudeCode(commands, tmp_path / "user", far.prefix)
    far.run("hivenode", "setup", "claude", HOME=str(claude.home))

    run = claude.run(repository, QUESTION, [SAVING])

    assert run.requests[0].text.count(FACT) == 1 and not list(claude.home.rglob("device.json"))
    assert_saved_by_the_token(device)


def test_the_ci_job(far, device, repository):
    device.cli("remember", "the upload tests are flaky", "--channel", "sense", "--project", SHOP)
    git(repository, "commit", "--allow-empty", "-m", "Break the tests")
    job = YAML(typ="safe").load(example("yaml"))["jobs"]["test"]
    steps = [step["run"] for step in job["steps"] if "hivenode" in step.get("run", "")]

    printed = [far.run("sh", "-ec", step, cwd=repository) for step in steps]

    (task,) = device.cli("task", "list", "--project", SHOP)["tasks"]
    assert job["env"].keys() == far.variables.keys() and "the upload tests" in printed[0]
    assert re.fullmatch(r"Fix the tests that fail at [0-9a-f]+", task["text"])


def test_the_containers_command(far):
    lines = dict(line.split(" ", 1) for line in example("dockerfile").splitlines())
    assert FACT in far.run(*json.loads(lines["ENTRYPOINT"]), *json.loads(lines["CMD"]))


def test_the_agent_framework(far):
    with ScriptedModel(far.prefix, [OwnCall("search", query=QUESTION), "It is 5433."]) as model:
        printed = far.run(
            install_pydantic_ai(),
            "-c",
            example("python"),
            AGENT_MODEL="anthropic:scripted",
            ANTHROPIC_BASE_URL=model.url,
            ANTHROPIC_API_KEY="not-a-key",
        )
    assert printed.endswith("It is 5433.\n") and FACT in model.requests[-1].text
