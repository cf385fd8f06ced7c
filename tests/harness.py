"""Real homes, commands and node processes for tests."""

import asyncio
import http.client
import json
import os
import pty
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from unittest import mock

from hivenode.cli import daemon
from hivenode.cli.owner import key as owner_key
from hivenode.node.home.layout import Home
from hivenode.node.store.commits import Store
from tests.preloading import forked_command, forking_nodes

HIVENODE = str(Path(sys.executable).with_name("hivenode"))
CHECKOUT = Path(__file__).parent.parent
PASSPHRASE = "correct horse battery"


def eventually(condition, seconds=30):
    """Wait for something that must happen. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def can_run(*command):
    return (
        shutil.which(command[0]) and subprocess.run([*command, "true"], capture_output=True).returncode == 0
    )


@contextmanager
def namespaces(*command):
    """Hold open the namespaces that a command makes, and give the id of the process in them."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*command, "sh", "-c", "echo ready; exec cat"], **pipes) as holder:
        assert holder.stdout.readline()
        yield holder.pid


def edit_store(device, job):
    """Stop the node, and change its store as no honest node would."""

    async def edit():
        store = Store(device.home.store_folder, device.home.identity().hive)
        try:
            return await store.write(job)
        finally:
            await store.close()

    device.stop()
    return asyncio.run(edit())


def make_key_quick_to_open(device):
    """A key file states its own cost. At the least cost, each owner command takes half the time."""
    sealed = owner_key.read_sealed(device.home)
    seed = owner_key.unseal(sealed, PASSPHRASE)
    with mock.patch.object(owner_key, "COST_LOG2", 10):
        device.home.write(device.home.owner_key_file, owner_key.seal(seed, sealed.hive, PASSPHRASE))


def run_dialler(talk):
    """Run a coroutine that dials a node. The loop ends before TLS has closed, so its sockets are cut."""

    async def run():
        try:
            return await talk
        finally:
            for transport in list(asyncio.get_running_loop()._transports.values()):
                transport.abort()
            await asyncio.sleep(0)

    return asyncio.run(run())


def days_ago(device, days):
    """Restart a node with its clock set back."""
    device.stop()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sitecustomize.py").write_text(
            f"import time\nreal = time.time_ns\ntime.time_ns = lambda: real() - {days} * 86_400 * 10**9\n"
        )
        device.cli("start", env={"PYTHONPATH": folder})


def synced(*devices):
    for device in (*devices, *devices):
        device.post("sync")
    assert len({device.digests() for device in devices}) == 1


class Refusal(Exception):
    def __init__(self, status, error):
        super().__init__(status, error)
        self.status, self.code, self.message = status, error["code"], error["message"]


class Device:
    def __init__(self, path, executable=HIVENODE):
        self.name = path.name
        self.path = path
        self.home = Home(path)
        self.executable = executable
        # A command that the device's own commands run under, such as one that enters a namespace.
        self.prefix = ()
        self.env = {"HIVENODE_HOME": str(path), "HIVENODE_OWNER_PASSPHRASE": PASSPHRASE}

    def environment(self, extra=None):
        return {key: value for key, value in {**os.environ, **self.env, **(extra or {})}.items() if value}

    def launch(self, *arguments, env=None, cwd=None, prefix=(), may_fork=False):
        """A command that a test will send signals to must be a fresh process, and not a fork."""
        environment, command = self.environment(env), [*self.prefix, *prefix, self.executable]
        if may_fork and command == [HIVENODE]:
            command = forked_command("hivenode.cli", environment) or command
        return subprocess.Popen(
            [*command, *arguments],
            env=environment,
            cwd=cwd or self.path.parent,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run(self, *arguments, stdin="", **options):
        child = self.launch(*arguments, may_fork=True, **options)
        stdout, stderr = child.communicate(stdin)
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(arguments, child.returncode, stdout, stderr)

    def cli(self, *arguments, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == 0, done
        return json.loads(done.stdout)

    def refused(self, *arguments, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode != 0, done
        return json.loads(done.stdout)["error"]

    def hook(self, event, *options, stdin=None, **given):
        """What a hook adds to the agent's context."""
        done = subprocess.run(
            [f"{self.executable}-hook", event, *options],
            input=json.dumps(given) if stdin is None else stdin,
            env=self.environment(),
            cwd=self.path.parent,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0 and "Traceback" not in done.stderr, done
        said = json.loads(done.stdout or "{}")
        return said.get("hookSpecificOutput", {}).get("additionalContext", "")

    def at_terminal(self, *arguments, env=None):
        return Terminal([self.executable, *arguments], self.environment(env), self.path.parent)

    @property
    def endpoint(self):
        return json.loads(self.home.endpoint_file.read_text())

    def request(self, method, path, body=None, headers=None):
        endpoint = self.endpoint
        headers = {"Authorization": f"Bearer {endpoint['token']}", **(headers or {})}
        connection = http.client.HTTPConnection(endpoint["url"].removeprefix("http://"))
        try:
            connection.request(method, path, body, {key: value for key, value in headers.items() if value})
            response = connection.getresponse()
            return response.status, json.loads(response.read())
        finally:
            connection.close()

    def metrics(self, token=None):
        connection = http.client.HTTPConnection(self.endpoint["url"].removeprefix("http://"))
        connection.request(
            "GET", "/metrics", headers={"Authorization": f"Bearer {token or self.endpoint['token']}"}
        )
        with closing(connection):
            return connection.getresponse().read().decode()

    def post(self, operation, /, **fields):
        status, reply = self.request("POST", f"/v1/{operation}", json.dumps(fields))
        if status != 200:
            raise Refusal(status, reply["error"])
        return reply

    def remember(self, text, channel="sense", **fields):
        return self.post("remember", text=text, channel=channel, **fields)

    def remember_all(self, texts, **fields):
        items = [{"text": text, "channel": "sense", **fields} for text in texts]
        for start in range(0, len(items), 1000):
            self.post("remember_many", items=items[start : start + 1000])

    def found(self, query=None, **fields):
        return [memory["text"] for memory in self.post("search", query=query, **fields)["results"]]

    def index_written(self):
        """`doctor` waits for a commit that is under way."""
        eventually((self.home.index_folder / "seal.json").exists)
        self.post("doctor")

    def files(self):
        """Each file of the home with its content. One that the node deletes meanwhile is passed over."""
        # `rglob` would raise for a folder that is deleted meanwhile.
        for path in (Path(top, name) for top, _, names in os.walk(self.path) for name in names):
            with suppress(FileNotFoundError):
                yield path, path.read_bytes()

    def holders(self, text):
        """The files that hold a lower-case text, in any case."""
        return [path for path, data in self.files() if text.encode() in data.lower()]

    def status(self):
        return self.post("status")

    def digests(self):
        status = self.status()
        return status["set_digest"], status["view_digest"]

    def start(self):
        with forking_nodes():
            daemon.start(self.home)
        return self

    def stop(self):
        daemon.stop(self.home)

    @property
    def pid(self):
        return int(self.home.node_lock_file.read_text())

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)
        eventually(lambda: not self.home.is_running())

    def admit(self, joiner, *invite_options):
        with self.launch("invite", "--admit", "--json", *invite_options, may_fork=True) as inviter:
            try:
                joiner.cli("join", json.loads(inviter.stdout.readline())["code"], "--name", joiner.name)
                assert inviter.wait() == 0, inviter.stderr.read()
            finally:
                inviter.kill()
        joiner.post("sync")
        return joiner


class Terminal:
    """A command on a pseudo-terminal, answered as a person would."""

    def __init__(self, arguments, env, cwd):
        self._master, slave = pty.openpty()
        # Opening the terminal by name makes it the new session's controlling terminal, which getpass reads.
        script = f'exec "$@" <>{os.ttyname(slave)} >&0 2>&0'
        self._child = subprocess.Popen(
            ["sh", "-c", script, "sh", *arguments], env=env, cwd=cwd, start_new_session=True
        )
        self._slave = slave
        self.screen = ""

    def _read(self):
        while select.select([self._master], [], [], 0.02)[0]:
            self.screen += os.read(self._master, 4096).decode(errors="replace")
        return self.screen

    def expect(self, text):
        eventually(lambda: text in self._read())

    def press(self, question, keys):
        self.expect(question)
        os.write(self._master, keys.encode())

    def answer(self, question, reply):
        self.press(question, reply + "\n")

    def finish(self):
        eventually(lambda: (self._read(), self._child.poll())[1] is not None)
        self._read()
        return self._child.returncode

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._child.kill()
        self._child.wait()
        os.close(self._master)
        os.close(self._slave)


@contextmanager
def throwaway_devices(model="off"):
    os.environ |= {"HIVENODE_TAILSCALE": "off", "HIVENODE_MODEL": model}
    made = []
    with tempfile.TemporaryDirectory() as folder:

        def make(name, founds=False):
            made.append(Device(Path(folder) / name))
            if founds:
                made[-1].cli("init", "--name", name)
                made[-1].start()
            return made[-1]

        try:
            yield make
        finally:
            for device in made:
                device.stop()
