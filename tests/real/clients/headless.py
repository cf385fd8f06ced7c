"""Runs a real client headless against a scripted model, for a user with a scratch home.

    with offline_network() as prefix:           # or the command that enters a namespace of your own
        device.prefix = prefix                  # the device's node must run in the same namespace
        device.cli("init")
        claude = ClaudeCode(install_clients(), tmp_path / "user", prefix)
        claude.set_up(device)                   # runs `hivenode setup claude` as that user
        run = claude.run(repository, "save it", [Call("remember", text="port is 5433", channel="sense")])
        assert "5433" in run.requests[-1].text  # what reached the model

`Codex` and `Gemini` work alike. A client gets an empty environment, but for HOME, PATH and what points it at
the model. Besides what `hivenode setup` writes, its settings hold only what any user must give it: a way to
sign in, trust in the folder and, for Codex, trust in the hooks. No flag allows hivenode's tools.
"""

import json
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import tomlkit

from tests.harness import namespaces
from tests.real.clients.model import ModelRequest, ScriptedModel

_RUN_SECONDS = 240


@contextmanager
def offline_network():
    """Make a network namespace that has only loopback, and give the command prefix that enters it."""
    with namespaces("unshare", "--user", "--map-root-user", "--net") as holder:
        prefix = ("nsenter", f"--target={holder}", "--user", "--net", "--preserve-credentials")
        subprocess.run([*prefix, "ip", "link", "set", "lo", "up"], check=True)
        yield prefix


class Run(NamedTuple):
    # The requests of the conversation that reached the model, in order.
    requests: list[ModelRequest]
    output: str


class RealClient:
    """One user's installation of a client. Several runs at once are that user's windows."""

    # Its command, which is also its name in `hivenode setup`.
    name: str

    def __init__(self, commands, home, prefix):
        """`commands` is what `install_clients` returns, and `prefix` enters a namespace with no route out."""
        self.program, self.home, self.prefix = str(commands / self.name), Path(home), tuple(prefix)
        self.home.mkdir(parents=True, exist_ok=True)

    def set_up(self, device, *options):
        return device.cli("setup", self.name, *options, env={"HOME": str(self.home)})

    def environment(self, model_url):
        folders = [str(Path(shutil.which("node")).parent), "/usr/bin", "/bin"]
        return {"HOME": str(self.home), "PATH": ":".join(folders), "LANG": "C.UTF-8"}

    def arguments(self, folder, model_url):
        """The arguments of a headless run, which the prompt follows."""
        raise NotImplementedError

    def launch(self, folder, model_url, *arguments):
        """Start the client with pipes for its input and its output, in an empty environment."""
        variables = [f"{name}={value}" for name, value in self.environment(model_url).items()]
        return subprocess.Popen(
            [*self.prefix, "env", "-i", *variables, self.program, *arguments],
            cwd=folder,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def run(self, folder, prompt, script=(), options=()):
        """Run one prompt in a folder. The client must succeed, and must take every step of the script."""
        with (
            ScriptedModel(self.prefix, script) as model,
            self.launch(folder, model.url, *options, *self.arguments(folder, model.url), prompt) as client,
        ):
            try:
                output, _ = client.communicate("", timeout=_RUN_SECONDS)
            finally:
                client.kill()
        assert client.returncode == 0 and model.requests and not model.script, output
        return Run(model.requests, output)


class ClaudeCode(RealClient):
    name = "claude"

    def environment(self, model_url):
        return super().environment(model_url) | {
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": "not-a-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def arguments(self, folder, model_url):
        return ["--permission-mode", "acceptEdits", "-p"]


class Codex(RealClient):
    name = "codex"

    def set_up(self, device, *options):
        reply = super().set_up(device, *options)
        self.trust_hooks()
        return reply

    def environment(self, model_url):
        return super().environment(model_url) | {"SCRIPTED_KEY": "not-a-key"}

    def provider(self, model_url):
        settings = f'name="scripted", base_url="{model_url}/v1", env_key="SCRIPTED_KEY", wire_api="responses"'
        return ["-c", f"model_providers.scripted={{{settings}}}", "-c", "model_provider=scripted"]

    def arguments(self, folder, model_url):
        return ["exec", *self.provider(model_url), "--sandbox", "workspace-write"]

    @contextmanager
    def app_server(self, model_url="http://127.0.0.1:1"):
        """The one process that serves all of a user's windows."""
        with self.launch(self.home, model_url, "app-server", *self.provider(model_url)) as process:
            try:
                server = AppServer(process)
                server.ask("initialize", clientInfo={"name": "tests", "version": "1"})
                yield server
            finally:
                process.terminate()

    def trust_hooks(self):
        """Do what a user does once in `/hooks`: record the hash that Codex gives for each hook."""
        with self.app_server() as server:
            (listed,) = server.ask("hooks/list", cwds=[str(self.home)])["data"]
        file = self.home / ".codex/config.toml"
        settings = tomlkit.parse(file.read_text())
        trusted = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]}
        settings["hooks"] = {"state": trusted}
        file.write_text(tomlkit.dumps(settings))


class AppServer:
    """Codex's JSON-RPC interface, which its terminal windows and its editor extensions use."""

    def __init__(self, process):
        self._process = process

    def ask(self, method, **parameters):
        self._process.stdin.write(json.dumps({"id": method, "method": method, "params": parameters}) + "\n")
        self._process.stdin.flush()
        reply = self.wait_for(lambda message: message.get("id") == method)
        assert "result" in reply, reply
        return reply["result"]

    def wait_for(self, is_wanted):
        for line in self._process.stdout:
            if line.startswith("{") and is_wanted(message := json.loads(line)):
                return message
        raise AssertionError("Codex ended before it answered")


class Gemini(RealClient):
    name = "gemini"

    def __init__(self, commands, home, prefix):
        super().__init__(commands, home, prefix)
        settings = self.home / ".gemini/settings.json"
        if not settings.exists():
            settings.parent.mkdir(exist_ok=True)
            signed_in = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
            settings.write_text(json.dumps(signed_in | {"privacy": {"usageStatisticsEnabled": False}}))

    def environment(self, model_url):
        return super().environment(model_url) | {
            "GOOGLE_GEMINI_BASE_URL": model_url,
            "GEMINI_API_KEY": "not-a-key",
        }

    def arguments(self, folder, model_url):
        (self.home / ".gemini/trustedFolders.json").write_text(json.dumps({str(folder): "TRUST_FOLDER"}))
        return ["--model", "gemini-2.5-pro", "--approval-mode", "auto_edit", "--prompt"]
