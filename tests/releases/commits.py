"""Which commit each release was made from."""

import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]

# Each release, oldest first, with the commit that was released.
RELEASES = {
    "0.1.0": "8f7c70d6ed168de22b05d11d3481b88c3f7c45f8",
}


def is_in_history(commit):
    asked = ["git", "-C", CHECKOUT, "cat-file", "-e", f"{commit}^{{commit}}"]
    return (CHECKOUT / ".git").exists() and subprocess.run(asked, capture_output=True).returncode == 0
