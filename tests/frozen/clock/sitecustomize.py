"""Moves the clock of each Python process that has this folder on its PYTHONPATH."""

import os
import time

_SHIFT_NS = int(os.environ["CLOCK_SHIFT_NS"])
_real_time_ns = time.time_ns

time.time_ns = lambda: _real_time_ns() + _SHIFT_NS
time.time = lambda: time.time_ns() / 1e9
