"""Recognisable secrets, which are replaced before anything is signed.

A secret is known by its issuer's prefix or by where it stands, never by looking random: commit hashes and
UUIDs look random too. Every pattern takes time in proportion to the text.
"""

import re
from collections.abc import Callable
from typing import NamedTuple


class _Rule(NamedTuple):
    name: str
    # Only the group `secret` is replaced.
    pattern: re.Pattern[str]
    is_harmless: Callable[[re.Match[str]], object] = lambda match: False


_PLACEHOLDER = re.compile(
    r"\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\$[{(].*|[<{\[].*|%\w+%|%\(.*|%s|[*x.]+"
    r"|[A-Z]+(?:_[A-Z0-9]+)+|(?i:pass(?:word)?)"
)
# A path, an address or a piece of code says where a secret is, and is not one.
_REFERENCE = re.compile(
    r"(?:~|\.{0,2})/[a-z0-9_./-]*|\w+://.*|[A-Za-z_][\w.]*[(\[](?:.*[)\]])?|[a-z_]+\.[A-Za-z_.]+"
)
_HASH_OR_UUID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_JOINED_WORDS = re.compile(r"[a-z]+(?:[0-9]{1,3}[a-z]{0,2})?(?:[-_][a-z]+[0-9]{0,3})+")
_SETTING_WORDS = ("required", "optional", "disabled", "enabled", "default")
_NAME = (
    r"(?P<name>(?:api|access|auth|secret|private|account)[_ -]?key"
    r"|pass(?:word|wd|phrase)|(?<![a-z])pwd|_pass|secret|token)"
)
_SIGN = r"""["'*`]{0,2} {0,16}(?P<sign>:=|=(?!=)|:)\*{0,2} {0,16}"""
_VALUE = r"""(?P<quote>["'`])?(?P<secret>(?(quote)[^\s"'`]{6,}|[^\s"'`,;&]{6,}))"""


def _issued(name: str, pattern: str) -> _Rule:
    return _Rule(name, re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?P<secret>{pattern})"))


def _is_not_a_url_password(match: re.Match[str]) -> object:
    is_port_and_query = re.match(r"[0-9]+[?#]", match["secret"])
    return is_port_and_query or _PLACEHOLDER.fullmatch(match["secret"])


def _is_words(match: re.Match[str]) -> bool:
    """Such as `sk-1234-fix-login-loop`, or `Bearer authentication-is-required`."""
    runs = re.findall("[A-Za-z0-9]{12,}", match["secret"])
    return not any(re.search("[0-9]|[a-z][A-Z]", run) for run in runs)


def _is_harmless_value(match: re.Match[str]) -> bool:
    """After a colon it may be prose, so the value must look like a secret. A password setting needs not."""
    value, name = match["secret"].rstrip(".:"), match["name"].lower()
    if _PLACEHOLDER.fullmatch(value) or _REFERENCE.fullmatch(value) or value.lower() in _SETTING_WORDS:
        return True
    is_setting = "=" in match["sign"] or bool(match["quote"])
    if is_setting and ("pass" in name or name == "pwd"):
        return False
    is_bare_word = name in ("token", "secret") and match.string[match.start() - 1 : match.start()] != "_"
    if _JOINED_WORDS.fullmatch(value) or (is_bare_word and _HASH_OR_UUID.fullmatch(value)):
        return True
    is_mixed = bool(re.search("[A-Za-z]", value) and re.search("[0-9]", value))
    return not (is_mixed and len(value) >= 7) and not (is_setting and len(value) >= 20)


_RULES = [
    _Rule(
        "private key",
        re.compile(
            r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
            r"(?:(?:(?!-----).)*+-----END [A-Z0-9 ]{0,50}-----|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)+))",
            re.DOTALL,
        ),
    ),
    _issued("private key", r"AGE-SECRET-KEY-1[A-Z0-9]{40,}"),
    _issued("GitHub token", r"(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})"),
    _issued("GitLab token", r"glpat-[\w-]{20,}"),
    _issued("Slack token", r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}"),
    _issued("Slack webhook", r"hooks\.slack\.com/services/[\w/]{20,}"),
    _issued("AWS key", r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    _issued("Google key", r"(?:AIza[\w-]{30,}|ya29\.[\w-]{20,})"),
    _issued("Stripe key", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    _issued("API key", r"sk-[\w-]{20,}")._replace(is_harmless=_is_words),
    _issued("registry token", r"(?:(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,})"),
    _issued("Tailscale key", r"tskey-[A-Za-z0-9-]{20,}"),
    _issued("JSON web token", r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"),
    _issued("hivenode token", r"hvn_[\w-]{40,}"),
    _issued("invite code", r"hive1[a-z2-7]{120,}"),
    _issued("recovery code", r"[A-Z2-7]{5}(?:-[A-Z2-7]{5}){7}\b"),
    _Rule("password", re.compile(r"://[^\s/:@]*+:(?P<secret>[^\s/]+)@(?!sha256:)"), _is_not_a_url_password),
    _Rule("token", re.compile(r"(?i:\bbearer|authorization: basic) (?P<secret>[\w.~+/=-]{16,})"), _is_words),
    _Rule("secret", re.compile(_NAME + _SIGN + _VALUE, re.IGNORECASE), _is_harmless_value),
    _Rule("secret", re.compile(f"--{_NAME}(?P<sign> ){_VALUE}"), _is_harmless_value),
]
# Every rule needs one of these, in lower case. Most text has none, and is spared the rules.
_CLUES = (
    "key pass pwd secret token :// bearer basic ghp_ gho_ ghu_ ghs_ ghr_ github_pat glpat xox xapp slack "
    "akia asia aiza ya29 k_live k_test whsec sk- npm_ hf_ pypi- eyj hvn_ hive1"
)
_CLUE = re.compile("|".join(map(re.escape, _CLUES.split())) + "|-[a-z2-7]{5}-")


class Redactor:
    """Cleans the fields of one write, and remembers what sorts of secret it found."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def clean(self, text: str) -> str:
        if _CLUE.search(text.lower()):
            for rule in _RULES:
                if rule.pattern.search(text):
                    text = self._apply(rule, text)
        return text

    def _apply(self, rule: _Rule, text: str) -> str:
        def replace(match: re.Match[str]) -> str:
            if rule.is_harmless(match):
                return match[0]
            if rule.name not in self.found:
                self.found.append(rule.name)
            start, end = match.span("secret")
            return f"{text[match.start() : start]}[redacted]{text[end : match.end()]}"

        return rule.pattern.sub(replace, text)
