"""The names that announce a secret, whether in code (`dbPassword`) or in prose ("the API key")."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from hivenode.node.access.redaction.rules import Expected
from hivenode.node.access.redaction.shapes import words_in


class SecretName(NamedTuple):
    text: str
    start: int
    end: int
    expected: Expected


_FOREIGN_PASSWORDS = (
    "kennwort",
    "mot de passe",
    "contraseña",
    "senha",
    "wachtwoord",
    "пароль",
    "密码",
    "パスワード",
)
_STEMS = (
    *("pass", "pw", "psk", "pin", "phrase", "mnemonic", "secret", "token", "key", "auth", "cred", "salt"),
    *("pepper", "cookie", "hmac", "seed", "code", "jwt"),
)
CLUES = (*_FOREIGN_PASSWORDS, *_STEMS, "_pat", " pat")
_CLUE = re.compile("|".join((*_FOREIGN_PASSWORDS, *_STEMS, r"pat\b")))
_REST_OF_NAME = re.compile(r"(?:[.-]?\w)*+", re.ASCII)
# This one reads backwards, through the name's beginning and the word before it.
_BACKWARDS = re.compile(r"(?P<beginning>[\w.-]*+)(?: (?P<word>[A-Za-z0-9-]+))?", re.ASCII)
_NAME_CHARS = 80

# What may follow the telling word without changing its meaning, as in `DB_PASSWORD_PROD`.
_SUFFIX = re.compile(
    r"(?:_(?:[0-9]+|v|b|base|hex|value|string|plain|text|data|prod|production|staging|dev|test|live|old|new"
    r"|admin|root|confirm|confirmation))+$"
)
# As in `DB_PASSWORD_READONLY`. Most words after "password" change the subject, as in `PASSWORD_HASHER`.
_WHOSE_PASSWORD = (
    "db|readonly|read_only|ro|rw|app|local|qa|uat|stage|primary|replica|mysql|postgres|redis|smtp"
)
# `use_password` is a switch, while "use password X" gives one.
_SWITCH = re.compile(r"(?:^|_)(?:has|is|show|requires?|empty|ask|use)_password$")
_HAVE_A_PASS = ("admin", "root", "superuser", "sudo", "db", "wifi", "ssh", "smtp", "vpn")
# The first pattern that matches the end of a name decides. The name's words are joined by underscores.
_MEANINGS: list[tuple[re.Pattern[str], Expected | None]] = [
    (re.compile(rf"(?:^|_)(?:{pattern})$"), expected)
    for pattern, expected in (
        (r"1_password|(?:no|ht|ch)passwd|(?:hashed|forgot|no)_password", None),
        (rf"password_(?:{_WHOSE_PASSWORD})", Expected.PASSWORD),
        (
            r"[a-z]*(?:password|passwd|passphrase|passwort)|pass_(?:word|phrase)|passcode|psk",
            Expected.PASSWORD,
        ),
        (
            r"(?:db|pg|ssh|store|key|require|root|admin|user|smtp|bind)(?:pass|pwd?)|masterauth",
            Expected.PASSWORD,
        ),
        (r"(?:seed|recovery|secret)_phrase|mnemonic|pre_?shared_key|wi_?fi_key|pwd?", Expected.PASSWORD),
        (
            r"(?:first|second|third|last|next|final|one|two|[0-9]|single|multi|low|high|band|render|shadow|depth"
            r"|blur|light|lighting|geometry|color|colour|draw|post|pre|opt|ssa|alpha|encode|training|full"
            r"|build|skip|inline|main|this|that|each|per|forward|backward|compiler|lint|tests?"
            r"|proxy|fastcgi|uwsgi|grpc|must|should|will|to)_pass",
            None,
        ),
        (r"[a-z]+_pass", Expected.PASSWORD),
        (
            r"(?:jwt|session|app|client|webhook|signing|cookie|shared|[a-z]*auth|hmac)_secret",
            Expected.PASSWORD,
        ),
        (r"(?:gpio|version)_pin", None),
        (r"pin(?:_code)?|(?:door|alarm|gate|unlock|access)_code", Expected.PIN),
        (r"(?:t?otp|2_fa|mfa)_seed|(?:recovery|activation)_code", Expected.KEY),
        (
            r"(?:public|pub|publishable|site|host|gpg|pgp|cache|idempotency|primary|foreign|partition|sort|shard"
            r"|row|object|3|dedup|dedupe|lookup|index|lock|unique|issue|project|message|redis|map|kms)_?key"
            r"|(?:idempotency|page|next|continuation|pagination|sync|resume|cursor|cancellation|fencing|design"
            r"|starting|change|creation|update|lock|lease|correlation|trace|dedupe?"
            r"|unexpected|pad|eos|bos|unk|sep|cls|mask|special|stop)_?token"
            r"|(?:existing|pull|tls)_secret",
            None,
        ),
        (
            r"(?:[a-z]*api|access|auth|secret|private|account|app|application|master|encryption|signing|license"
            r"|licence|subscription|admin|client|consumer|service|role|hmac|jwt|aes|fernet|unseal)_?key"
            r"|[a-z]*(?:secret|token)|pass",
            Expected.KEY,
        ),
        (
            r"(?:key|secret|token|password|auth|cookie|credentials?)_(?:.+_)?(?:id|ids|name|ref|file|path|dir|url"
            r"|uri|arn|hash|digest|sha|checksum|fingerprint|prefix|version|type|header|endpoint|commit|address)",
            None,
        ),
        (
            r"(?:keys?|secrets?|tokens?|password)(?:_[a-z]+){0,2}|auth|authorization|creds|credentials?|salt"
            r"|pepper|cookie|pat|jwt|[a-z]+_hmac",
            Expected.POSSIBLE_KEY,
        ),
    )
]


def find_names(text: str) -> Iterator[SecretName]:
    # This is the one letter whose lower case is longer, which would shift the positions.
    lowered = text.replace("İ", "I").lower()
    # Names repeat within a text. The cache ends with the call, so that no erased text lingers in it.
    meaning = cache(_meaning)
    position = 0
    while clue := _CLUE.search(lowered, position):
        if clue[0] in _FOREIGN_PASSWORDS:
            position = clue.end()
            yield SecretName(clue[0], *clue.span(), Expected.PASSWORD)
            continue
        rest = _REST_OF_NAME.match(text, clue.end())
        before = _BACKWARDS.match(text[max(clue.start() - _NAME_CHARS, 0) : clue.start()][::-1])
        assert rest and before, "both patterns match the empty string"
        start, position = clue.start() - len(before["beginning"]), rest.end()
        name = text[start:position]
        if len(name) <= _NAME_CHARS and (expected := meaning(name, (before["word"] or "")[::-1])):
            yield SecretName(name, start, position, expected)


def _meaning(name: str, word_before: str) -> Expected | None:
    """What sort of secret a name announces, or None if it announces none.

    A name of one word also takes its meaning from the word before it, as in "API key" and "cache key".
    """
    spelling = _SUFFIX.sub("", "_".join(words_in(name)))
    if _SWITCH.search(spelling):
        return None
    is_prose = "_" not in spelling and not name.startswith("-")
    if is_prose and word_before:
        spelling = "_".join([*words_in(word_before), spelling])
    expected = next((expected for pattern, expected in _MEANINGS if pattern.search(spelling)), None)
    # By itself, "pass" is more often a verb or a test's result.
    is_doubtful = is_prose and name.lower() == "pass" and word_before.lower() not in _HAVE_A_PASS
    return Expected.KEY if expected and is_doubtful else expected
