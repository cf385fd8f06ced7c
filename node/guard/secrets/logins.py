"""Passwords that stand beside a user's name, or before the word that says what they are."""

from hivenode.node.guard.secrets.places import place
from hivenode.node.guard.secrets.rules import Certainty, Expected

_USER = r"""["'`]?[\w.@+\\-]{1,60}+["'`]?"""
_LOG_IN = r"(?:log|logs|logged|sign|signs|signed)[ -]?(?:in|into|on)"
_LOGIN = rf"(?i)\b(?:{_LOG_IN}|credentials?|creds|account|basic auth|user/pass\w{{0,4}})\b"
_INTRODUCES = r"(?: [^\s]{1,60}?(?<![.;])){0,6}?(?: (?:with|as|using|is|are)|:) "

# The value is read from the end of the match, so these two only look ahead, past the value to its name.
_VALUE = r"""(?:"[^"\n]{1,80}"|'[^'\n]{1,80}'|\S{6,200}+)"""
_BEFORE_ITS_NAME = (
    rf"(?i)(?<![^\s(])(?={_VALUE} (?:as|is|was|for|in|into|at) "
    rf"(?:the|your|my|our|its|a)(?: [\w-]{{1,20}}){{0,3}}? "
)
# In "use X as the password manager", the name goes on, and X is no password.
_AFTER_A_NAME = (
    "for|on|when|and|to|in|of|if|until|with|at|from|by|but|so|there|here|now|again|too|instead|today"
    "|everywhere|box|field|prompt"
)
_SORT_OF_KEY = "(?:api|access|secret|license|signing|encryption|master|admin)"
_NAME_ENDS = rf"(?:[^\w -]|$| (?:{_AFTER_A_NAME})\b))"

RULES = (
    # "log in with admin / X", "the credentials are admin:X"
    place(
        "login|logon|log in|log on|log-in|logs in|logged|sign|cred|account|basic auth|user/pass",
        rf"{_LOGIN}{_INTRODUCES}{_USER}(?: / |/|:(?!//)| and (?=\S{{0,30}}[0-9]))",
        Certainty.NEARBY,
    ),
    place("admin / |root / ", r"\b(?:admin|root) / ", Certainty.NEARBY),
    # Paths, branches and scopes begin so too, but they have separators where a password has none.
    place("admin/|admin:", r"(?<![^\s(`])admin[/:](?=[^\s/:_.-]++\.?(?!\S))", Certainty.NEARBY),
    # BASIC_AUTH=admin:X, NEO4J_AUTH=neo4j/X and --auth admin:X
    place(
        "auth|cred|userpass|userpwd",
        r"""(?i)(?:(?:auth|creds|credentials?|userpass|userpwd)["']?(?: ?= ?|: )|--(?:auth|creds) )"""
        r"""["']?[\w.@-]{1,60}+[:/](?=[^\s/:]++(?!\S))""",
        Certainty.NEARBY,
    ),
    # "unlock the keystore with X"
    place(
        "unlock|crypt|auth|login|log in|sign in",
        r"(?i)\b(?:unlock|decrypt|encrypt|auth|authenticate|log ?in|sign in)[a-z]{0,3}"
        r"(?: \S{1,40}+){0,5}? (?:with|using) ",
        Certainty.DISTANT,
    ),
    # By itself "pass" is a verb, but not in "user: admin, pass: X" or `--user admin --pass X`.
    place(
        "pass",
        rf"(?i)\buser(?:name)?(?: ?[:=] ?| ){_USER}[,;]? (?:/ )?-{{0,2}}pass(?: ?[:=] ?| )",
        Certainty.STATED,
    ),
    place("unlock", r"(?i)\bunlock(?: \S{1,40}+){1,4}? with (?=\S{0,40}[0-9])", Certainty.NEARBY),
    # "log in as admin with X"
    place(
        " as ",
        rf"(?i)\b(?:{_LOG_IN}|connect|ssh in)(?: \S{{1,40}}+){{0,3}}? as {_USER} (?:with|using) ",
        Certainty.NEARBY,
    ),
    # "use X as the password", "X is the API key"
    place("password|passphrase", rf"{_BEFORE_ITS_NAME}pass(?:word|phrase){_NAME_ENDS}", Certainty.NEARBY),
    place(
        "key|token|secret",
        rf"{_BEFORE_ITS_NAME}(?:{_SORT_OF_KEY} key|token|secret){_NAME_ENDS}",
        Certainty.NEARBY,
        Expected.KEY,
    ),
    # auth=("admin", "X") and smtp.login("admin", "X")
    place(
        "auth|login|credential",
        r"""(?:[aA]uth(?: ?= ?)?|\blogin|Credentials?)\(["'][^"'\n]{1,80}["'], ?(?=["'])""",
        Certainty.STATED,
    ),
    # A line of .pgpass: host, port, database, user and password.
    place(
        ":5432:|:5433:|:6432:|:*:",
        r"(?<![\w.*:-])[\w.*-]{1,100}+:(?:543[23]|6432|\*):[a-z_*][\w-]{0,60}:[\w-]{1,60}:",
        Certainty.LITERAL,
    ),
)
