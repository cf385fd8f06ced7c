import shutil
from pathlib import Path

import pytest

from tests.real.clients.headless import offline_network
from tests.real.clients.installer import install_clients


@pytest.fixture(scope="session")
def commands():
    return install_clients()


@pytest.fixture
def network():
    """The command prefix that enters this test's network namespace, which has only loopback."""
    with offline_network() as prefix:
        yield prefix


@pytest.fixture
def device(new_device, network):
    """A device whose commands and node run in the test's namespace."""
    made = new_device("desk")
    made.prefix = network
    made.cli("init", "--name", "desk")
    return made


@pytest.fixture
def installation(device, tmp_path):
    """A folder with the device's own copies of hivenode's commands, which a test may spoil."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for command in ("hivenode", "hivenode-hook"):
        shutil.copy(Path(device.executable).with_name(command), folder)
    device.executable = str(folder / "hivenode")
    return folder


@pytest.fixture
def client_of(commands, network, tmp_path):
    return lambda kind: kind(commands, tmp_path / "a user", network)
