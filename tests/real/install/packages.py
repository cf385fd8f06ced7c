"""Downloads uv and the wheels of hivenode's dependencies, once, so that the installer's tests run offline.

`python -m tests.real.install.packages` does it ahead of the tests.
"""

import hashlib
import sys
import tomllib

from tests.harness import CHECKOUT
from tests.real.clients.installer import _install_once

UV_VERSION = "0.13.15"


def download_packages():
    """Return a folder that has the command `uv/bin/uv`, and the wheels in `wheels`."""
    lock, settings = CHECKOUT / "requirements.lock", tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    wanted = [*settings["project"]["dependencies"], "setuptools", "neo4j", f"uv=={UV_VERSION}"]
    digest = hashlib.sha256(repr((lock.read_text(), wanted, sys.version)).encode()).hexdigest()[:12]
    pip = [sys.executable, "-m", "pip", "--quiet"]
    return _install_once(
        f"wheels-{digest}",
        [*pip, "download", "--only-binary", ":all:", "--constraint", lock, "--dest", "wheels", *wanted],
        [*pip, "install", "--no-index", "--find-links", "wheels", "--upgrade", "--target", "uv", "uv"],
    )


if __name__ == "__main__":
    print(download_packages())
