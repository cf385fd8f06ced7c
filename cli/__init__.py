"""The `hivenode` command, and the Python client in `hivenode.cli.client`."""
