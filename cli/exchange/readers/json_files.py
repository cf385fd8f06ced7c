"""The objects in a JSON file, whether it is one value, an array, or an object on each line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hivenode.cli.exchange.readers.findings import Findings

# One JSON value is read whole. A file of lines may be of any length.
VALUE_BYTES = 128 << 20
# Without this, the interpreter's stack would decide what the readers can walk.
_DEPTH = 64

_decoder = json.JSONDecoder()


def objects_in(file: Path, findings: Findings) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield (place, object)."""
    with file.open("rb") as stream:
        start = stream.read(1 << 20).removeprefix(b"\xef\xbb\xbf").lstrip()
    first, _, rest = start.partition(b"\n")
    lines = [line.rstrip() for line in start.split(b"\n", 50)[:50]]
    has_lines = any(line.startswith(b"{") and line.endswith(b"}") for line in lines)
    cause = f"it is one value of more than {VALUE_BYTES >> 20} MiB; put each object on a line of its own"
    is_surely_lines = first.startswith(b"{") and first.rstrip().endswith(b"}") and rest.lstrip()[:1] == b"{"
    if start and not is_surely_lines and file.stat().st_size <= VALUE_BYTES:
        try:
            whole = json.loads(_unfenced(file.read_text(encoding="utf-8-sig")))
        except UnicodeDecodeError:
            cause = "it is not UTF-8 text; convert it first"
        except RecursionError:
            cause = "it is nested too deeply; check it"
        except ValueError as error:
            cause = f"it is damaged or half written ({error}); export it again"
        else:
            yield from _members(file, whole, findings)
            return
    if has_lines or not start or (first.startswith(b"{") and b"}" in first and not rest.strip()):
        yield from objects_on_lines(file, findings)
    else:
        findings.report_damage(file.name, cause)


def _unfenced(text: str) -> str:
    """A tool's reply that was copied from a chat is still inside its code fence."""
    is_fenced = text.lstrip().startswith("```")
    return text.strip().partition("\n")[2].removesuffix("```") if is_fenced else text


def _members(file: Path, whole: object, findings: Findings) -> Iterator[tuple[str, dict[str, Any]]]:
    for at, value in enumerate(whole if isinstance(whole, list) else [whole]):
        place = f"{file.name}[{at}]" if isinstance(whole, list) else file.name
        if isinstance(value, dict):
            yield from _unless_too_deep(place, value, findings)
        else:
            findings.report_damage(place, "it is not a JSON object")


def _unless_too_deep(
    place: str, value: dict[str, Any], findings: Findings
) -> Iterator[tuple[str, dict[str, Any]]]:
    level: list[Any] = [value]
    for _ in range(_DEPTH):
        members = (each for outer in level for each in (outer.values() if isinstance(outer, dict) else outer))
        if not (level := [each for each in members if isinstance(each, (dict, list))]):
            yield place, value
            return
    findings.report_damage(place, f"it is nested more than {_DEPTH} deep; check it")


def objects_on_lines(file: Path, findings: Findings) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield (place, object) from JSON Lines. Damage loses only the rest of the line that it is on."""
    with file.open("rb") as stream:
        for number, data in enumerate(iter(lambda: stream.readline(VALUE_BYTES), b""), 1):
            place, at = f"{file.name}:{number}", 0
            if len(data) == VALUE_BYTES and not data.endswith(b"\n"):
                while data and not data.endswith(b"\n"):
                    data = stream.readline(1 << 20)
                findings.report_damage(place, f"line {number} is over {VALUE_BYTES >> 20} MiB; split it")
                continue
            try:
                line = data.decode("utf-8-sig").strip()
                while at < len(line):
                    value, at = _decoder.raw_decode(line, at)
                    if not isinstance(value, dict):
                        raise ValueError("it is not an object")
                    yield from _unless_too_deep(place, value, findings)
                    at += len(line[at : at + 8]) - len(line[at : at + 8].lstrip())
            except UnicodeDecodeError:
                findings.report_damage(place, f"line {number} is not UTF-8 text; convert the file first")
            except (ValueError, RecursionError):
                findings.report_damage(
                    place, f"line {number} is damaged{' after its first value' * (at > 0)}"
                )
