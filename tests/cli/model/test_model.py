"""Fetching and declining the model, with a hub on loopback and a scratch cache."""

import json
import shutil
from unittest import mock

import pytest

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.main import build_app
from hivenode.cli.model import choosing
from hivenode.cli.setup import command as setup_command
from hivenode.node.home.environment import saved_variables
from hivenode.node.schema.peers import Join
from hivenode.node.search.semantic import files
from hivenode.node.search.semantic.fetching import Patience, fetch
from hivenode.node.search.semantic.files import DEFAULT, Unavailable
from tests import preloading
from tests.cli.model.hub import COMMIT, FILES, serving
from tests.harness import eventually

pytest.importorskip("onnxruntime")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with serving() as hub:
        for name in ("HIVENODE_MODEL", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HUGGINGFACE_HUB_CACHE"):
            monkeypatch.delenv(name, raising=False)
        # The hub's client refuses an empty file of certificates. It runs in a fresh process, so the commands
        # and nodes that start it can still be forks.
        monkeypatch.delenv("SSL_CERT_FILE")
        monkeypatch.delitem(preloading._server_environment, "SSL_CERT_FILE")
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
        yield hub


@pytest.fixture
def upgraded(hub, new_device, unstarted):
    """A home that has neither fetched nor declined the model."""
    device = new_device("desk")
    shutil.copytree(unstarted.path, device.path)
    device.home.environment_file.write_text('{"HIVENODE_TAILSCALE": "off"}')
    return device


@pytest.fixture
def fetches(monkeypatch):
    """Stands in for the download, for commands that `run_here` runs."""
    monkeypatch.setenv("HIVENODE_TAILSCALE", "off")
    monkeypatch.setattr(setup_command, "_check_round_trip", mock.Mock())
    monkeypatch.setattr(choosing, "fetch", mock.Mock())
    return choosing.fetch


def run_here(device, *arguments):
    """Run a command in this process, which is quicker and lets a test replace its parts."""
    with mock.patch.dict("os.environ", device.env, HOME=str(device.path.parent)):
        build_app(Invocation(as_json=False), arguments[0])(arguments, standalone_mode=False)


def semantic(device):
    return device.post("status")["semantic"]


def test_init_fetches_and_a_node_finds_the_model_without_the_caches_variables(hub, new_device):
    device = new_device("desk")
    done = device.run("init", "--json")
    assert "recovery_code" in json.loads(done.stdout)
    assert all(words in done.stderr for words in ("no memory leaves", "Downloading", "meaning is ready"))
    hub.requests.clear()
    device.cli("sync", env={"HF_HOME": None})
    assert (semantic(device)["state"], hub.requests) == ("ready", [])


def test_the_models_runtime_keeps_no_telemetry(hub, new_device, tmp_path):
    user = tmp_path / "user"
    user.mkdir()
    unset = dict.fromkeys(("XDG_CACHE_HOME", "ORT_DISABLE_TELEMETRY", "CI"))
    assert "meaning is ready" in new_device("desk").run("init", env={"HOME": str(user), **unset}).stderr
    assert not list(user.rglob(".onnxruntime"))


def test_node_fetches_nothing_unasked_and_picks_up_a_repaired_download(hub, upgraded):
    upgraded.start().post("sync")
    assert (semantic(upgraded)["state"], hub.requests) == ("off", [])
    assert "by words alone" in (shown := upgraded.run("status").stdout) and "hivenode model fetch" in shown
    checkup = upgraded.post("doctor")
    assert checkup["ok"] and [finding["check"] for finding in checkup["findings"]] == ["model"]

    hub.fault, pid = "corrupts", upgraded.pid
    assert "not a sentence-embedding model" in upgraded.refused("model", "fetch")["message"]
    hub.fault = None
    assert upgraded.cli("model", "fetch") == {"model": DEFAULT}
    eventually(lambda: semantic(upgraded)["state"] == "ready")
    assert (upgraded.pid, upgraded.post("doctor")["findings"]) == (pid, [])


def test_cached_model_is_used_until_it_is_declined_and_again_when_asked(hub, upgraded, fetches, tmp_path):
    cached = tmp_path / "cache" / "hub" / f"models--{DEFAULT.replace('/', '--')}"
    snapshot = {f"snapshots/{COMMIT}/{name}": data for name, data in FILES.items()}
    for name, data in {**snapshot, "refs/main": COMMIT.encode()}.items():
        (cached / name).parent.mkdir(parents=True, exist_ok=True)
        (cached / name).write_bytes(data)
    upgraded.start().post("sync")
    assert semantic(upgraded)["state"] == "ready"

    assert upgraded.cli("model", "off") == {"model": None, "restarted": True}
    assert (semantic(upgraded)["reason"], upgraded.post("doctor")["findings"]) == (files.DECLINED_REASON, [])
    assert "unset it" in upgraded.refused("model", "fetch", env={"HIVENODE_MODEL": "off"})["message"]
    pid = upgraded.pid
    run_here(upgraded, "model", "fetch")
    assert semantic(upgraded)["state"] != "off" and "HIVENODE_MODEL" not in saved_variables(upgraded.home)
    assert (upgraded.pid, hub.requests) == (pid, [])


def test_node_fetches_a_model_that_was_named(hub, upgraded):
    upgraded.cli("sync", env={"HIVENODE_MODEL": "team/tiny"})
    assert semantic(upgraded) == {"state": "ready", "model": "team/tiny", "pending": 0, "reason": None}


def test_stalled_download_is_abandoned_and_leaves_nothing(hub, upgraded, tmp_path):
    hub.fault = "stalls"
    with pytest.raises(Unavailable, match="silent"):
        fetch(upgraded.home, DEFAULT, Patience(silence_seconds=0.5))
    assert not upgraded.home.model_file.exists() and not list(tmp_path.rglob("*.incomplete"))


@pytest.mark.parametrize("failure", [Unavailable("the hub is far away"), KeyboardInterrupt()])
def test_setup_succeeds_without_the_model(upgraded, fetches, capsys, failure):
    fetches.side_effect = failure
    run_here(upgraded, "setup", "cursor")
    out, err = capsys.readouterr()
    assert "connected" in out and "works by words" in err and "hivenode model fetch" in err


def test_without_the_runtime_nothing_is_fetched(upgraded, fetches, monkeypatch, capsys):
    monkeypatch.setattr(files, "find_spec", lambda name: None)
    run_here(upgraded, "setup", "cursor")
    assert not fetches.called and "`semantic` extra" in capsys.readouterr().err


def test_setup_fetches_only_when_it_connects_and_was_not_refused(upgraded, fetches):
    for flags in (["--dry-run"], ["--remove"], ["--dry-run", "--no-model"]):
        run_here(upgraded, "setup", "cursor", *flags)
    assert "HIVENODE_MODEL" not in saved_variables(upgraded.home)
    for flags in (["--no-model"], []):
        run_here(upgraded, "setup", "cursor", *flags)
    assert not fetches.called and saved_variables(upgraded.home)["HIVENODE_MODEL"] == "off"


def test_init_remembers_a_refusal(hub, new_device, fetches, monkeypatch):
    monkeypatch.setattr("hivenode.cli.owner.key.COST_LOG2", 10)
    device = new_device("desk")
    run_here(device, "init", "--no-model")
    assert not fetches.called and saved_variables(device.home)["HIVENODE_MODEL"] == "off"


@pytest.mark.parametrize("flags", [[], ["--no-model"]])
def test_join_fetches_unless_refused(hub, new_device, fetches, monkeypatch, flags):
    monkeypatch.setattr("hivenode.cli.peers.joining.parse_invite_code", lambda _: mock.Mock(hive=bytes(32)))
    monkeypatch.setattr(daemon, "call", mock.Mock())
    run_here(new_device("laptop"), "join", "code", *flags)
    assert isinstance(daemon.call.call_args.args[1], Join) and fetches.called == (not flags)
