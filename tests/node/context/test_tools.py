"""What an agent is told before it touches a file, and after a tool fails, in each client's own shapes."""

import itertools

import pytest

from tests.harness import git

WARNING = "Don't remove LEGACY_TAX_CODE in src/tax.py: the 2019 invoices still refer to it"
SESSIONS = itertools.count()


@pytest.fixture
def call(desk, repository):
    (repository / "src/tax.py").write_text('LEGACY_TAX_CODE = "Z9"\n\n\ndef rate():\n    return 20\n')
    (repository / "src/logo.py").write_text("SIZE = 3\n")
    git(repository, "add", ".")
    git(repository, "commit", "-m", "tax")
    assert desk.cli("remember", WARNING, "--channel", "told", cwd=repository)["anchors"]

    def hook(event, tool, session=None, **given):
        session = session or f"s{next(SESSIONS)}"
        return desk.hook(event, session_id=session, cwd=str(repository), tool_name=tool, **given)

    return hook


def test_a_files_memories_come_however_it_is_opened(call, repository):
    path = str(repository / "src/tax.py")
    patch = "*** Begin Patch\n*** Update File: src/tax.py\n@@\n-LEGACY_TAX_CODE\n*** End Patch"
    ways = [
        ("Read", {"file_path": path}),
        ("Edit", {"file_path": path, "old_string": "LEGACY_TAX_CODE", "new_string": ""}),
        ("Bash", {"command": "cd . && sed -n '1,80p' src/tax.py | head"}),
        ("Bash", {"command": "bash -lc 'cat ./src/logo.py src/tax.py'"}),
        ("Bash", {"command": "cd src && cat t*.py"}),
        ("Bash", {"command": f"apply_patch <<'END'\n{patch}\nEND"}),
        ("apply_patch", {"command": patch}),
    ]
    assert [way for way in ways if WARNING not in call("pre-tool", way[0], tool_input=way[1])] == []
    gemini = {"hook_event_name": "AfterTool", "tool_input": {"file_path": "src/tax.py"}}
    assert WARNING in call("post-tool", "read_file", **gemini)


def test_they_come_once_and_other_calls_bring_nothing(call, desk, repository):
    reading = {"tool_input": {"file_path": "src/tax.py"}, "session": "one"}
    assert WARNING in call("pre-tool", "Read", **reading)
    assert call("pre-tool", "Edit", **reading) == ""
    desk.stop()
    desk.start()
    assert call("pre-tool", "Edit", **reading) == ""
    assert WARNING in call("pre-tool", "Read", agent_id="helper", **reading)
    call("pre-compact", None, session="one")
    assert WARNING in call("pre-tool", "Read", **reading)
    others = [{"file_path": "src/logo.py"}, {"file_path": "/etc/hostname"}, {"file_path": 7}, None]
    assert {call("pre-tool", "Read", tool_input=each) for each in others} == {""}
    assert call("pre-tool", "Bash", tool_input={"command": "pytest src/tax.py"}) == ""


def test_the_warning_about_what_is_edited_leads_many_other_memories(call, desk, repository):
    texts = [f"src/tax.py had its {word} reviewed in week {n}" for n, word in enumerate("abcdefghijkl")]
    desk.remember_all(texts, project="example.invalid/shop", worktree=str(repository))
    text = call("pre-tool", "Edit", tool_input={"file_path": "src/tax.py", "old_string": "LEGACY_TAX_CODE ="})
    lines = [line for line in text.splitlines() if line.startswith("- [")]
    assert WARNING in lines[0] and len(lines) <= 6


MEMORIES = {
    "linker": 'If the build says "undefined reference to `SSL_get1_peer_certificate`", install libssl3',
    "port": "EADDRINUSE on start means that an old vite is still running; stop it",
    "module": "ModuleNotFoundError for psycopg2 means the venv was made without the db extra",
    "socket": "docker: permission denied on /var/run/docker.sock until you log in again",
    "lock": "terraform's 'Error acquiring the state lock' clears after force-unlock",
    "slots": "psycopg.OperationalError about remaining connection slots means that a worker leaks",
    "subject": "the billing tests use a fake clock and never the network",
}
ERRORS = {
    "/usr/bin/ld: tls.o: undefined reference to `SSL_get1_peer_certificate'\ncollect2: error": "linker",
    "Error: listen EADDRINUSE: address already in use :::5173\n    at Server.listen (node:net:1)": "port",
    "Traceback (most recent call last):\nModuleNotFoundError: No module named 'psycopg2'": "module",
    "permission denied while trying to connect to the Docker daemon at unix:///var/run/docker.sock": "socket",
    "ok\n" * 50_000 + "\x1b[31m│ Error: Error acquiring the state lock\x1b[0m\n" + "ok\n" * 9_000: "lock",
    "ModuleNotFoundError: No module named 'yaml'": None,
    "cat: /etc/shadow: Permission denied": None,
    "FAILED tests/test_billing.py::test_clock - AssertionError: assert 1 == 2": None,
    "psycopg.OperationalError: FATAL: password authentication failed": None,
    "Exit code 1": None,
}


def test_a_failure_brings_only_the_memories_that_quote_it(shared):
    ids = {name: shared.remember(text)["id"][:10] for name, text in MEMORIES.items()}

    def told(error):
        failure = {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": error}
        text = shared.hook("tool-failed", session_id=f"s{next(SESSIONS)}", **failure)
        return [name for name, memory in ids.items() if memory in text]

    assert list(map(told, ERRORS)) == [[name] if name else [] for name in ERRORS.values()]


def test_other_clients_report_a_failure_after_the_tool(shared):
    shared.remember(MEMORIES["port"])
    error = "Error: listen EADDRINUSE :::5173"

    def told(tool, response, session=None, **more):
        given = {"tool_name": tool, "tool_input": {"command": "npm start"}, "tool_response": response, **more}
        return "old vite" in shared.hook("post-tool", session_id=session or f"s{next(SESSIONS)}", **given)

    assert told("run_shell_command", {"llmContent": f"Output: {error}\nExit Code: 1"})
    assert told("Bash", f"Exit code: 1\nOutput:\n{error}", "codex")
    assert not told("Bash", f"Exit code: 1\nOutput:\n{error}", "codex")
    assert not told("Bash", f"Exit code: 0\nOutput:\nCHANGELOG: fixed {error}")
    assert told("Bash", f"starting\n{error}") and not told("Bash", "abc123 an old vite is still running")
    assert not told("Bash", {"stdout": error, "stderr": ""})
    assert not told("Bash", None, error=error, is_interrupt=True)
