"""Each reader of text, given long repetitions that would make a careless one backtrack or recurse.

The invariant: a reader's processor time grows no faster than its text. The allowance is several times what
the slowest reader needs, and well below what one pass from each character would take.
"""

import gc
import signal
from contextlib import contextmanager, suppress
from random import Random

import pytest

from fuzz.parsers.effort import EXAMPLES, IS_QUICK
from fuzz.parsers.patterns import Repetition, repetitions_for
from fuzz.parsers.readers import READERS

NESTINGS = [
    Repetition("", piece) for piece in ("(", "[", "{", "> ", "- ", '{"a":', "<a>", "*a ", "`", "\n", " ")
]
# A text of this length that is read within this time is not tried at full length.
TRIAL_CHARS, TRIAL_SECONDS = 6_000, 0.02
SEED = 0 if IS_QUICK else Random().getrandbits(32)


class TooSlow(BaseException):
    """No reader catches this."""


@contextmanager
def processor_limit(seconds):
    def interrupt(_, frame):
        raise TooSlow(f"{frame.f_code.co_filename}:{frame.f_lineno}")

    # Collecting the whole test run's garbage is not the reader's work.
    gc.disable()
    before = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
        gc.enable()


def fault_in(reader, text, seconds):
    try:
        with processor_limit(seconds), suppress(*reader.refusals):
            reader.read(text)
    except (TooSlow, Exception) as error:
        return f"{error!r:.200}"
    return None


def fault_at_full_length(reader, repetition):
    return fault_in(reader, repetition.text(reader.most_chars), 0.5 + 30e-6 * reader.most_chars)


# A few repetitions of hundreds would show little, so `make test` only checks that this fuzzer still runs.
@pytest.mark.parametrize("name", ["where", "prompt"] if IS_QUICK else READERS)
def test_a_long_repetition_takes_linear_time(name):
    reader, random = READERS[name], Random(SEED)
    repetitions = [*NESTINGS, *repetitions_for(reader.sources, SEED)]
    # The first call may load tables.
    fault_in(reader, "a", 60)
    faults = {}
    for each in random.sample(repetitions, min(len(repetitions), EXAMPLES)):
        is_suspect = fault_in(reader, each.text(min(TRIAL_CHARS, reader.most_chars)), TRIAL_SECONDS)
        if is_suspect and (fault := fault_at_full_length(reader, each)):
            faults.setdefault(fault, each)
    assert not faults, "\n".join(f"{each} {fault}" for fault, each in faults.items())


@pytest.mark.parametrize(
    ("name", "repetition"),
    [
        ("where", Repetition("", " ", "a")),
        ("source_toml", Repetition("[[", " ", line_chars=290)),
        ("server_entry", Repetition("", "${A:-")),
        ("import_note", Repetition("# ADR 1: Use tabs\n\nStatus: accepted | ", "_")),
    ],
)
def test_a_repetition_that_was_once_slow_is_quick(name, repetition):
    assert fault_at_full_length(READERS[name], repetition) is None
