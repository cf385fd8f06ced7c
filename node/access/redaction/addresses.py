"""Secrets in URLs and in the headers of HTTP."""

import re
from collections.abc import Iterator

from hivenode.node.access.redaction.judging import is_secret
from hivenode.node.access.redaction.places import place
from hivenode.node.access.redaction.reading import Value
from hivenode.node.access.redaction.rules import Certainty, Expected, FoundSecret, Rule
from hivenode.node.access.redaction.shapes import is_masked, is_random

# From the user to the end of the address. People leave `/`, `#` and `@` in passwords unescaped.
_USER_AND_REST = re.compile(
    r"://(?!\[[0-9a-fA-F:]{2,45}\])(?P<user>[^\s/:]*+):(?P<rest>(?:(?!://)[^\s\"`])*+)"
)
_PORT = re.compile(r"(?:[0-9]{1,5}|\$?\{\w+\}|\$[A-Z_]+|<\w+>|port|PORT)(?:[/?#,;)'\]>|]|@sha256:)")
_ONE_BREAK = re.compile(r"[0-9]+[/#?][A-Za-z]*[0-9][A-Za-z0-9]*")
# The password ends at the first `@` that is followed by an unmistakable host, or else at the last one.
_AT_SURE_HOST = re.compile(
    r"@(?:[a-z0-9-]+(?:\.[a-z0-9-]+)+|localhost|[\w-]+:[0-9]+)(?::[0-9]+)?[/?,]|@[\w-]+/[\w-]*\?\w+="
)


def _find_url_passwords(text: str) -> Iterator[FoundSecret]:
    for url in _USER_AND_REST.finditer(text):
        rest, start = url["rest"], url.start("rest")
        host = _AT_SURE_HOST.search(rest)
        password = rest[: host.start() if host else max(rest.rfind("@"), 0)]
        is_path = "/" in password and "@" in url["user"]  # ssh://git@host:team/app@v1
        # Digits after the colon are a port, as in http://localhost:5173/@vite, unless a host clearly follows.
        is_port = _PORT.match(rest) and not (
            host and url["user"].isalpha() and _ONE_BREAK.fullmatch(password)
        )
        if is_path or is_port or rest.startswith("@sha256:", len(password)):
            continue
        if is_secret(Value(password, start, quote='"', following=""), Expected.PASSWORD, Certainty.LITERAL):
            yield FoundSecret(start, start + len(password), "password")


_SLACK_WEBHOOK = re.compile(r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})")


def _find_slack_webhooks(text: str) -> Iterator[FoundSecret]:
    for url in _SLACK_WEBHOOK.finditer(text):
        if is_random(url[1]) and not is_masked(url[1].rpartition("/")[2]):
            yield FoundSecret(*url.span(1), "Slack webhook")


# The rest of the line after a header, after curl's flag, or after the word in "the cookie name=X".
_COOKIE_HEADER = re.compile(r"(?i)(?:cookie[\"']?:|(?:cookies?(?: is| are|:| =)?| -b) (?=\S{1,60}=))[^\n]*")
_COOKIE = re.compile(r"(?<=\w)=([\w.%+/=|:-]{16,})(?<![.:])")


def _find_cookies(text: str) -> Iterator[FoundSecret]:
    for header in _COOKIE_HEADER.finditer(text):
        for cookie in _COOKIE.finditer(text, *header.span()):
            if is_random(cookie[1]):
                yield FoundSecret(*cookie.span(1), "token")


# A hook's address may also lead to the record of something that it did, and that has an id.
_SEGMENT = r"(?!(?:events?|deliveries|logs?|runs?|commits?|blob|tree)/)[\w-]{1,40}+/"
_HOOK_HOST = r"(?:web)?hooks?\.[\w.:-]{1,100}+/"
_HOOK_PATH = rf"[\w.:-]{{1,100}}+/(?:{_SEGMENT}){{0,4}}?[a-z_-]{{0,10}}hooks?/"
_LAST_SEGMENT = r"(?![a-z]{2,4}_[A-Za-z0-9]{24}\b)(?P<value>[\w-]{20,}+)(?!/?\w)"


def _token_after(clues: str, pattern: str) -> Rule:
    return place(clues, pattern, Certainty.LITERAL, Expected.POSSIBLE_KEY)


def _webhook(clue: str, path: str) -> Rule:
    return _token_after(clue, rf"{re.escape(clue)}{path}(?P<value>[\w@-]++(?:/[\w@-]++)*+)")


RULES = (
    Rule(("hooks.slack.com",), _find_slack_webhooks),
    Rule(("://",), _find_url_passwords),
    # A token in the user's place, and the addresses of Go's MySQL driver and of Oracle's.
    _token_after("://", r"https?://(?P<value>[\w-]{20,}+)(?::[\w-]{0,20})?@"),
    place("@tcp(", r"(?<=\w):(?P<value>[^\s:]{1,100}?)@tcp\(", Certainty.LITERAL),
    # An address that has lost its scheme.
    place("@", r"(?<![^\s=`(])\w{1,40}:(?P<value>[^\s:@/]{6,100}+)@[\w.-]{1,100}+:[0-9]", Certainty.NEARBY),
    place(":thin:", r":thin:\w{1,40}/(?P<value>[^\s@]{1,100})@", Certainty.LITERAL),
    # Whoever knows one of these addresses may post to it.
    _webhook("/api/webhooks/", "[0-9]+/"),  # Discord
    _webhook("office.com/webhook", "(?:b2)?/"),  # Microsoft Teams
    place("hooks.zapier.com", r"hooks\.zapier\.com/hooks/catch/(?P<value>[0-9]+/\w+)", Certainty.LITERAL),
    _webhook("/api/push/", ""),  # Uptime Kuma
    _webhook("maker.ifttt.com/", r"trigger/[\w-]{1,60}/(?:json/)?with/key/"),
    _webhook("/hooks/", "(?=[A-Za-z0-9]{17}/[A-Za-z0-9]{40})"),  # Rocket.Chat
    _webhook("hc-ping.com/", ""),
    _webhook("/heartbeat/", ""),
    _webhook("events.pagerduty.com/integration/", ""),
    # Any other address whose host or path says that it is a hook, if it ends in a token.
    _token_after("hook", rf"://(?:{_HOOK_HOST}|{_HOOK_PATH})(?:{_SEGMENT}){{0,3}}?{_LAST_SEGMENT}"),
    # Any address that the sentence calls a hook, if it ends in something like a token.
    place(
        "hook",
        r"(?i:hook)[^\n]{0,40}?https?://\S{1,200}/(?P<value>(?=[a-z0-9_-]{0,30}[A-Z])[\w-]{20,}+)(?![/\w])",
        Certainty.DISTANT,
        Expected.POSSIBLE_KEY,
    ),
    # Services that take the key as the last part of the path.
    _token_after(
        "infura.io|alchemy.com|quiknode.pro|exchangerate-api.com",
        r"(?:infura\.io|alchemy\.com|quiknode\.pro|exchangerate-api\.com)/(?:ws/)?(?:v[0-9]/)?"
        r"(?P<value>[\w-]++)",
    ),
    place(
        "/integrations/deploy/",  # Vercel
        r"/integrations/deploy/prj_\w{1,40}/(?P<value>\w++)",
        Certainty.LITERAL,
    ),
    # Signed links, and the cookies that hold a session.
    _token_after(
        "sig=|signature=|code=|appid=", r"(?i)[?&](?:sig|(?:x-amz-|x-goog-)?signature|code|appid(?==\w{32}))="
    ),
    _token_after("sessid=|sessionid=|_session=|sid=", r"(?i)(?:sess(?:ion)?id|_session|connect\.sid|\bsid)="),
    place("session=", r"(?i)\bsession=", Certainty.ASSIGNED, Expected.POSSIBLE_KEY),
    Rule(("cookie", " -b "), _find_cookies),
    place("cookie", r"(?i)\bcookie [\w.`-]{1,40}+ (?:is|to|=) ", Certainty.STATED, Expected.POSSIBLE_KEY),
    # An Authorization header, whatever its scheme.
    place("bearer ", r"(?i)\bbearer (?=\S{12})", Certainty.STATED, Expected.KEY),
    place(
        "authorization",
        r"""(?i)authorization["'\]]{0,2} ?[:=,] ?["']?[a-z-]{3,12} """,
        Certainty.STATED,
        Expected.KEY,
    ),
    place("basic ", r"\bBasic (?=[A-Za-z0-9+/]{8,}+=)", Certainty.STATED, Expected.KEY),
)
