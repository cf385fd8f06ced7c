"""The node's process. `hivenode serve` and `hivenode start` run this; it is not a command for users."""

import argparse
import gc
import logging
import os
import sys
from contextlib import nullcontext
from logging.handlers import RotatingFileHandler

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.node.free_memory import share_one_heap
from hivenode.node.home.environment import (
    VARIABLES,
    given_variables,
    keep_environment,
    saved_variables,
    shown,
)
from hivenode.node.home.layout import Home
from hivenode.node.home.node_lock import NodeLock
from hivenode.node.schema.operation import Failure, Problem

_LOG_BYTES = 2 << 20
_OLD_LOGS = 3
_OBJECTS_BETWEEN_COLLECTIONS = 10_000

log = logging.getLogger("hivenode.node")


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


def _adopt_environment(home: Home) -> None:
    """Save the variables that this process was given, and fill in the others from the home."""
    variables = given_variables()
    try:
        keep_environment(home)
    except OSError as error:
        log.warning("%s could not be written: %s", home.environment_file, error)
    try:
        variables = saved_variables(home) | variables
    except HivenodeError as error:
        log.warning("%s", error.message)
    os.environ.update(variables)
    log.debug("the node's variables are %s", [shown(*variable) for variable in variables.items()])


def _restart(listen: str | None) -> None:
    # Of two `--listen` options the last counts, and an empty one means the last choice.
    arguments = [*sys.orig_argv, "--restarted", f"--listen={listen or ''}"]
    # Leave out the variables that the home saves, so that the new process reads them from there. The restart
    # may be meant to apply a change to them.
    environment = {name: value for name, value in os.environ.items() if name not in VARIABLES}
    os.execve(sys.executable, arguments, environment)


def _run(options: argparse.Namespace) -> Problem | None:
    home = Home(options.home)
    try:
        # The command that asked for a restart may be changing the home.
        with home.exclusively() if options.restarted else nullcontext():
            # The lock is held until the process ends.
            lock = NodeLock(home)
        _start_logging(home, also_to_stderr=options.foreground)
        _adopt_environment(home)
        # Imported only now, so that a second node gives up before it has loaded anything.
        import uvloop

        from hivenode.node.lifetime import run_node

        # A full garbage collection stops every request, and would spend most of its time on the loaded
        # modules. Freezing leaves them out of it.
        gc.freeze()
        # A request makes thousands of objects that die with it. By default they would be searched for cycles
        # several times on the way.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        # Not `asyncio.run`, which would wait for threads whose work is safe to abandon.
        running = run_node(home, lock, options.listen or None, is_foreground=options.foreground)
        if restart := uvloop.new_event_loop().run_until_complete(running):
            _restart(restart.listen)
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
    share_one_heap()
    # The store and the index work in threads. With the default interval of 5 ms, they would keep the
    # interpreter from the event loop for long enough to stall every request.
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
