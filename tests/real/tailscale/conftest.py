import pytest

from tests.real.tailscale.tailnet import Tailnet


@pytest.fixture
def tailnet(tmp_path):
    with Tailnet(tmp_path / "tailnet") as made:
        made.start()
        yield made


@pytest.fixture
def machine(tailnet, new_device):
    """Makes a device with no hive, on a host of its own. Given a mode, it brings Tailscale up there."""

    def make(name, mode=None):
        device = tailnet.add_host(name).install(new_device(name))
        if mode:
            device.host.start_daemon(mode)
            device.host.up()
        return device

    return make
