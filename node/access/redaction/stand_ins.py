"""What stands in a secret's place without being one: placeholders, paths, code and technical terms."""

import re

from hivenode.node.access.redaction.rules import REDACTED, Certainty
from hivenode.node.access.redaction.shapes import (
    JOINED_WORDS,
    SEPARATOR,
    is_jumbled,
    is_masked,
    is_random,
    words_in,
)
from hivenode.node.access.redaction.vocabulary import NAMING, PLACEHOLDERS, SETTINGS, is_ordinary, is_term

_TEMPLATE = re.compile(
    r"""
    \$[{(].* | \#\{.* | \{[{%].* | <%.* | %[({].* | %\w+% | %[sdrvq] | \$[0-9]      # Interpolation.
    | \$\w+\{.*\} | \(\(.*\)\)                                                      # Grafana's, Concourse's.
    | \$[A-Z_][A-Z0-9_]*(?:[/:@.].*)? | \$[a-z_]+ | \$env:.* | .*\$\{\w+\}.*        # A shell's variable.
    | <[\w .:/|'-]+>.* | \{[\w.\[\]'":!()]*\} | \[[A-Za-z_ -]*\] | __\w+__ | @\w+@  # A blank to fill in.
    | \$(?:2[abxy]|argon2i?d?|[156y]|pbkdf2[\w-]*|apr1)\$.* | ENC[(\[].*            # Hashed or encrypted.
    | (?:[a-z+]+:)?[a-z][a-z0-9+.-]*://.*                                           # An address.
    | (?:arn|vault|env|file|pass|ssm|sha256|SHA256):.+                              # A reference or a digest.
    | pk[_.].+ | phc_.+ | 0x[0-9A-Fa-f]{40}                                         # A public key or address.
    | :['"]\w+['"]?                                                                 # A variable of psql's.
    | .*\[[^\]]*(?:a-z|A-Z|0-9).*                                                   # A regular expression.
    | [\W_]+ | [xX]+ | [01]                                                         # A mask or a switch.
    """,
    re.VERBOSE,
)
_CONSTANT = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")


def is_placeholder(text: str) -> bool:
    """Such as `${DB_PASSWORD}`, `<token>`, `your-key-here`, `db_password` or `None`."""
    if (
        REDACTED in text
        or _TEMPLATE.fullmatch(text)
        or is_masked(text)
        or text.lower().rstrip("?") in SETTINGS
    ):
        return True
    if is_random(text):
        return False
    words = words_in(text)
    if _CONSTANT.fullmatch(text):
        return not NAMING.isdisjoint(words) or not PLACEHOLDERS.isdisjoint(words)
    if not JOINED_WORDS.fullmatch(text.lstrip("<[{")) or any(word.isdigit() for word in words):
        return False
    if " " in text:
        return words[0] in PLACEHOLDERS
    is_name = len(words) > 1 and words[-1] in NAMING and all(map(is_ordinary, words))
    return is_name or not PLACEHOLDERS.isdisjoint(words)


_PATH = re.compile(r"(?:~|\.{0,2})/[\w./@*-]*|[\w.-]+(?:/[\w.*#-]+)+/?|[\w.-]+\.[a-z][a-z0-9]{1,4}")
_WINDOWS_PATH = re.compile(r"[A-Za-z]:\\")
_FILE_TYPE = re.compile(
    r"\.(?:pem|key|crt|p12|pfx|jks|json|ya?ml|toml|txt|env|md|py|[jt]sx?|go|rs|sh|conf|ini|gpg|enc)$"
)


def is_path(text: str, certainty: Certainty) -> bool:
    """Whether a text is a file's path. A slash is not enough, because Base64 and passwords have them too."""
    if not _PATH.fullmatch(text):
        return bool(_WINDOWS_PATH.match(text))
    if _FILE_TYPE.search(text):
        return True
    if is_random(text) or is_jumbled(text):
        return False
    if text[0] in "~./":
        return True
    return text.islower() and (certainty < Certainty.LITERAL or _has_naming_word(text))


def _has_naming_word(text: str) -> bool:
    """Whether a text has a word that is used in names, other than one so short that it may be chance."""
    return any(len(word) > 2 and word in NAMING for word in words_in(text))


_EXPRESSION = re.compile(
    r"""
    [&*!@:$(\[{<]{0,2} [A-Za-z_]\w*+                       # A name,
    (?: (?:\??\.|::|->) [A-Za-z_$]\w*+ )*+                 # perhaps with attributes,
    (?: !?[(\[<] [\w.,:=$%?*/+<>|&!()\[\]{}-]* | [!?] )?   # and perhaps a call or an index, or its beginning.
    """,
    re.VERBOSE | re.ASCII,
)
_BEGINS_A_CALL = re.compile(r"[a-z_][a-z0-9_.]*[a-z][(\[][a-z_]")
_DIGIT_FOR_A_LETTER = re.compile(r"[A-Z][a-z]*[01345][a-z]")


def is_expression(text: str, is_string: bool) -> bool:
    """Such as `args.password` or `get_token()`. A lone name does not count: it could well be a password."""
    if not _EXPRESSION.fullmatch(text) or text.rstrip("!?").isidentifier() or is_random(text):
        return False
    has_digit = any(map(str.isdigit, text))
    if _has_naming_word(text):
        # `$ecr3tPass9` and `S3cure.Pass` are passwords, while `$dbPass` and `s3.secret` are code.
        is_disguised = is_string or text[1:].rstrip("!?").isalnum() or _DIGIT_FOR_A_LETTER.match(text)
        return not (has_digit and is_disguised)
    if is_string:
        return False
    if text.endswith(("(", "[", "()")) or (text.islower() and _BEGINS_A_CALL.match(text)):
        return True
    return not is_jumbled(text) and (not has_digit or text.endswith((")", "]")))


def is_numbered_variable(text: str) -> bool:
    """Such as `password2` or `accessKey1`."""
    return text[0].islower() and text[-1].isdigit() and all(map(is_ordinary, words_in(text[:-1])))


def is_technical(text: str) -> bool:
    """Such as `argon2id`, `AES-256-GCM`, `32-byte` or `--stdin`."""
    if text.startswith("-") and text.islower() and not is_random(text):
        return True
    parts = SEPARATOR.split(text.partition("(")[0])
    others = [part for part in parts if not is_term(part.lower())]
    return len(others) < len(parts) and all(
        len(part) <= 4 or (part.isalpha() and not is_jumbled(part)) for part in others
    )


_CITATION = re.compile(
    r"""
    [A-Z]{2,8}-(?!20[0-9]{2}$)[0-9]{1,5}              # A ticket.
    | [A-Z]{0,2}\#[0-9]+                              # A pull request.
    | [0-9]{4}-[0-9]{2}-[0-9]{2}.*                    # A date.
    | [v^~]?[0-9]+(?:[.:/-][0-9x]+)+\+?               # A version, a time or a range.
    | [a-z][\w.+-]*@[a-z0-9-]+(?:\.[a-z]{2,})+        # An e-mail address.
    | [\w./-]+\.[a-z]{1,4}:[0-9]+                     # A line of a file.
    """,
    re.VERBOSE,
)


def is_citation(text: str) -> bool:
    return bool(_CITATION.fullmatch(text))


_INSTRUCTS = re.compile(r"(?i)\b(?:required|must|invalid|incorrect|enter|please|characters|stored|see|ask)\b")
_NAMES_A_PASSWORD = re.compile(r"(?i)\bpass(?:word|phrase|e)\b")


def is_message(text: str) -> bool:
    """Such as a form's label, an error or a rule of validation, in a string that could be a passphrase."""
    if " " not in text and "|" not in text:
        return False
    signs = (text[0].isupper(), all(map(is_ordinary, words_in(text))), bool(_NAMES_A_PASSWORD.search(text)))
    return sum(signs) >= 2 or bool(_INSTRUCTS.search(text))
