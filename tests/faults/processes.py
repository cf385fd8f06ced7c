"""What Linux says about a process."""

from contextlib import suppress
from pathlib import Path


def children_of(pid):
    found = []
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):
            found += map(int, (thread / "children").read_text().split())
    return found


def status_of(pid):
    """The numbers in a process's status, by name. Sizes are in kB."""
    lines = (line.split() for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return {words[0].rstrip(":"): int(words[1]) for words in lines if words[1:] and words[1].isdigit()}
