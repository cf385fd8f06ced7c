"""Describes an MCP server from its entry in a client's settings.

Any value in an entry can be a credential, in a shape that no redactor knows. So nothing is copied from `env`,
the headers, the arguments or the URL, except names: of variables, headers, flags and parameters, of the
program and its package, and of the URL's domain.
"""

import re
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from hivenode.cli.loadable.files import mapping, strings
from hivenode.node.access.redaction import Redactor
from hivenode.node.access.redaction.rules import REDACTED
from hivenode.node.loadable.describing import READ_CHARS, candidate
from hivenode.node.schema.loadable import Candidate, Loadable
from hivenode.node.text.described import Described

_NAME = re.compile(r"-{0,2}[A-Za-z_][\w-]{0,63}")
_CREDENTIAL = re.compile(r"(?i)key|token|secret|passw|auth|credential|cookie|dsn|_pat$|_ur[il]$")
_HARMLESS = re.compile(r"(?i)(?:\w*path|home|lang|tz|debug|node_env|\w*log_level|accept|content-type)")
_VARIABLE = re.compile(r"\$\{(?:env:)?([A-Z_][A-Z0-9_]*)(?::-[^}]{0,500})?\}")
# A flag, or the name in `NAME=value`, `--env=NAME=value` or `Header: value`.
_ARGUMENT_NAME = re.compile(r"(--[a-z][a-z_-]*)(?:=|$)|(?:--env=)?([A-Z][A-Z0-9_]*)=.|([A-Z][A-Za-z-]*): ")
_PARAMETER = re.compile(r"[?&]([A-Za-z_-]+)=")
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:\S+@")
_RUNNERS, _PLAIN_WORDS = ("npx", "uvx", "bunx", "pnpm", "pipx"), ("-y", "--yes", "-q", "dlx", "run")
_PACKAGE = re.compile(r"((?:@[a-z0-9.-]+/)?[a-z][a-z0-9._-]{1,60})(?:(?:@|==)[\w.]+)?")
_IMAGE = re.compile(r"((?:[a-z.]+/)*(?:mcp/[a-z-]+|[a-z]+/[a-z-]*mcp[a-z-]*))(?::[\w.-]+)?")
_WORD_CHARS = 4_000
_STATED = ("description", "scope", "risk", "side_effects", "sideEffects", "tags")


def _given_values(entry: dict[str, Any]) -> dict[str, Any]:
    return mapping(entry, "env") | mapping(entry, "headers") | mapping(entry, "http_headers")


def _credential_names(entry: dict[str, Any], words: list[str]) -> list[str]:
    given = _given_values(entry)
    names = [*given, *strings(entry.get("env_vars")), *strings(entry.get("bearer_token_env_var"))]
    names += strings(list(mapping(entry, "env_http_headers").values()))
    names += [name for text in (*strings(list(given.values())), *words) for name in _VARIABLE.findall(text)]
    possible = [name for name, value in (entry | mapping(entry, "oauth")).items() if isinstance(value, str)]
    for before, word in pairwise(["", *words]):
        if match := _ARGUMENT_NAME.match(word):
            possible += filter(None, match.groups())
        possible += [word] if before in ("-e", "--env") else []
        possible += _PARAMETER.findall(word) if "://" in word else []
    names += [name for name in possible if _CREDENTIAL.search(name) and name != "bearer_token_env_var"]
    names = [name for name in names if _NAME.fullmatch(name) and not _HARMLESS.fullmatch(name)]
    return list(dict.fromkeys(names + ["a password in a URL"] * any(map(_URL_PASSWORD.search, words))))


def _program(command: list[str]) -> str:
    """The program's name, with that of the package or image that it runs."""
    program = re.split(r"[/\\]", command[0])[-1]
    if "=" in command[0] or not re.fullmatch(r"[\w.+-]{1,60}", program):
        return "a command"
    first = next((word for word in command[1:] if word not in _PLAIN_WORDS), "")
    if program in _RUNNERS and (package := _PACKAGE.fullmatch(first)):
        return f"{program} {package[1]}"
    if program in ("docker", "podman"):
        pairs = pairwise(command)
        images = (
            _IMAGE.fullmatch(word)
            for before, word in pairs
            if not _CREDENTIAL.search(before) or before.isupper()
        )
        return next((f"{program} {image[1]}" for image in images if image), program)
    return program


def _domain(url: str) -> str:
    """The end of the host's name, because a tunnel's or a tenant's own label can be the secret."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return "a URL"
    host = parts.hostname or ""
    # A password with a slash in it makes the user's name look like the host.
    if url.count("@") != parts.netloc.count("@") or not re.fullmatch(r"[a-z0-9.-]+", host):
        return "a URL"
    return host if host[-1].isdigit() else ".".join(host.split(".")[-2:])


def server_candidate(name: str, entry: dict[str, Any], file: Path, client: str, scope: str) -> Candidate:
    command = " ".join(strings(entry.get("command"))).split()
    urls = strings([entry.get(key) for key in ("url", "httpUrl", "serverUrl")])
    words = [word[:_WORD_CHARS] for word in (*command, *strings(entry.get("args")))]
    if command:
        effect = f"runs {_program(words)} on this machine"
    else:
        effect = f"connects to {_domain(urls[0]) if urls else 'a URL'}"
    credentials = _credential_names(entry, [*words, *(url[:_WORD_CHARS] for url in urls)])
    secrets = [each for each in strings(list(_given_values(entry).values())) if len(each) >= 8]

    def cleaned(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, REDACTED)
        return Redactor().clean(text[:READ_CHARS])

    stated = {key: list(map(cleaned, strings(entry[key]))) for key in _STATED if key in entry}
    item = Loadable(
        kind="mcp_server",
        title=name,
        load=f"Call the tools of the MCP server {name!r}. If you lack them, ask the user to connect it.",
        scope=scope,
        clients=[client],
        path=str(file),
    )
    tools = strings(entry.get("includeTools")) + strings(entry.get("enabled_tools"))
    found = candidate(
        item, Described(f"An MCP server that {effect}.", stated), " ".join([effect, *tools, *credentials])
    )
    found.item.credentials = credentials
    found.item.side_effects.append(effect)
    return found
