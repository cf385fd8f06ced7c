"""A real tailnet on one machine: Tailscale's test control server and DERP relay, and each host's daemon.

Each host has a network namespace of its own, and a bridge in one more namespace joins them. No namespace
has a default route or a link to the machine's own network, so nothing can leave. Each host also has its own
/run and /var/lib, so that `tailscale` finds that host's daemon in the usual place and never the machine's.

The control server listens only on 127.0.0.1 of the bridge's namespace, and tells its clients to find DERP
and STUN there too. So each host's firewall redirects those three ports of its own loopback across the
bridge.
"""

import json
import os
import re
import subprocess
from contextlib import ExitStack

from tests.harness import CHECKOUT, eventually, namespaces

PROGRAMS = CHECKOUT / ".real" / "tailscale"

_CONTROL_PORT = 9911
_SUBNET = "10.78.0"
_BRIDGE = f"{_SUBNET}.1"
_ROUTE_LOOPBACK = "echo 1 > /proc/sys/net/ipv4/conf/all/route_localnet"


def _enter(pid, *options):
    return ("nsenter", f"--target={pid}", "--user", "--net", "--preserve-credentials", *options)


def _run(*command):
    environment = {"PATH": os.environ["PATH"]}
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done
    return done.stdout


def _start(log, *command):
    """The program inherits no proxy and no credentials."""
    with log.open("a") as file:
        environment = {"PATH": os.environ["PATH"], "HOME": str(log.parent)}
        return subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=file, stderr=file)


def _kill(process):
    process.kill()
    process.wait()


class Tailnet(ExitStack):
    def __init__(self, folder):
        super().__init__()
        assert (PROGRAMS / "tailscaled").exists(), "run `make test-real`, which builds Tailscale"
        self.folder = folder
        self.hosts = []

    def start(self):
        self.folder.mkdir()
        self.prefix = _enter(self.enter_context(namespaces("unshare", "--map-root-user", "--net")))
        self._shell(
            f"ip link set lo up; ip link add name switch up type bridge; ip addr add {_BRIDGE}/24 dev switch"
        )
        log = self.folder / "control.log"
        self.callback(_kill, _start(log, *self.prefix, PROGRAMS / "testcontrol"))
        eventually(lambda: f":{_CONTROL_PORT} " in self._shell("ss --listening --numeric --tcp"))
        derp = re.search(r"DERP httpsrv listener: 127.0.0.1:(\d+)", log.read_text())[1]
        stun = re.search(r":(\d+) ", self._shell("ss --listening --numeric --udp"))[1]
        self.services = [f"tcp dport {_CONTROL_PORT}", f"tcp dport {derp}", f"udp dport {stun}"]
        rules = "".join(f"{service} dnat to 127.0.0.1; " for service in self.services)
        chain = (
            f"chain arriving {{ type nat hook prerouting priority -100; ip daddr {_BRIDGE} jump services; }}"
        )
        self._shell(f"{_ROUTE_LOOPBACK}; nft 'table ip control {{ chain services {{ {rules} }}; {chain}; }}'")

    def _shell(self, script):
        return _run(*self.prefix, "sh", "-ec", script)

    def add_host(self, name):
        """A machine on which Tailscale is installed, but has yet to be started."""
        pid = self.enter_context(namespaces(*self.prefix, "unshare", "--net", "--mount"))
        self._shell(f"ip link add to-{name} up master switch type veth peer name eth0 netns {pid}")
        host = Host(self.folder / name, pid)
        self.hosts.append(host)
        self.callback(host.kill_daemon)
        rules = "".join(f"ip daddr 127.0.0.1 {service} dnat to {_BRIDGE}; " for service in self.services)
        host.shell(
            f"""
            mount -t tmpfs scratch /run; mount -t tmpfs scratch /var/lib
            ip link set lo up; ip addr add {_SUBNET}.{len(self.hosts) + 1}/24 dev eth0; ip link set eth0 up
            {_ROUTE_LOOPBACK}
            nft 'table ip control {{
                chain leaving {{ type nat hook output priority -100; {rules} }}
                chain source {{ type nat hook postrouting priority 100; ip daddr {_BRIDGE} masquerade; }}
            }}'
            """
        )
        return host


class Host:
    def __init__(self, folder, pid):
        folder.mkdir()
        self.name = folder.name
        self.log = folder / "tailscaled.log"
        # Entering a mount namespace leaves the working directory, so a shell passes it along.
        self.prefix = ("sh", "-c", f'exec {" ".join(_enter(pid, "--mount"))} --wdns="$PWD" "$@"', "sh")
        self.socket = "/run/tailscale/tailscaled.sock"
        self._daemon = None

    def run(self, *command):
        return _run(*self.prefix, *command)

    def shell(self, script):
        return self.run("sh", "-ec", script)

    def tailscale(self, *arguments):
        return self.run(PROGRAMS / "tailscale", f"--socket={self.socket}", *arguments)

    def block_direct_paths(self):
        """As behind a strict firewall, only the relay is left to carry packets."""
        rule = "iifname eth0 meta l4proto udp drop"
        self.run("nft", f"table inet strict {{ chain in {{ type filter hook input priority 0; {rule}; }}; }}")

    def install(self, device):
        """Put a device on this host, where it finds `tailscale` on the PATH as it would for a user."""
        device.prefix = self.prefix
        device.env |= {"HIVENODE_TAILSCALE": None, "PATH": f"{PROGRAMS}:{os.environ['PATH']}"}
        device.host = self
        return device

    def start_daemon(self, mode, *options):
        tun = {"tun": "tailscale0", "userspace": "userspace-networking"}[mode]
        self._daemon = _start(
            self.log,
            *self.prefix,
            "env",
            "TS_DEBUG_FIREWALL_MODE=nftables",
            PROGRAMS / "tailscaled",
            "--no-logs-no-support",
            f"--tun={tun}",
            "--statedir=/var/lib/tailscale",
            f"--socket={self.socket}",
            *options,
        )

        def is_listening():
            assert self._daemon.poll() is None, self.log.read_text()
            return self.socket in self.shell("ss --listening --unix")

        eventually(is_listening, 60)

    def up(self):
        control = f"http://127.0.0.1:{_CONTROL_PORT}"
        self.tailscale("up", f"--login-server={control}", f"--hostname={self.name}", "--timeout=60s")

    def stop_daemon(self):
        self._daemon.terminate()
        self._daemon.wait()

    def kill_daemon(self):
        if self._daemon:
            _kill(self._daemon)

    def status(self):
        return json.loads(self.tailscale("status", "--json"))
