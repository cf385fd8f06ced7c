"""Writing to a person. Results go to stdout; hints and progress go to stderr."""

import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise

from hivenode.crdt.errors import HivenodeError

# Control characters, line breaks and the marks that reorder text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SECRET_BYTES = 1 << 20
_PATIENCE_SECONDS = 1.5
_LOGGED_EVERY_SECONDS = 10
# Whether the terminal's last line shows progress, and the lock for writing or clearing that line.
_has_progress_line, _writing = threading.Event(), threading.Lock()


def inert(text: str) -> str:
    """Escape control characters, so that stored text can neither drive the terminal nor fake a line."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


class Highlighted(str):
    """A line, with the starts and ends of the parts that stand out at a terminal."""

    __slots__ = ("marks",)
    marks: Sequence[tuple[int, int]]


def _shown(line: str) -> str:
    if not (isinstance(line, Highlighted) and sys.stdout.isatty()):
        return inert(line)
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return inert(line)
    edges = [0, *(edge for mark in line.marks for edge in mark), len(line)]
    parts = (inert(line[start:end]) for start, end in pairwise(edges))
    return "".join(f"\x1b[1;4m{part}\x1b[0m" if at % 2 else part for at, part in enumerate(parts))


def say(*lines: str) -> None:
    for line in lines:
        print(_shown(line))
    sys.stdout.flush()


def inert_document(text: str) -> str:
    """Escape a text as `inert` does, but keep its line breaks and tabs."""
    return "".join(part if part in "\n\t" else inert(part) for part in re.split("([\n\t])", text))


def show_document(text: str) -> None:
    shown = inert_document(text)
    print(shown, end="" if shown.endswith("\n") or not sys.stdout.isatty() else "\n", flush=True)
    if shown != text:
        hint("Control characters are shown as escapes. `--json` has the exact text.")


def decoded(data: bytes, source: object) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise HivenodeError("invalid", f"{source} is not UTF-8 text; convert it first") from None


def read_stdin(most_bytes: int) -> str:
    data = sys.stdin.buffer.read(most_bytes + 1) if sys.stdin else b""
    if len(data) > most_bytes:
        raise HivenodeError("too_large", f"stdin holds more than {most_bytes:,} bytes; send less")
    return decoded(data, "stdin")


def hint(*lines: str) -> None:
    with _writing:
        _clear_progress_line()
        for line in lines:
            print(inert(line), file=sys.stderr, flush=True)


def _clear_progress_line() -> None:
    if _has_progress_line.is_set():
        _has_progress_line.clear()
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def is_interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def ask(question: str) -> str:
    print(inert(question), end=" ", file=sys.stderr, flush=True)
    return input().strip()


def confirm(question: str) -> bool:
    return ask(f"{question} [y/N]").lower() in ("y", "yes")


@contextmanager
def single_keys() -> Iterator[Callable[[], str]]:
    """Give a function that returns the next key without Enter, or nothing at the end of input."""
    import termios
    import tty

    descriptor = sys.stdin.fileno()
    before = termios.tcgetattr(descriptor)
    tty.setcbreak(descriptor, termios.TCSANOW)
    try:
        yield lambda: os.read(descriptor, 1).decode(errors="replace").replace("\x04", "")
    finally:
        termios.tcsetattr(descriptor, termios.TCSAFLUSH, before)


def read_secret(prompt: str) -> str:
    """Read a secret from stdin, without echo at a terminal.

    A secret is never an argument, which would show in the process list and the shell's history.
    """
    if is_interactive():
        import getpass

        return getpass.getpass(prompt)
    return read_stdin(_SECRET_BYTES).strip()


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def counted(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


@contextmanager
def progress(describe: Callable[[], str]) -> Iterator[None]:
    """Say what is happening once a wait grows long: in place at a terminal, and now and then in a log."""
    finished = threading.Event()
    in_place = sys.stderr.isatty()

    def report() -> None:
        started, pause = time.monotonic(), _PATIENCE_SECONDS
        while not finished.wait(pause):
            pause = 0.5 if in_place else _LOGGED_EVERY_SECONDS
            with suppress(HivenodeError):
                line = inert(f"{describe()} ({time.monotonic() - started:.0f} s)")
                with _writing:
                    if finished.is_set():
                        return
                    if in_place:
                        _has_progress_line.set()
                    print(f"\r\x1b[K{line}" if in_place else line + "\n", end="", file=sys.stderr, flush=True)

    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        # Without the lock, a line could be written just after the last one was cleared, and would then stay.
        with _writing:
            finished.set()
            _clear_progress_line()
