"""Short sessions of agents, and all that goes on around them.

Every session has a name, an agent and a query word that the node has never seen, and some have such a project
and token too. So anything that the node keeps for each of those, with no bound, grows for the whole run.
"""

import http.client
import json
import random
import socket
from contextlib import closing

import pytest

from tests.faults.erasing import Eraser
from tests.harness import Refusal, eventually, git
from tests.node.hives.people import create_hive, hives_of
from tests.node.sources.transcripts import ClaudeTranscript

ARCHIVE_MEGABYTES = 1

_WORDS = [
    f"{start}{end}"
    for start in (
        "cache",
        "queue",
        "proxy",
        "schema",
        "deploy",
        "index",
        "socket",
        "ledger",
        "build",
        "login",
    )
    for end in ("", "port", "lock", "file", "path", "flag", "host", "pool", "rule", "test")
]
_DASHBOARD_CALLS = [
    "status",
    "inbox",
    "who",
    "project_list",
    "hive_list",
    "search",
    "activity",
    "source_list",
    "note_list",
    "graph",
    "session_list",
    "usage",
    "task_lanes",
    "handoff_list",
    "proposal_list",
    "devices",
    "conversation_list",
    "wiki_status",
]


class Traffic:
    def __init__(self, desk, laptop, visitor):
        """`desk` is the owner's, and runs. It and `laptop` stay up, and `visitor` comes and goes."""
        self.staying, self.visitor = (desk, laptop), visitor
        self.sessions = 0
        self._chance, self._eraser, folder = random.Random(0), Eraser(desk), desk.path.parent
        self._vault, self._checkout, self._transcripts = (
            folder / name for name in ("vault", "shop", "talks")
        )
        self._vault.mkdir()
        self._checkout.mkdir()
        for number in range(5):
            (self._checkout / f"part{number}.py").write_text(f"def part{number}():\n    return {number}\n")
        git(self._checkout, "init", "-b", "trunk")
        git(self._checkout, "add", ".")
        git(
            self._checkout,
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            "commit",
            "-m",
            "start",
        )
        desk.admit(laptop)
        desk.admit(visitor)
        create_hive(desk, "team", "shop")
        self._browsers, self._cursors = {}, {}
        for device in self.staying:
            eventually(lambda: hives_of(device).get("team", {}).get("membership") == "member")  # noqa: B023
            device.post("source_add", path=str(self._vault))
            device.post("conversation_settings", on=True, megabytes=ARCHIVE_MEGABYTES)
            self._browsers[device] = _call_with(device.post("ui")["code"], device, "/sign-in")[1]["token"]

    def next_session(self):
        """One session on each staying device in turn, and then whatever else is due."""
        turn, side = divmod(self.sessions, 2)
        self.sessions += 1
        device = self.staying[side]
        self._session(device, turn)
        for every, step in (
            (1, self._read_the_feed),
            (1, self._use_the_dashboard),
            (2, self._be_refused),
            (3, self._edit_the_vault),
            (5, self._use_a_token),
            (10, self._hang_up),
        ):
            if turn % every == 0:
                step(device)
        if self.sessions % 50 == 0:
            self._come_or_go()
        if self.sessions % 200 == 100:
            self._eraser.erase(self.staying[0].remember(f"a secret of {self._sentence()}"))

    def _sentence(self, words=8):
        return " ".join(self._chance.choices(_WORDS, k=words))

    def _session(self, device, turn):
        name = f"session{self.sessions}x"
        project = ("shop", "diary", "shop", f"project{self.sessions}")[turn % 4]
        caller = {"session": name, "agent": f"agent{self.sessions}"}
        file, prompt = f"part{turn % 5}.py", f"why does {self._sentence(4)} fail in {name}?"
        transcript = ClaudeTranscript(self._transcripts, name, cwd=self._checkout)
        transcript.user(prompt).assistant(self._sentence(400))

        def hook(event, **fields):
            place = {"project": project, "worktree": str(self._checkout), "transcript": str(transcript.path)}
            device.post("hook", event=event, process=100_000 + self.sessions, **caller, **place, **fields)

        hook("session-start")
        hook("prompt", prompt=prompt)
        hook("pre-tool", files=[file])
        hook("post-tool", edited=[file], subagent=f"helper of {name}")
        hook(
            "tool-failed", tool="Bash", tool_input="make test", error=f"Error: {self._sentence(3)} not found"
        )
        found = device.post("search", query=prompt, project=project, scope="all", **caller)["results"]
        if memories := [each["id"] for each in found if each["kind"] == "fact"]:
            device.post("used", ids=memories[:1], **caller)
        if turn % 4 < 3:
            self._write(device, turn // 4, {**caller, "project": project})
        hook("stop")
        # Many clients never say that a session is over.
        if turn % 3:
            hook("session-end")

    def _write(self, device, number, fields):
        caller, text = {"session": fields["session"], "agent": fields["agent"]}, self._sentence()
        match number % 5:
            case 0:
                task = device.post("task_add", text=text, **fields)
                device.post("task_claim", id=task["id"], **caller)
                device.post("task_done", id=task["id"], **caller)
            case 1:
                device.post("note_append", name=f"log {number // 50}", text=text, **fields)
            case 2:
                device.remember(text, local=number % 2 == 0, **fields)
            case 3:
                device.remember(f"part0.py needs {text}", worktree=str(self._checkout), **fields)
            case _:
                device.post("handoff", text=text, **fields)

    def _read_the_feed(self, device):
        page = device.post("feed", all_projects=True, after=self._cursors.get(device, "0"))
        self._cursors[device] = page["cursor"]
        device.post("tool_set", agent="reader", key="cursor", value=page["cursor"])

    def _use_the_dashboard(self, device):
        operation = self._chance.choice(_DASHBOARD_CALLS)
        status, reply = _call_with(self._browsers[device], device, f"/v1/{operation}")
        assert status == 200, (operation, reply)

    def _be_refused(self, device):
        assert _call_with(f"wrong{self.sessions}", device, "/v1/search")[0] == 401
        assert device.request("POST", f"/v1/unknown{self.sessions}", "{}")[0] == 404
        assert device.request("POST", "/v1/remember", '{"text": ')[0] == 400
        with pytest.raises(Refusal, match="not_found"):
            device.post("show", id=self._chance.randbytes(8).hex())

    def _edit_the_vault(self, device):
        note = self._vault / f"{self._chance.randrange(50)}.md"
        if self._chance.random() < 0.2:
            note.unlink(missing_ok=True)
        else:
            note.write_text(f"# {self._sentence(2)}\n\n{self._sentence(100)}\n")

    def _use_a_token(self, device):
        token = device.post("token_create", agent=f"tool{self.sessions}", projects=["diary"])
        assert (
            _call_with(token["token"], device, "/v1/remember", text=self._sentence(), project="diary")[0]
            == 200
        )
        device.post("token_revoke", id=token["id"])
        device.metrics()

    def _hang_up(self, device):
        """A reader of the feed leaves while it waits, and a caller on the peer port says nothing."""
        endpoint, waiting = device.endpoint, {"after": self._cursors[device], "wait_seconds": 5}
        with closing(http.client.HTTPConnection(endpoint["url"].removeprefix("http://"))) as connection:
            headers = {"Authorization": f"Bearer {endpoint['token']}"}
            connection.request("POST", "/v1/feed", json.dumps(waiting), headers)
        port = json.loads(device.home.network_file.read_text())["peer_port"]
        socket.create_connection(("127.0.0.1", port)).close()

    def _come_or_go(self):
        if self.visitor.home.is_running():
            self.visitor.remember(self._sentence(), project="diary")
            self._chance.choice([self.visitor.stop, self.visitor.kill])()
        else:
            self.visitor.start()


def _call_with(token, device, path, **fields):
    return device.request("POST", path, json.dumps(fields), {"Authorization": f"Bearer {token}"})
