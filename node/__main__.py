"""The node's process. `hivenode serve` and `hivenode start` run this; it is not a command for users."""

import argparse
import asyncio
import fcntl
import logging
import os
import sys
import time
from contextlib import nullcontext
from logging.handlers import RotatingFileHandler

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.node.home import Home, open_private
from hivenode.node.schema.operation import Failure, Problem

_LOG_BYTES = 2 << 20
_OLD_LOGS = 3
_LOCK_TRIES = 20

log = logging.getLogger("hivenode.node")


def _lock(home: Home) -> None:
    """Held until the process ends, however it ends."""
    descriptor = open_private(home.node_lock_file)
    # A client that asks whether a node is running holds the lock for an instant.
    for _ in range(_LOCK_TRIES):
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            time.sleep(0.02)
    else:
        raise HivenodeError(
            "conflict", f"a node already runs in {home.path}; use it, or run `hivenode stop` first"
        )
    home.endpoint_file.unlink(missing_ok=True)
    os.ftruncate(descriptor, 0)
    os.write(descriptor, str(os.getpid()).encode())


def _start_logging(home: Home, *, also_to_stderr: bool) -> None:
    handlers: list[logging.Handler] = [
        RotatingFileHandler(home.log_file, maxBytes=_LOG_BYTES, backupCount=_OLD_LOGS, encoding="utf-8")
    ]
    if also_to_stderr:
        handlers.append(logging.StreamHandler())
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)
    logging.getLogger("hivenode").setLevel(
        logging.DEBUG if os.environ.get("HIVENODE_DEBUG") else logging.INFO
    )


def _run(options: argparse.Namespace) -> Problem | None:
    home = Home(options.home)
    try:
        # The command that asked for a restart may be changing the home.
        with home.exclusively() if options.restarted else nullcontext():
            _lock(home)
        _start_logging(home, also_to_stderr=options.foreground)
        # Imported only now, so that a second node gives up before it has loaded anything.
        from hivenode.node.lifetime import run_node

        # Not `asyncio.run`, which would wait for an index commit that is safe to abandon.
        running = run_node(home, options.listen or None, is_foreground=options.foreground)
        if restart := asyncio.new_event_loop().run_until_complete(running):
            # Of two `--listen` options the last counts, and an empty one means the last choice.
            os.execv(sys.executable, [*sys.orig_argv, "--restarted", f"--listen={restart.listen or ''}"])
    except HivenodeError as error:
        return Problem(error.code, error.message)
    except OSError as error:
        return Problem(
            "unavailable", f"the node cannot run ({error}); check the disk, permissions and any sandbox"
        )
    except Exception:
        log.exception("the node failed")
        return Problem("internal", f"the node failed; the details are in {home.log_file}")
    return None


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("home")
    parser.add_argument("--listen")
    parser.add_argument("--foreground", action="store_true")
    parser.add_argument("--restarted", action="store_true")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    os.umask(0o077)
    # The store and the index work in threads. At the default of 5 ms they would stall every request.
    sys.setswitchinterval(0.001)
    problem = _run(options)
    if options.json:
        print(msgspec.json.encode(Failure(problem) if problem else {"running": False}).decode(), flush=True)
    elif problem:
        print(f"error: {problem.message}", file=sys.stderr, flush=True)
    logging.shutdown()
    os._exit(1 if problem else 0)


if __name__ == "__main__":
    main()
