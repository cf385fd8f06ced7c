"""Tells whether a memory quotes an error.

Sharing a subject is not enough, since tools fail all the time. A memory must repeat some of the error's own
words, or its code. If all that it repeats is a stock phrase, such as "permission denied", it must also name
something particular from the error or the command.
"""

import re

from hivenode.node.context.gate.everyday import EVERYDAY
from hivenode.node.text.analyser import has_only_stop_words, terms
from hivenode.node.text.logs import reports_trouble

_COMMAND_CHARS, _MEMORY_CHARS = 300, 8_000
_WORD = re.compile(r"[^\W_](?:[\w./+-]{0,120}[^\W_])?")
# Such as E0502, TS2345, ORA-00942, TOO_MANY_PARTS, EADDRINUSE or FlywayValidateException.
_CODE = re.compile(
    r"\b(?:[A-Z]{1,5}-?\d{3,6}|[A-Z]{2,20}(?:_[A-Z]{2,20}){1,8}|E[A-Z]{5,15}"
    r"|[A-Z][A-Za-z0-9]{1,40}(?:Error|Exception))\b"
)
# The library that raised an error, as in `psycopg.OperationalError`, is the same for all its errors.
_RAISER = re.compile(r"\b(?:\w{1,40}\.){1,6}(?=[A-Z]\w{1,40}(?:Error|Exception)\b)")
_STOCK_TERMS = frozenset(
    terms(
        """
        error errors exception fatal failed failure warning no such file directory permission denied command
        not found connection refused reset peer timed out timeout exit code status non-zero module named
        import name cannot could unable read open find property properties undefined null none invalid syntax
        unexpected token type object attribute value key index range assertion assert test expected got but
        missing required argument does exist already line build process returned internal server operation
        permitted
        """
    )
)
_STOCK_CODE = re.compile(
    r"(?:Type|Value|Key|Index|Name|Attribute|Runtime|Assertion|Syntax|Reference|Range|Import|ModuleNotFound"
    r"|OS|IO|FileNotFound|Permission|Timeout|Connection|ConnectionRefused|CalledProcess|Operational|HTTP"
    r"|Validation|Null(?:Pointer|Reference)|Illegal(?:State|Argument))(?:Error|Exception)"
    r"|ENOENT|EACCES|ECONNREFUSED|ELIFECYCLE"
)
# A term that at least this share of teams use is not particular to anything.
_EVERYDAY_FROM = 0.5


class QuotableError:
    def __init__(self, lines: list[str], command: str) -> None:
        self._lines = list(map(_words, lines))
        text = "\n".join(lines)
        self._codes = set(_CODE.findall(text))
        self._particulars = _particular(terms(f"{_RAISER.sub(' ', text)}\n{command[:_COMMAND_CHARS]}"))

    def is_quoted_in(self, text: str) -> bool:
        text = text[:_MEMORY_CHARS]
        codes, runs = self._codes.intersection(_CODE.findall(text)), self._shared_runs(_words(text))
        if any(not _STOCK_CODE.fullmatch(code) for code in codes) or any(map(_is_telling, runs)):
            return True
        stock = [*codes, *filter(reports_trouble, map(" ".join, runs))]
        return bool(stock) and bool(
            self._particulars.intersection(terms(text)).difference(terms(" ".join(codes)))
        )

    def _shared_runs(self, words: list[str]) -> list[list[str]]:
        """The stretches of the error's lines, of two words or more, that a text repeats."""
        text, runs = f" {' '.join(words)} ", []
        for line in self._lines:
            start = 0
            while start < len(line):
                end = start
                while end < len(line) and f" {' '.join(line[start : end + 1])} " in text:
                    end += 1
                runs += [line[start:end]] if end - start > 1 else []
                start = max(end, start + 1)
        return runs


def _words(text: str) -> list[str]:
    """A text's words in lower case. All numbers are alike, since ports and counts differ from run to run."""
    return ["0" if word.isdigit() else word for word in _WORD.findall(text.casefold())]


def _particular(found: list[str]) -> set[str]:
    return {
        term
        for term in found
        if term not in _STOCK_TERMS and EVERYDAY.get(term, 0) < _EVERYDAY_FROM and len(term) > 2
    }


def _is_telling(run: list[str]) -> bool:
    own = [
        word
        for word in run
        if word != "0" and not has_only_stop_words(word) and set(terms(word)) - _STOCK_TERMS
    ]
    if reports_trouble(" ".join(run)):
        return (len(run) >= 3 and len(own) >= 2) or (len(run) >= 5 and bool(own))
    return (len(run) >= 4 and len(own) >= 2) or len(own) >= 3
