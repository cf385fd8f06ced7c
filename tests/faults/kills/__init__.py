"""`kill -9` in the middle of six operations. `tests/faults/test_crashes.py` runs them.

A *scene* sets up one operation, does it, and checks the outcome. The kill comes at a random moment of the
time that the operation last took, so that kills cover the whole of it on a fast machine and on a slow one. A
kill has *landed inside* if the operation had begun and did not finish.

Two things keep a kill cheap. Nodes start as forks (`tests/preloading/`). And the homes go back to a saved
copy every few kills, so that they stay small enough to be verified in full after each.
"""
