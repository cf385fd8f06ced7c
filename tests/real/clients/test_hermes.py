"""Hermes's own loader finds the provider that `setup` wrote, and the provider works."""

import subprocess
import sys

from tests.cli.setup.test_setup import HERMES_SESSION
from tests.real.clients.installer import install_hermes

_LOADING = """
from plugins.memory import load_memory_provider
provider = load_memory_provider("hivenode")
"""


def test_hermes_loads_the_provider(device, network, tmp_path):
    device.cli("setup", "hermes", env={"HOME": str(tmp_path)})
    environment = ["env", "-i", f"HOME={tmp_path}", "PATH=/usr/bin:/bin", f"PYTHONPATH={install_hermes()}"]

    subprocess.run(
        [*network, *environment, sys.executable, "-c", _LOADING + HERMES_SESSION], cwd=tmp_path, check=True
    )

    assert [each["text"] for each in device.cli("search", "NATS")["results"]] == ["the queue is NATS"]
