import os
import shutil
import signal
from pathlib import Path
from unittest import mock

import pytest

from hivenode.node.search.semantic.files import DEFAULT
from tests import preloading
from tests.harness import Device, git, make_key_quick_to_open

# Read before `scratch_user` hides the system's certificates, which the model's download needs.
CERTIFICATES = os.environ.get("SSL_CERT_FILE", "")


def pytest_configure():
    """A shell starts a background job with SIGINT ignored, and the commands under test would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def scratch_user(tmp_path_factory):
    """No test can reach the real home, git settings or Tailscale."""
    folder = tmp_path_factory.mktemp("user")
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name
            for name in os.environ
            if name.startswith(("HIVENODE_", "XDG_", "GIT_", "CLAUDE_", "CODEX_", "GEMINI_", "HERMES_"))
        ]:
            patch.delenv(name)
        patch.setenv("HOME", str(folder))
        patch.setenv("HIVENODE_TAILSCALE", "off")
        patch.setenv("HIVENODE_MODEL", "off")
        # Nodes trust pinned keys only, and loading the system's certificates is a seventh of a node's start.
        patch.setenv("SSL_CERT_FILE", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path_factory.getbasetemp()))
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
        yield folder


@pytest.fixture(scope="session")
def fork_server(scratch_user):
    with preloading.serving() as address:
        yield address


@pytest.fixture(scope="module", autouse=True)
def forked_processes(request):
    """Commands and nodes start as forks, except in a module that is marked `fresh_processes`."""
    with pytest.MonkeyPatch.context() as patch:
        if not request.node.get_closest_marker("fresh_processes"):
            patch.setenv(preloading.SOCKET_VARIABLE, request.getfixturevalue("fork_server"))
        yield


def devices_in(folder):
    made = []

    def make(name, **options):
        made.append(Device(folder / name, **options))
        return made[-1]

    yield make
    for device in made:
        if device.home.is_running():
            device.kill()


@pytest.fixture
def new_device(tmp_path):
    yield from devices_in(tmp_path)


@pytest.fixture(scope="session")
def unstarted(tmp_path_factory):
    """What `init` leaves. Sealing a key is slow on purpose, so a worker does it once."""
    device = Device(tmp_path_factory.mktemp("unstarted") / "desk")
    device.founded = device.cli("init", "--name", "desk")
    make_key_quick_to_open(device)
    assert not device.home.network_file.exists()
    return device


@pytest.fixture
def desk(new_device, unstarted):
    """The owner's device, with a running node."""
    device = new_device("desk")
    shutil.copytree(unstarted.path, device.path)
    device.founded = unstarted.founded
    return device.start()


@pytest.fixture
def laptop(desk, new_device):
    return desk.admit(new_device("laptop"))


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One node for a module whose tests keep out of each other's way."""
    for make in devices_in(tmp_path_factory.mktemp("shared")):
        device = make("shared")
        device.cli("init", "--name", "shared")
        make_key_quick_to_open(device)
        yield device.start()


@pytest.fixture
def repository(tmp_path):
    """Its project is `example.invalid/shop`."""
    folder = (tmp_path / "shop").resolve()
    (folder / "src").mkdir(parents=True)
    git(folder, "init", "-b", "trunk")
    git(folder, "commit", "--allow-empty", "-m", "start")
    git(folder, "remote", "add", "origin", "https://example.invalid/shop.git")
    return folder


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """The default model's files, and in `cache` a Hugging Face cache that has them. It skips if offline."""
    hub = pytest.importorskip("huggingface_hub")
    folder = tmp_path_factory.mktemp("model")
    for name in ("onnx/model_quantized.onnx", "tokenizer.json"):
        try:
            with mock.patch.dict(os.environ, SSL_CERT_FILE=CERTIFICATES):
                downloaded = hub.hf_hub_download(DEFAULT, name, cache_dir=folder / "cache")
            shutil.copy(downloaded, folder / Path(name).name)
        except OSError as error:
            assert not os.environ.get("CI"), error
            pytest.skip(f"{DEFAULT} cannot be downloaded")
    return folder
