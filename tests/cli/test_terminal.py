"""What a person sees during a long wait."""

import io
import threading

from hivenode.cli import terminal
from tests.harness import eventually


def test_progress_that_is_being_written_as_the_wait_ends_is_cleared(monkeypatch):
    is_writing, was_cleared, has_written = threading.Event(), threading.Event(), threading.Event()

    class SlowTerminal(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            if "checking" in text:
                is_writing.set()
                # This gives a clearing that does not wait for the line every chance to come first.
                was_cleared.wait(0.2)
            super().write(text)
            (has_written if "checking" in text else was_cleared).set()

    monkeypatch.setattr("sys.stderr", screen := SlowTerminal())
    monkeypatch.setattr(terminal, "_PATIENCE_SECONDS", 0)

    with terminal.progress(lambda: "checking"):
        is_writing.wait()

    has_written.wait()
    assert screen.getvalue().endswith("\r\x1b[K")


def test_a_hint_during_a_wait_gets_a_line_of_its_own(monkeypatch):
    monkeypatch.setattr("sys.stderr", screen := io.StringIO())
    screen.isatty = lambda: True
    monkeypatch.setattr(terminal, "_PATIENCE_SECONDS", 0)
    with terminal.progress(lambda: "looking"):
        eventually(screen.getvalue)
        terminal.hint("Downloading.")
    assert " s)\r\x1b[KDownloading.\n" in screen.getvalue()
