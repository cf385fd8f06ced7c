"""Runs the `hivenode` command as `python -m hivenode.cli`."""

from hivenode.cli.main import main

main()
