"""Installs pinned releases of Claude Code, Codex and Gemini CLI from npm, and others from PyPI, once each.

`python -m tests.real.clients.installer` does it ahead of the tests, and prints where the commands are.
"""

import fcntl
import os
import shutil
import subprocess
import sys

import platformdirs

PACKAGES = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
}
HERMES_VERSION = "0.19.0"
PYDANTIC_AI_VERSION = "2.85.0"

# Both are read on import, before the tests replace HOME, because npm and pip need the user's own settings.
_USER_ENVIRONMENT = dict(os.environ)
_CACHE = platformdirs.user_cache_path("hivenode-tests")


def _install_once(name, *commands):
    folder = _CACHE / name
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "finished").exists():
            for command in commands:
                subprocess.run(command, cwd=folder, env=_USER_ENVIRONMENT, check=True)
            (folder / "finished").touch()
    return folder


def install_clients():
    """Return the folder that holds the commands `claude`, `codex` and `gemini`."""
    assert shutil.which("npm"), "the real clients need Node.js 20 or later, with npm"
    pinned = [f"{name}@{version}" for name, version in PACKAGES.items()]
    folder = _install_once(
        "-".join(["clients", *PACKAGES.values()]),
        ["npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund", *pinned],
        # Only Claude Code needs its install script, which puts its native program in place.
        ["node", "node_modules/@anthropic-ai/claude-code/install.cjs"],
    )
    return folder / "node_modules" / ".bin"


def install_hermes():
    """Return a folder for PYTHONPATH. Hermes's loader of providers needs none of its other dependencies."""
    options = ["--quiet", "--no-deps", "--no-compile", "--upgrade", "--target", "packages"]
    command = [sys.executable, "-m", "pip", "install", *options, f"hermes-agent=={HERMES_VERSION}"]
    return _install_once(f"hermes-{HERMES_VERSION}", command) / "packages"


def install_pydantic_ai():
    """Return a Python that has Pydantic AI, with its Anthropic client, and has no hivenode."""
    package = f"pydantic-ai-slim[mcp,anthropic]=={PYDANTIC_AI_VERSION}"
    folder = _install_once(
        f"pydantic-ai-{PYDANTIC_AI_VERSION}",
        [sys.executable, "-m", "venv", "venv"],
        ["venv/bin/pip", "install", "--quiet", package],
    )
    return folder / "venv/bin/python"


if __name__ == "__main__":
    print(install_clients(), install_pydantic_ai())
