"""Git checkouts that stand in a given way to their upstream."""

from tests.harness import git


def checkout(folder, state="current"):
    """A clone of a repository beside it, which is `current`, has an `unpushed` commit, or is one `behind`."""
    upstream, clone = folder / "upstream.git", folder / "clone"
    folder.mkdir(parents=True)
    git(folder, "init", "--bare", "-b", "main", upstream)
    git(folder, "clone", upstream, clone)
    git(clone, "switch", "-C", "main")
    identity = ("-c", "user.name=tester", "-c", "user.email=tester@example.invalid")
    for message in ("first", "second"):
        git(clone, *identity, "commit", "--allow-empty", "-m", message)
    git(clone, "push", "-u", "origin", "main")
    if state == "unpushed":
        git(clone, *identity, "commit", "--allow-empty", "-m", "third")
    elif state == "behind":
        git(clone, "reset", "--hard", "HEAD~")
    return clone.resolve()
