"""The child processes that make shards, on the event loop that a node uses."""

import errno
import io
import os
import subprocess

import pytest
import uvloop

from hivenode.node.folders.following import READER
from hivenode.node.passages import building
from hivenode.node.passages.documents import Stamp


def built(folder, reader):
    """How many documents each shard has, when a child reads one note."""
    (note := folder / "note.md").write_text("We deploy on Tuesdays.")
    job = building.BuildJob(
        reader, str(folder), False, str(folder), [], [[(note.name, Stamp.of(note.stat()))]]
    )
    counts = []
    uvloop.run(building._in_child(job, lambda _, count: counts.append(count)))
    return counts


def test_no_descriptor_is_closed_twice(tmp_path, monkeypatch):
    """Between the two, another thread could open a file under the same number."""
    closed_twice = []

    class WatchedFile(io.FileIO):
        def close(self):
            try:
                super().close()
            except OSError as error:
                closed_twice.append(errno.errorcode[error.errno])

    class WatchedProcess(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            for name in ("stdin", "stdout", "stderr"):
                if pipe := getattr(self, name):
                    with pipe:
                        setattr(self, name, WatchedFile(os.dup(pipe.fileno()), pipe.mode))

    monkeypatch.setattr(subprocess, "Popen", WatchedProcess)
    assert (built(tmp_path, READER), closed_twice) == ([1], [])


def test_a_child_that_fails_gives_its_reason(tmp_path):
    with pytest.raises(OSError, match="has no attribute 'missing'"):
        built(tmp_path, "os:missing")
