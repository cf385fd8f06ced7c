"""Installs pinned releases of Claude Code, Codex and Gemini CLI from npm, once for each set of versions.

`python -m tests.real.clients.installer` does it ahead of the tests, and prints where the commands are.
"""

import fcntl
import os
import shutil
import subprocess

import platformdirs

PACKAGES = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
}

# Both are read on import, before the tests replace HOME, because npm needs the user's own settings.
_USER_ENVIRONMENT = dict(os.environ)
_FOLDER = platformdirs.user_cache_path("hivenode-tests") / "-".join(["clients", *PACKAGES.values()])


def install_clients():
    """Return the folder that holds the commands `claude`, `codex` and `gemini`."""
    assert shutil.which("npm"), "the real clients need Node.js 20 or later, with npm"
    _FOLDER.mkdir(parents=True, exist_ok=True)
    finished = _FOLDER / "finished"
    with (_FOLDER / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            pinned = [f"{name}@{version}" for name, version in PACKAGES.items()]
            # Only Claude Code needs its install script, which puts its native program in place.
            for command in (
                ["npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund", *pinned],
                ["node", "node_modules/@anthropic-ai/claude-code/install.cjs"],
            ):
                subprocess.run(command, cwd=_FOLDER, env=_USER_ENVIRONMENT, check=True)
            finished.touch()
    return _FOLDER / "node_modules" / ".bin"


if __name__ == "__main__":
    print(install_clients())
