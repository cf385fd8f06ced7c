import shutil
import signal
import subprocess
from contextlib import contextmanager


@contextmanager
def supervising(folder, prefix=()):
    """Run a real `runsvdir` on a folder, with as bare an environment as the system's would give it."""
    folder.mkdir(parents=True, exist_ok=True)
    command = [*prefix, "env", "-i", "PATH=/usr/bin:/bin", shutil.which("runsvdir"), "-P", folder]
    with subprocess.Popen(command) as supervisor:
        try:
            yield
        finally:
            # On this signal it stops every service, and then ends.
            supervisor.send_signal(signal.SIGHUP)
