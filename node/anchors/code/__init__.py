"""Reads a git checkout, to make anchors and to check them. `checkout.py` is the way in.

Text, with no I/O:    `languages`, `source`, `definitions`, `fingerprint`, `matching`, `mentions`, `targets`
Files and git:        `git`, `worktree`, `renames`, `symbols`, `tracked`
Making and checking:  `specs`, `choosing`, `checking`
"""
