"""Ways to make something wait for a person, which the tests of the node and of the page share."""

from tests.harness import git

UPLOAD = "def send_upload(body):\n    return post(body, retries=3)\n"


def hold(device, text, **fields):
    return device.remember(text, for_review=True, **fields)["id"]


def listed(device, **fields):
    """Each item's reason, with the text of its first memory or the name of its device."""
    return [
        (item["reason"], item["device"]["name"] if item["device"] else item["memories"][0]["text"])
        for item in device.post("inbox", **fields)["items"]
    ]


def checkout_with_uploads(folder):
    """Makes a repository, and returns the fields of a write that is made in it."""
    folder.mkdir()
    (folder / "upload.py").write_text(UPLOAD)
    git(folder, "init")
    git(folder, "remote", "add", "origin", "https://example.invalid/uploads.git")
    git(folder, "add", ".")
    git(folder, "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "-m", "Upload")
    return {"project": "example.invalid/uploads", "worktree": str(folder), "files": ["upload.py"]}


def change_uploads(folder, retries=5):
    (folder / "upload.py").write_text(UPLOAD.replace("3", str(retries)))


def mine_patterns(device, **fields):
    """Sends a failure to review, and a workflow to the ledger."""
    for task in "abc":
        failure = {"operation": "deploy/staging", "outcome": "failure", "failure": "deploy/lock-timeout"}
        device.post("event_add", title="The deploy timed out on the lock", task=task, **failure, **fields)
        success = {"operation": "release/changelog", "outcome": "success"}
        device.post("event_add", title="Wrote the changelog", task=task, **success, **fields)
    device.post("event_mine", enqueue=True)


def ask_to_join(inviter, joiner, name, *invite_options):
    joiner.cli("join", inviter.cli("invite", *invite_options)["code"], "--name", name)
    return joiner
