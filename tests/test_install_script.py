"""What `install.sh` says before it changes anything. `tests/real/install/` runs the rest, with real uv."""

import re
import shutil
import subprocess

import pytest

from tests.harness import CHECKOUT

SCRIPT = (CHECKOUT / "install.sh").read_text()


@pytest.fixture
def run(tmp_path):
    """Pipes the script to `sh` in an empty home, with neither uv nor Python unless a test adds one."""
    user, programs = tmp_path / "a user", tmp_path / "programs"
    user.mkdir()
    programs.mkdir()
    for name in ("sh", "cat", "dirname", "git", "grep", "sed", "tr", "uname"):
        (programs / name).symlink_to(shutil.which(name))

    def piped(*arguments, script=SCRIPT, cwd=user):
        environment = {"HOME": str(user), "PATH": str(programs), "SHELL": "/bin/zsh"}
        command = ["sh", "-s", "--", *arguments]
        done = subprocess.run(command, input=script, env=environment, cwd=cwd, capture_output=True, text=True)
        assert list(user.iterdir()) == []
        return done

    return piped


@pytest.fixture
def python3(tmp_path):
    """A dry run only looks for it."""
    (tmp_path / "programs/python3").symlink_to(shutil.which("false"))


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ([], "give --from"),
        (["--colour"], "no option --colour"),
        (["--name", "--yes"], "--name needs a value"),
        (["--join", "12345"], "not an invite code"),
        (["hivenode"], "not a checkout, a git URL, a wheel or an invite code"),
        (["/"], "not a checkout of hivenode"),
        (["hivenode-9.whl"], "there is no file"),
        (["a", "b"], "only one source"),
        (["--listen", "7421"], "HOST:PORT"),
        (["--address", "desk:7421"], "needs --join"),
        (["--no-hive", "--invite"], "leave it out"),
        (["--uninstall", "--invite"], "cannot join or invite"),
        ([CHECKOUT], "this needs uv"),
    ],
)
def test_refusal_names_its_cause(run, arguments, says):
    done = run(*arguments)
    assert (done.returncode, says in done.stderr) == (1, True), done


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ([], f"install hivenode from {CHECKOUT},"),
        ([], "start a new hive"),
        (["--join=hivenode join hive1abc\n def"], "join the code's hive"),
        (["git+https://me:secret@example.invalid/h.git@v1/x"], "https://example.invalid/h.git at v1/x,"),
        (["git@example.invalid:h.git", "--ref", "v2"], "from git@example.invalid:h.git at v2,"),
        (["ssh://git@example.invalid/h.git"], "from ssh://git@example.invalid/h.git,"),
    ],
)
def test_dry_run_gives_the_plan(run, python3, arguments, says):
    done = run("--dry-run", *arguments, cwd=CHECKOUT)
    assert (done.returncode, says in done.stdout, "Nothing has changed" in done.stdout) == (0, True, True), (
        done
    )


@pytest.mark.parametrize(
    ("last", "arguments", "steps"),
    [
        (":1::1:", [], ["start a new hive", "run the node"]),
        (":::: codex", ["--no-service"], ["start a new hive", "connect codex,", "add completion"]),
        (":1:1:1:", ["--client", "claude"], ["start a new hive", "connect claude,"]),
        ("1:1:1:1:", [], []),
        ("1:1:1:1:", ["--join", "hive1abc"], ["connect the agents", "run the node"]),
    ],
)
def test_kept_copy_leaves_out_what_the_last_run_did(run, python3, tmp_path, last, arguments, steps):
    kept = tmp_path / "data/hivenode-installer"
    kept.mkdir(parents=True)
    for name, text in {"install.sh": SCRIPT, "source": f"{CHECKOUT}\n\n", "choices": f"{last}\n"}.items():
        (kept / name).write_text(text)
    script = f'XDG_DATA_HOME={kept.parent} sh {kept}/install.sh "$@"'
    plan = run("--dry-run", *arguments, script=script).stdout
    pattern = r"  - (start a new hive|connect the agents|connect \w+,|run the node|add completion)"
    assert "Nothing has changed" in plan and re.findall(pattern, plan) == steps


def test_script_that_is_cut_short_does_nothing(run, python3):
    for length in (len(SCRIPT) // 2, SCRIPT.rindex("main") + len("main")):
        assert run("--dry-run", script=SCRIPT[:length], cwd=CHECKOUT).stdout == ""
