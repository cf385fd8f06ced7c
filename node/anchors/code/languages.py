"""What each language's strings, comments and definitions look like.

These tables are part of fingerprint scheme 1. A change that gives existing code another fingerprint, or gives
a definition other lines, makes every older anchor on it look changed, and so needs a new scheme.
"""

import re
from typing import Literal, NamedTuple


class Rule(NamedTuple):
    """Matches the first line of a definition, without its indentation. It captures `name`, and maybe `owner`.

    A `type` is searched for members. A `scope` is too, but is no definition itself. A `function` and a
    `value` are not, so local names are never found.
    """

    kind: Literal["type", "scope", "function", "value"]
    pattern: str
    # A `member` rule is loose, so it applies only inside a type or a scope. An `outer` one applies there, and
    # to lines that are not indented.
    where: Literal["anywhere", "member", "outer"] = "anywhere"
    # The rule also matches calls or declarations, which differ from definitions in having no braces.
    needs_body: bool = False


class Language(NamedTuple):
    rules: tuple[Rule, ...] = ()
    # Patterns for comments, for strings that may span lines, and for strings that may not.
    comment: str = ""
    long_string: str = ""
    string: str = ""
    # Lines that belong to the definition below them, and lines that continue the one above at its own depth.
    decorator: str = ""
    continuation: str = ""
    # Its definitions are the keys of a settings file, and are only looked for in a file that a text names.
    has_keys: bool = False
    indentation_matters: bool = False
    spaces_matter: bool = False
    # Formatters swap its quotes, and wrap long expressions in parentheses.
    is_restyled: bool = False
    semicolons_are_optional: bool = False


_DOUBLE = r'"(?:[^"\\\n]|\\.)*+"'
_EITHER = _DOUBLE + r"|'(?:[^'\\\n]|\\.)*+'"
_WITH_CHARACTERS = _DOUBLE + r"|'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'"
_TRIPLE = r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"""' + r"|'''(?:[^'\\]++|\\[\s\S]|'(?!''))*+'''"
_SLASHES = r"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)"
_HASH = r"#(?<![^\s]#)[^\n]*"
_NAME = r"(?P<name>[^\W\d][\w$]*+)"
_NOT_A_STATEMENT = r"(?!(?:if|else|for|while|switch|return|new|throw|catch|do|case|using|import|package)\b)"
_BRACE = r"\{|where\b"
_EXPORT = r"(?:(?:export|default|declare|abstract|async)\s+)*"
_PUBLIC = r"(?:pub(?:\([^)]*\))?\s+)?"
_MODIFIERS = r"(?:@?\w++\s+)*?"
_TYPED = _NOT_A_STATEMENT + r"[\w@<][\w\s<>\[\],.?*&:@]*?[\s*&]"

PYTHON = Language(
    (
        Rule("type", rf"class\s+{_NAME}"),
        Rule("function", rf"(?:async\s+)?def\s+{_NAME}"),
        Rule("value", rf"(?!(?:else|try|finally|except)\b)(?:type\s+)?{_NAME}\s*(?::\s*\S|=(?!=))"),
    ),
    r"#[^\n]*",
    _TRIPLE,
    _EITHER,
    decorator="@",
    indentation_matters=True,
    is_restyled=True,
)
JAVASCRIPT = Language(
    (
        Rule("type", rf"{_EXPORT}(?:class|interface|(?:const\s+)?enum)\s+{_NAME}"),
        Rule("scope", rf"{_EXPORT}namespace\s"),
        Rule("function", rf"{_EXPORT}function\b[\s*]*{_NAME}"),
        Rule("value", rf"{_EXPORT}(?:const|let|var|type)\s+{_NAME}\s*[:=<](?!\s*require\()", "outer"),
        Rule("function", rf"(?:(?:module\.)?exports|(?P<owner>\w+)\.prototype)\.{_NAME}\s*=\s*(?!\w+;?$)"),
        Rule("function", rf"{_NOT_A_STATEMENT}{_MODIFIERS}[*#]?{_NAME}\??\s*[(<]", "member"),
        Rule("value", rf"{_MODIFIERS}#?{_NAME}[?!]?\s*[:=]", "member"),
    ),
    _SLASHES,
    r"`(?:[^`\\]++|\\[\s\S])*+`",
    # The last form is a regular expression, which may hold quotes and unbalanced brackets.
    _EITHER + r"|/(?:(?<=[(=,:!]/)|(?<=[=,:&|n] /))(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*+\])++/",
    decorator="@",
    continuation=_BRACE,
    is_restyled=True,
    semicolons_are_optional=True,
)
GO = Language(
    (
        Rule("function", rf"func\s*(?:\((?:\w+\s+)?\*?(?P<owner>\w+)[^)]*\))?\s*{_NAME}"),
        Rule("type", rf"type\s+{_NAME}"),
        Rule("scope", r"(?:const|var|type)\s*\("),
        Rule("value", rf"(?:const|var)\s+{_NAME}"),
        Rule("value", rf"{_NAME}(?:\(|\s+[^:\s]|$)", "member"),
    ),
    _SLASHES,
    r"`[^`]*+`",
    _WITH_CHARACTERS,
)
RUST = Language(
    (
        Rule("function", rf'{_PUBLIC}(?:(?:const|async|unsafe|extern|"\w*")\s+)*fn\s+{_NAME}'),
        Rule("type", rf"{_PUBLIC}(?:unsafe\s+)?(?:struct|enum|trait|union)\s+{_NAME}"),
        Rule("scope", rf"(?:unsafe\s+)?impl\b(?:.*\sfor\s|\s*<.*?>\s|\s)\s*&?(?:\w+::)*{_NAME}"),
        Rule("value", rf"{_PUBLIC}(?:const|static(?:\s+mut)?|type|macro_rules!)\s+{_NAME}"),
        Rule("value", rf"{_PUBLIC}{_NAME}\s*(?::(?!:)|[,({{=])", "member"),
    ),
    _SLASHES,
    r'r#"[\s\S]*?(?:"#|\Z)|"(?:[^"\\]++|\\[\s\S])*+"',
    _WITH_CHARACTERS,
    decorator=r"#\[",
    continuation=_BRACE,
)
# Java, Kotlin and C#, and the languages that resemble them closely enough.
JAVA = Language(
    (
        Rule("type", rf"{_MODIFIERS}(?:enum\s+class|class|@?interface|enum|record|object|struct)\s+{_NAME}"),
        Rule("scope", r"companion\s+object\b"),
        Rule("function", rf"{_MODIFIERS}(?:fun|func|function|def)\s+(?:<.*?>\s*)?(?:[\w<>?]+\.)?{_NAME}"),
        Rule("value", rf"{_MODIFIERS}(?:val|var|let|typealias)\s+{_NAME}", "outer"),
        Rule("function", rf"{_TYPED}{_NAME}\s*(?:<[\w\s,]*>)?\(", "member"),
        Rule("value", rf"{_TYPED}{_NAME}\s*(?:[=;{{]|$)", "member"),
    ),
    _SLASHES,
    _TRIPLE,
    _WITH_CHARACTERS,
    decorator=r"@(?!interface)[\w.:]+\s*(?:\(.*)?$|\[",
    continuation=_BRACE,
)
C = Language(
    (
        Rule("value", rf"#\s*define\s+{_NAME}"),
        Rule("type", r"typedef\s+(?:struct|union|enum)\b[^;(]*$", needs_body=True),
        Rule(
            "type",
            rf"(?:template\s*<.*>\s*)?(?:struct|class|union|enum(?:\s+class)?)\s+{_NAME}\s*(?:[:{{]|final|$)",
            needs_body=True,
        ),
        Rule(
            "function",
            rf"(?:{_TYPED})??{_NOT_A_STATEMENT}(?:(?P<owner>\w+)::)?{_NAME}\s*\(",
            needs_body=True,
        ),
        Rule("value", rf"{_TYPED}{_NAME}\s*(?:\[[^\]]*\]\s*)*=", "outer"),
    ),
    _SLASHES,
    string=_WITH_CHARACTERS,
    # A template's parameters, or a return type that has a line of its own.
    decorator=r"template\s*<|[a-z_][\w\s*&]*$",
    continuation=_BRACE,
)
RUBY = Language(
    (
        Rule("type", rf"(?:class|module)\s+(?:\w+::)*{_NAME}"),
        Rule("function", rf"(?:\w+\s+)?def\s+(?:self\.)?{_NAME}"),
        Rule("value", r"(?P<name>[A-Z]\w*)\s*=(?!=)"),
    ),
    _HASH,
    string=_EITHER,
    continuation=r"(?:end|rescue|ensure|else|private|protected)\b(?!\s+def)",
)
SHELL = Language(
    (
        Rule("function", r"function\s+(?P<name>[\w-]+)"),
        Rule("function", r"(?P<name>[\w-]+)\s*\(\)"),
        Rule("value", r"(?:(?:export|readonly|declare(?:\s+-\w+)?)\s+)?(?P<name>[A-Z]\w*)=", "outer"),
    ),
    _HASH,
    string=_EITHER,
    continuation=r"\{",
    spaces_matter=True,
)
SQL = Language(
    (
        Rule(
            "function",
            r"(?i)create\s+(?:\w+\s+){0,3}?(?:table|view|index|function|procedure|trigger|type|sequence)\s+"
            rf"(?:concurrently\s+)?(?:if\s+not\s+exists\s+)?(?:[\w\"`]+\.)?[\"`\[]?{_NAME}",
        ),
    ),
    r"--[^\n]*|/\*[\s\S]*?(?:\*/|\Z)",
    r"\$\$[\s\S]*?\$\$|\$body\$[\s\S]*?\$body\$",
    r"'[^'\n]*+'",
    continuation=r"(?i)(?!create\b)\S",
)
TOML = Language(
    (
        Rule("type", r"\[++\s*+(?P<name>[^\]]*[^\]\s])\s*+\]++\s*+(?:#.*)?$"),
        Rule("value", r"[\"']?(?P<name>[\w.-]+)[\"']?\s*[=:]"),
    ),
    _HASH,
    _TRIPLE,
    _EITHER,
    has_keys=True,
    is_restyled=True,
)
YAML = Language(
    (Rule("type", r"(?:-\s+)?[\"']?(?P<name>[\w./-]+)[\"']?\s*:(?:\s|$)"),),
    _HASH,
    string=_EITHER,
    has_keys=True,
    indentation_matters=True,
    spaces_matter=True,
    is_restyled=True,
)
JSON = Language((Rule("type", r'\{?\s*"(?P<name>[^"]+)"\s*:'),), _SLASHES, string=_DOUBLE, has_keys=True)
MAKE = Language(
    (
        Rule("value", r"(?:(?:export|override)\s+)?(?P<name>\w[\w.-]*)\s*[:?+!]*="),
        Rule("function", r"(?P<name>\w[\w./-]*)\s*:"),
    ),
    _HASH,
    has_keys=True,
    indentation_matters=True,
    spaces_matter=True,
)
PROSE = Language(spaces_matter=True)
OTHER = Language(indentation_matters=True, spaces_matter=True)

_ENDINGS = {
    ending: language
    for language, endings in (
        (PYTHON, "py pyi"),
        (JAVASCRIPT, "js jsx mjs cjs ts tsx mts cts"),
        (GO, "go"),
        (RUST, "rs"),
        (JAVA, "java kt kts cs scala swift"),
        (C, "c h cc cpp cxx hh hpp hxx"),
        (RUBY, "rb rake rakefile"),
        (SHELL, "sh bash zsh"),
        (SQL, "sql"),
        (TOML, "toml ini cfg properties"),
        (YAML, "yaml yml"),
        (JSON, "json jsonc"),
        (MAKE, "mk makefile gnumakefile justfile"),
        (PROSE, "md markdown rst txt"),
    )
    for ending in endings.split()
}


def language_of(path: str) -> Language:
    """The language is known by the file's ending, or by its whole name if it has no ending."""
    return _ENDINGS.get(re.split(r"[./]", path)[-1].lower(), OTHER)


def is_program(language: Language) -> bool:
    return bool(language.rules) and not language.has_keys
