"""The API for other machines, and the commands, hooks and clients that use it without a home."""

import http.client
import json
import socket
from contextlib import closing
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import anyio
import httpx2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from mcp import Client as McpClient
from mcp.client.streamable_http import streamable_http_client

from hivenode.cli.client import Client, HivenodeError
from hivenode.node import limits
from tests.harness import eventually, git
from tests.node.hives.people import create_hive

SHOP = "example.invalid/shop"


class Served:
    def __init__(self, device, *options):
        self.device = device
        self.url = device.cli("start", "--api-listen", "127.0.0.1:0", *options)["remote_api"]
        self.token = device.post("token_create", agent="ci", projects=[SHOP])["token"]
        self.variables = {"HIVENODE_URL": self.url, "HIVENODE_TOKEN": self.token}

    def request(self, path="/v1/search", token=None, method="POST", body="{}", **headers):
        with closing(http.client.HTTPConnection(urlsplit(self.url).netloc)) as connection:
            connection.request(
                method, path, body, {"Authorization": f"Bearer {token or self.token}", **headers}
            )
            response = connection.getresponse()
            response.body = response.read()
            return response


@pytest.fixture
def served(desk):
    return Served(desk)


@pytest.fixture
def job(served, new_device):
    """A machine with no home, as a CI job is."""
    device = new_device("job")
    device.env |= served.variables
    return device


def test_it_is_off_by_default_is_kept_and_can_be_turned_off(desk):
    assert desk.status()["remote_api"] is None
    served = Served(desk)
    desk.stop()
    assert desk.start().status()["remote_api"] == served.url and served.request().status == 200
    assert desk.cli("start", "--api-listen", "off")["remote_api"] is None
    with pytest.raises(ConnectionRefusedError):
        served.request()


def test_only_a_scoped_token_in_date_is_taken_and_never_for_an_owners_verb(served, desk):
    brief = desk.post("token_create", agent="brief", expires_seconds=0.05)["token"]
    wide = desk.cli("token", "create", "--agent", "wide", "--expires", "2h")
    code = desk.cli("ui", "--no-open")["url"].partition("=")[2]
    eventually(lambda: served.request(token=brief).status == 401)
    assert wide["expires"] and served.request(token=wide["token"]).status == 200
    refused = served.request(token=desk.endpoint["token"])
    assert (refused.status, refused.headers["WWW-Authenticate"][:6]) == (401, "Bearer")
    assert served.request("/sign-in", code).status != 200
    for operation in ("prepare_act", "token_create", "invite", "stop", "hive_list", "api_listen", "snapshot"):
        assert b"cannot call" in served.request(f"/v1/{operation}", wide["token"]).body


def test_a_foreign_host_or_origin_is_refused(desk):
    served = Served(desk, "--api-name", "Hive.Example.Invalid")
    own = urlsplit(served.url).netloc
    for path in ("/v1/search", "/mcp"):
        foreign = [
            {"Host": "rebound.invalid"},
            {"Origin": "http://page.invalid"},
            {"Origin": "null"},
            {"Host": "["},
        ]
        assert [served.request(path, **headers).status for headers in foreign] == [403] * 4
    assert (
        served.request(Host="hive.example.invalid").status
        == served.request(Origin=f"http://{own}").status
        == 200
    )


def test_failed_attempts_are_limited_and_lock_no_valid_token_out(served):
    responses = [served.request(token=f"guess{n}") for n in range(limits.FAILED_ATTEMPTS + 2)]
    assert [each.status for each in responses] == [401] * limits.FAILED_ATTEMPTS + [429] * 2
    assert int(responses[-1].headers["Retry-After"]) > 0 and served.request().status == 200


def certificate_for_localhost(file):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "localhost")])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False).sign(
        key, hashes.SHA256()
    )
    pem = serialization.Encoding.PEM
    file.write_bytes(
        signed.public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return file


def test_an_open_address_needs_tls_or_a_proxy_and_a_refusal_changes_nothing(served, desk, job, tmp_path):
    assert "in the clear" in desk.refused("start", "--api-listen", "0.0.0.0:0")["message"]
    assert "in the clear" in desk.refused("start", "--api-listen", "100.64.0.9:0")["message"]
    assert (
        "PEM"
        in desk.refused("start", "--api-listen", "127.0.0.1:0", "--api-cert", tmp_path / "none")["message"]
    )
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            desk.refused("start", "--api-listen", f"127.0.0.1:{taken.getsockname()[1]}")["code"]
            == "unavailable"
        )
    assert served.request().status == 200

    certificate = certificate_for_localhost(tmp_path / "own.pem")
    job.env |= Served(desk, "--api-cert", certificate, "--api-name", "localhost").variables
    assert job.env["HIVENODE_URL"].startswith("https://localhost:")
    assert "certificate" in job.refused("search")["message"]
    assert job.cli("search", env={"SSL_CERT_FILE": str(certificate)})["results"] == []


def test_commands_and_hooks_need_no_home_and_see_no_local_memory(desk, job, repository):
    create_hive(desk, "team", SHOP)
    (repository / "src/tax.py").write_text("RATE = 20\n")
    git(repository, "add", ".")
    desk.cli("remember", "Never round in src/tax.py", "--channel", "told", cwd=repository)
    desk.remember("this desk needs the proxy", local=True)

    written = job.cli("remember", "src/tax.py fails on leap days", "--channel", "sense", cwd=repository)
    reading = {"tool_name": "Read", "tool_input": {"file_path": "src/tax.py"}, "cwd": str(repository)}

    assert (written["hive"], written["anchors"]) == ("team", [])
    assert "Never round" in job.hook("pre-tool", "--agent", "claude-code", session_id="one", **reading)
    briefing = job.hook("session-start", session_id="two", cwd=str(repository))
    assert "leap days" in briefing and "proxy" not in briefing + job.run("search", "--all-projects").stdout
    assert job.refused("remember", "mine", "--local")["code"] == job.refused("start")["code"] == "invalid"
    assert "on its machine" in job.refused("doctor")["message"]
    assert job.env["HIVENODE_URL"] in job.run("status").stdout and not job.path.exists()


def test_trouble_is_named(desk, job):
    assert "HIVENODE_TOKEN" in job.refused("search", env={"HIVENODE_TOKEN": ""})["message"]
    assert "not a URL" in job.refused("search", env={"HIVENODE_URL": "desk:7422"})["message"]
    assert job.cli("search", env={"HIVENODE_URL": f" {job.env['HIVENODE_URL']}/mcp/\n"})["results"] == []
    desk.cli("token", "revoke", "ci")
    assert "revoked" in job.hook("session-start", session_id="one")
    desk.stop()
    assert "cannot be reached" in job.refused("search")["message"] and "not answering" in job.hook(
        "prompt", prompt="hi"
    )


def test_setup_connects_a_client_that_is_passed_no_variables(served, job, repository, tmp_path):
    user = {"HOME": str(tmp_path / "user")}
    served.device.remember("prices are in cents", project=SHOP)
    job.cli("setup", "claude", env=user)
    job.env = {"HIVENODE_HOME": str(job.path)}
    assert "cents" in job.hook("session-start", session_id="one", cwd=str(repository))
    assert sorted(path.name for path in job.path.iterdir()) == ["remote.json", "setup.json"]
    assert served.token not in (tmp_path / "user/.claude.json").read_text()


def test_the_python_client_covers_tasks_notes_handoffs_and_relations(served):
    one, other = (Client(url=served.url, token=served.token, session=name) for name in ("one", "other"))
    task = one.claim_task(one.add_task("rotate the key").id)
    with pytest.raises(HivenodeError) as refused:
        other.claim_task(task.id)
    note = one.write_note("plan", "first\n")
    other.append_note("plan", "last")
    one.write_note("plan", "zeroth\nfirst\n", base=note.version)
    new, old = (one.remember(text, channel="sense") for text in ("deploys need a tag", "releases are weekly"))

    assert (refused.value.code, one.handoff("out of time").released) == ("conflict", [task.id])
    assert "out of time" in other.context().text and other.finish_task(task.id).status == "done"
    assert (other.list_tasks(), other.reopen_task(task.id).status) == ([], "open")
    assert (other.read_note("plan").text, len(other.list_notes())) == ("zeroth\nfirst\nlast\n", 1)
    assert one.relate(new.id, old.id, "extends").related[0].id == old.id


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_sdks_own_client_works_through_mcp(served, mode):
    async def session(*calls):
        async with (
            httpx2.AsyncClient(
                headers={"Authorization": f"Bearer {served.token}"}, trust_env=False, verify=False
            ) as http,
            McpClient(streamable_http_client(f"{served.url}/mcp", http_client=http), mode=mode) as client,
        ):
            schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
            assert {"project"} == {"project", "folder", "local", "files"} & set(
                schemas["remember"]["properties"]
            )
            return [await client.call_tool(*call) for call in calls]

    saved, _, refused = anyio.run(
        session,
        ("remember", {"text": "the queue is NATS", "channel": "sense"}),
        ("handoff", {"text": "half way"}),
        ("search", {"project": "diary"}),
    )
    (briefing,) = anyio.run(session, ("context", {}))

    assert saved.structured_content["project"] == SHOP and refused.is_error
    assert "half way" in briefing.content[0].text and "NATS" in briefing.content[0].text


def test_mcp_keeps_the_transports_rules(served):
    def send(message, **headers):
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            **headers,
        }
        return served.request(
            "/mcp",
            body=message if isinstance(message, str) else json.dumps({"jsonrpc": "2.0", **message}),
            **headers,
        )

    greeting = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "raw", "version": "1"},
    }
    hello = send({"id": 1, "method": "initialize", "params": greeting})
    session = {"Mcp-Session-Id": hello.headers["Mcp-Session-Id"]}
    assert json.loads(hello.body)["result"]["protocolVersion"] == "2025-06-18"
    assert b"shared with other agents" in hello.body and b"`local`" not in hello.body
    assert send({"method": "notifications/initialized"}, **session).status == 202
    assert send({"id": 2, "method": "tools/list"}, **{"MCP-Protocol-Version": "1999-01-01"}).status == 400
    assert (send("{").status, served.request("/mcp", "wrong").status) == (400, 401)
    assert served.request("/mcp", method="GET", body=None).status == 405
    assert served.request("/mcp", method="DELETE", body=None, **session).status == 204


def test_the_dashboard_can_be_opened_from_another_device(served, desk):
    desk.remember("the queue is NATS"), desk.remember("this desk needs the proxy", local=True)
    url, _, code = desk.cli("ui", "--remote")["url"].partition("/#code=")
    assert url == served.url and served.request("/", "none", "GET", None).status == 200
    token = json.loads(served.request("/sign-in", code).body)["token"]
    assert [each["text"] for each in json.loads(served.request(token=token).body)["results"]] == [
        "the queue is NATS"
    ]
    assert served.request("/v1/token_create", token).status == served.request("/mcp", token).status == 401
    assert desk.request("POST", "/v1/search", "{}", {"Authorization": f"Bearer {token}"})[0] == 401
