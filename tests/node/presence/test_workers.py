"""What presence knows of a worker: its class and its edits, also after a restart."""

import subprocess

from tests.harness import days_ago, eventually, git


def sessions(device):
    return {each["session"]: each for each in device.post("who")["sessions"]}


def test_sessions_outlast_a_restart_and_a_kill_but_not_their_time(desk, laptop):
    desk.post(
        "here",
        session="s",
        agent="codex",
        intent="find the quokka",
        worktree="/w",
        files=["a"],
        mutating=True,
        **{"class": "qa"},
    )
    before = sessions(desk)["s"]
    laptop.stop(), desk.stop(), desk.start(), laptop.start()
    assert {**sessions(desk)["s"], "age_seconds": 0} == {**before, "age_seconds": 0} and before["system"]
    assert eventually(lambda: sessions(laptop))["s"]["class"] == "qa"
    desk.post("here", session="later", intent="feed the wombat")
    eventually(lambda: "wombat" in desk.home.presence_file.read_text())
    desk.kill()
    assert sessions(desk.start()).keys() == {"s", "later"}

    days_ago(desk, -1)
    assert sessions(desk) == {}
    assert desk.post("here", session="s", agent="codex")["session"]["class"] == "qa"
    desk.stop()
    desk.home.presence_file.write_text("{")
    assert sessions(desk.start()) == {}


def test_a_class_that_is_given_for_an_agent_reaches_its_sessions(desk):
    desk.cli("here", "--agent", "codex", "--class", "Security")
    desk.hook("session-start", "--agent", "codex", session_id="one")
    desk.env["HIVENODE_CLASS"] = "ops"
    desk.hook("session-start", "--agent", "codex", session_id="two")
    assert [sessions(desk)[name]["class"] for name in ("one", "two")] == ["security", "ops"]
    desk.post("here", agent="codex", **{"class": "qa"})
    assert [sessions(desk)[name]["class"] for name in ("one", "two")] == ["qa", "ops"]
    assert desk.post("here", agent="gemini", session="two")["session"]["class"] is None


def test_edits_by_shell_commands_are_observed(desk, repository):
    for name, text in {".gitignore": "*.log\n", "src/a.py": "", "src/b.py": "", "src/old.py": ""}.items():
        (repository / name).write_text(text)
    git(repository, "add", "."), git(repository, "commit", "-m", "files")
    (repository / "draft.txt").write_text("left by a person, earlier")

    def hook(event, session, tool, **given):
        return desk.hook(event, session_id=session, cwd=str(repository), tool_name=tool, tool_input=given)

    def run(command, meanwhile=lambda: None):
        hook("pre-tool", "shell", "Bash", command=command)
        subprocess.run(command, shell=True, cwd=repository, check=True, capture_output=True)
        meanwhile()
        return hook("post-tool", "shell", "Bash", command=command)

    def edit_as_another():
        (repository / "src/b.py").write_text("theirs")
        hook("post-tool", "other", "Edit", file_path="src/b.py")

    run("git status && sort src/a.py > out.log", meanwhile=edit_as_another)
    assert sessions(desk)["shell"]["mutation"] is None

    def is_warned_as_the_command_ends():
        """A hook waits only briefly for git, so on a busy machine this may need another try."""
        desk.post("here", session="shell", mutating=False)
        hook("post-tool", "shell", "Read", file_path="src/a.py")
        return "Collision" in run("cd src && echo x >> a.py")

    eventually(is_warned_as_the_command_ends)
    run("""sh -c 'for f in "naïve name.py"; do echo x > "$f"; done; find . -name old.py -delete'""")
    eventually(lambda: set(sessions(desk)["shell"]["files"]) == {"src/a.py", "naïve name.py", "src/old.py"})


def test_an_erase_clears_what_a_session_said_it_works_on(desk):
    said = {"intent": "quokka", "branch": "quokka", "files": ["quokka.py"], "edited": ["quokka.md"]}
    desk.post("here", session="s", worktree="/w", **said)
    eventually(lambda: desk.holders("quokka"))
    desk.cli("owner", "erase", desk.remember("the code name is quokka")["id"], "--yes")
    assert "quokka" not in desk.home.presence_file.read_text() + str(sessions(desk))
    assert desk.post("here", session="s", edited=["/w/a.py"])["session"]["files"] == ["a.py"]
