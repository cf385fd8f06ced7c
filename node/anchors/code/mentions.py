"""Picks out the words of a memory's text that may be paths, symbols or quoted values. It reads no file."""

import re
from itertools import pairwise
from typing import NamedTuple

from hivenode.node.anchors.code import limits

# These look like symbols, and a project may even define them, but in a sentence they are not meant as code.
_NAMES_IN_PROSE = frozenset(
    """
    postgresql mysql mariadb mongodb dynamodb duckdb influxdb cockroachdb couchdb rocksdb leveldb sqlite nosql
    bigquery clickhouse elasticsearch opensearch rabbitmq zeromq github gitlab bitbucket circleci javascript
    typescript coffeescript graphql openapi openai openssl openssh openid opentelemetry oauth oauth2 websocket
    websockets webassembly webrtc webkit fastapi sqlalchemy numpy scipy pytorch tensorflow pypi pypy cpython
    pycharm intellij vscode macos ios ipados iphone ipad freebsd openbsd centos powershell youtube linkedin
    paypal whatsapp wordpress cloudflare cloudfront cloudwatch cloudformation digitalocean pagerduty datadog
    launchdarkly sendgrid hubspot chatgpt langchain huggingface nodejs nextjs nestjs jquery eslint grpc trpc
    devops saas paas ipv4 ipv6 latex wifi argocd haproxy redhat x86_64
    never always important warning error errors debug readme license changelog fixme https ascii posix utf8
    before after every first only should cannot urgent critical deprecated select insert update delete where
    patch options false
    """.split()  # noqa: SIM905
)
_COMMON_WORDS = frozenset(
    """
    the and for not are was has have had but all any one can may must now new old use uses used with from into
    that this then than when where which what how why who its our out only also each both same other some more
    does did done will would should always never before after about over under per via see get set run runs
    add put let make take keep call calls read write file files code line lines live lives here there
    true false none null nil self return returns
    """.split()  # noqa: SIM905
)
_SLASHED_PROSE = re.compile(
    r"(?i)and/or|either/or|[a-z]/[a-z]?|[\d/.]+|ci/cd|tcp/ip|read/write|yes/no|on/off"
)
_FILES_WITHOUT_ENDINGS = re.compile(r"(?:GNUm|M)akefile|(?:Docker|Container|Just|Rake|Gem|Proc|Jenkins)file")
_URL = re.compile(r"\b[a-z][a-z0-9+]{1,12}://\S+")
_BACKTICKED = re.compile(r"`([^`\n]{1,300})`")
_PATH = re.compile(
    r"(?P<path>[\w./@+~\[\]-]++)"
    r"(?:(?::|#L|,? \(?(?:at |on )?lines? )(?P<first>\d{1,9})(?:(?:[-–]L?| to )(?P<last>\d{1,9}))?)?"
)
_SYMBOL = re.compile(r"(?<![\w$-])(?P<name>[^\W\d]\w*+(?:(?:\.|::|#|->)[^\W\d]\w*+)*+)(?P<call>\((?!e?s\)))?")
_COMPOUND = re.compile(r"[^\W_]_+[^\W_]|^_+[^\W_]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|^[A-Z][A-Z0-9]{4,}$")
_VALUE = re.compile(
    r"`([^`\n]{2,80})`|\"([^\"\n]{2,80})\"|(?<!\w)'([^'\n]{2,80})'(?!\w)|(?<![\w.])(\d[\d.]*\d)(?!\w)"
)


class PathMention(NamedTuple):
    path: str
    lines: tuple[int, int] | None
    # Where it is in the text.
    start: int
    end: int


class SymbolMention(NamedTuple):
    # `Client.send` has two parts.
    parts: tuple[str, ...]
    is_called: bool


def paths_in(text: str) -> list[PathMention]:
    text = _URL.sub(lambda url: " " * len(url[0]), text)
    found = [
        PathMention(quoted[1], None, *quoted.span(1))
        for quoted in _BACKTICKED.finditer(text)
        if " " in quoted[1] and re.search(r"\.\w+$", quoted[1])
    ]
    for match in _PATH.finditer(text):
        path = match["path"].rstrip(".-").strip("[]").removeprefix("@")
        has_ending = re.search(r"(?:\w\w\.|[\w\]]\.(?=\w\w|[ch]$)|^\.)[^\W\d]\w*$", path)
        is_slashed = "/" in path.strip("/") and not _SLASHED_PROSE.fullmatch(path)
        if has_ending or is_slashed or _FILES_WITHOUT_ENDINGS.fullmatch(path):
            lines = (int(match["first"]), int(match["last"] or match["first"])) if match["first"] else None
            found.append(PathMention(path, lines, *match.span()))
    return found[: limits.MENTIONS]


def without(text: str, paths: list[PathMention]) -> str:
    """The text without its URLs and these paths, whose words would otherwise be taken for symbols."""
    for path in paths:
        text = text[: path.start] + " " * (path.end - path.start) + text[path.end :]
    return _URL.sub(" ", text)


def symbols_in(text: str) -> list[SymbolMention]:
    """The words that are written as code, by their shape, their parentheses or their backticks."""
    backticked = {quoted[1].strip() for quoted in _BACKTICKED.finditer(text)}
    found: dict[tuple[str, ...], SymbolMention] = {}
    for match in _SYMBOL.finditer(text):
        name = match["name"]
        parts = tuple(re.split(r"\.|::|#|->", name))
        is_in_a_path = "/" in (text[match.start() - 1 : match.start()], text[match.end() : match.end() + 1])
        is_dotted = len(parts) > 1 and len(parts[-1]) > 2
        has_its_shape = (is_dotted or is_compound(name)) and not is_in_a_path
        if match["call"] or name in backticked or has_its_shape:
            found.setdefault(parts, SymbolMention(parts, bool(match["call"])))
    return list(found.values())[: limits.MENTIONS]


def is_compound(word: str) -> bool:
    """Whether a word is in snake_case, camelCase, PascalCase or capitals, and is no product's name."""
    is_plural_acronym = re.fullmatch(r"[A-Z]+s", word)
    return bool(_COMPOUND.search(word)) and not is_plural_acronym and word.lower() not in _NAMES_IN_PROSE


def words_in(text: str) -> set[str]:
    """The words that mean a definition if a named file has one. `line length` also gives `line-length`."""
    words = re.findall(r"\w+(?:-\w+)*", text)
    pairs = {joint.join(pair) for pair in pairwise(words) for joint in "-_"}
    return pairs | {
        word
        for word in words
        if len(word) > 2 and word.lower() not in _COMMON_WORDS and not _is_product(word)
    }


def _is_product(word: str) -> bool:
    return word.lower() in _NAMES_IN_PROSE and bool(re.search("[a-z][A-Z]|[A-Z]{2}[a-z]", word))


def values_in(text: str) -> list[str]:
    """What the text quotes, its numbers and its symbols. A line of a named file may hold one."""
    quoted = [match[match.lastindex or 0].strip() for match in _VALUE.finditer(text)]
    values = dict.fromkeys([*quoted, *(symbol.parts[-1] for symbol in symbols_in(text))])
    return [value for value in values if len(value) > 1][: limits.MENTIONS]
