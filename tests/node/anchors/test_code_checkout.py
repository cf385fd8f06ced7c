"""Making anchors in real repositories, and checking them there."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from hivenode.crdt.errors import HivenodeError
from hivenode.node.anchors.code import git, limits, tracked
from hivenode.node.anchors.code.checkout import Checkouts, Found

# These tests start no command and no node, so they need not wait for the server that forks those.
pytestmark = pytest.mark.fresh_processes

BACKOFF = "def backoff(attempt):\n    pause = min(2**attempt, MAX_DELAY)\n    return pause\n"
FILES = {
    ".gitignore": "*.env\nbuild/\n",
    "src/retry.py": f"MAX_DELAY = 30\n\n\n{BACKOFF}\n\ndef parse_header(text):\n    return text.strip()\n",
    "src/client.py": "class HttpClient:\n    def send(self):\n        pass\n\n\nclass GitHub:\n    pass\n",
    "src/one/utils.py": "def load_all():\n    return 1\n",
    "src/two/utils.py": "def load_all():\n    return 2\n",
    "src/naïve café.py": "def brew_coffee():\n    pass\n",
    "src/long.py": "print(1)\n" * 80,
    "tests/test_retry.py": "def parse_header(text):\n    pass\n",
    "config/app.toml": '[server]\nport = 8080\nhost = "example.invalid"\nline-length = 88\n',
    "odd:2": "one\ntwo\nthree\n",
    "-dash.txt": "text\n",
    "logo.png": "\0",
}


class Repository:
    def __init__(self, top, files):
        self.top = top
        top.mkdir()
        self.git("init")
        for path, text in files.items():
            self.write(path, text)
        self.checkout = Checkouts().at(str(top))

    def git(self, *arguments):
        subprocess.run(["git", *arguments], cwd=self.top, check=True, capture_output=True)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "-m", "change")
        return self

    def write(self, path, text):
        (self.top / path).parent.mkdir(parents=True, exist_ok=True)
        (self.top / path).write_text(text)

    def edit(self, path, old, new):
        text = (self.top / path).read_text()
        assert old in text
        self.write(path, text.replace(old, new))

    def anchor(self, spec):
        [anchor] = self.checkout.anchor_file(spec, "")
        return anchor

    def check(self, anchor):
        return self.checkout.check([anchor], soon())[0]


def soon():
    return time.monotonic() + 10


def described(anchors):
    return [each.symbol or f"{each.covers} {each.path} {each.line or ''}".strip() for each in anchors]


def forbid_git(monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", lambda command, **_: pytest.fail(f"{command} was run"))


@pytest.fixture
def shop(tmp_path):
    return Repository(tmp_path / "shop", FILES).commit()


@pytest.fixture(scope="module")
def unchanging(tmp_path_factory):
    repository = Repository(tmp_path_factory.mktemp("unchanging") / "shop", FILES).commit()
    repository.write("secret.env", "KEY=1\n")
    repository.write("huge.txt", "x" * (limits.FILE_BYTES + 1))
    repository.write("fresh.py", "def not_added_yet():\n    pass\n")
    return repository


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("MAX_DELAY is thirty seconds.", ["MAX_DELAY"]),
        ("parse_header strips spaces.", ["parse_header"]),
        ("Use backoff() or `backoff` or retry.backoff.", ["backoff"]),
        ("We use backoff everywhere.", []),
        ("In retry.py, backoff doubles the pause.", ["backoff"]),
        ("HttpClient.send blocks.", ["HttpClient.send"]),
        ("HttpClient::send blocks, so avoid HttpClient.", ["HttpClient.send"]),
        ("other.backoff is not ours, and GitHub and PostgreSQL are products.", []),
        ("load_all is defined twice, and so is utils.py.", []),
        ("load_all (one/utils.py) returns one.", ["load_all"]),
        ("See `src/retry.py:5`.", ["lines src/retry.py 5"]),
        ("See src/retry.py:4.", ["backoff"]),
        ("src/retry.py has no tests.", ["file src/retry.py"]),
        ("src/long.py prints a lot.", ["path src/long.py"]),
        ("Settings live in config/app.toml.", ["path config/app.toml"]),
        ("The server port is set in app.toml.", ["server.port"]),
        ("config/app.toml sets the line length.", ["server.line-length"]),
        ("We listen on 8080 (config/app.toml).", ["server.port"]),
        ("`src/naïve café.py` has brew_coffee.", ["brew_coffee"]),
        ("secret.env, fresh.py, logo.png, not_added_yet and https://example.invalid/src/retry.py", []),
    ],
)
def test_a_text_anchors_what_it_names(unchanging, text, expected):
    assert described(unchanging.checkout.anchors_in(text, soon())) == expected


def test_prose_starts_no_process(unchanging, monkeypatch):
    forbid_git(monkeypatch)
    text = "We ALWAYS deploy to PostgreSQL and/or MySQL on Fridays, e.g. via GitHub APIs (version 3.11)."
    assert unchanging.checkout.anchors_in(text, soon()) == []


def test_a_checkout_too_large_to_search_is_searched_in_likely_files(shop, monkeypatch):
    search, failures = tracked.defining_paths, []

    def slow_unless_narrowed(*arguments, among=()):
        if not among:
            failures.append(arguments)
            raise git.NoAnswer
        return search(*arguments, among=among)

    monkeypatch.setattr(tracked, "defining_paths", slow_unless_narrowed)
    monkeypatch.setattr(limits, "LARGE_CHECKOUT_FILES", 1)
    monkeypatch.setattr(limits, "RECENT_COMMITS", 0)
    shop.edit("src/client.py", "pass", "...")
    text = "retry.backoff, HttpClient and brew_coffee"
    for _ in range(2):
        assert described(shop.checkout.anchors_in(text, soon())) == ["backoff", "HttpClient"]
    assert len(failures) == 1


@pytest.mark.parametrize(
    ("spec", "text", "expected"),
    [
        ("src/retry.py", "It is slow.", ["file src/retry.py"]),
        ("src/retry.py", "The backoff stops at MAX_DELAY.", ["MAX_DELAY", "backoff"]),
        ("src/retry.py:5", "", ["lines src/retry.py 5"]),
        ("src/retry.py#L3-L7", "", ["backoff"]),
        ("./src/../src/client.py::send", "", ["HttpClient.send"]),
        ("{top}/fresh.py:1-2", "", ["not_added_yet"]),
        ("odd:2", "", ["file odd:2"]),
        ("odd:2:2", "", ["lines odd:2 2"]),
        ("-dash.txt", "", ["file -dash.txt"]),
    ],
)
def test_a_file_can_be_given(unchanging, spec, text, expected):
    anchors = unchanging.checkout.anchor_file(spec.format(top=unchanging.top), text)
    assert described(anchors) == expected
    assert {unchanging.check(anchor).status for anchor in anchors} == {"fresh"}


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("../elsewhere.py", "outside"),
        (".git/config", "outside"),
        ("secret.env:1", "ignored"),
        ("absent.env", "ignored"),
        ("src/*.py", "does not exist"),
        (":(top)src/retry.py", "does not exist"),
        ("src", "folder"),
        (".", "folder"),
        ("logo.png", "binary"),
        ("huge.txt", "1 MiB"),
        ("src/retry.py:9-99", "from 1 to 10"),
        ("src/retry.py:0", "no line 0"),
        ("src/retry.py:6-4", "reversed"),
        ("src/retry.py:2", "blank"),
        ("src/retry.py::nothing", "no definition"),
    ],
)
def test_a_refusal_gives_its_cause(unchanging, spec, cause):
    with pytest.raises(HivenodeError, match=cause):
        unchanging.checkout.anchor_file(spec, "")


def test_each_edit_is_seen_at_once(shop):
    anchor = shop.anchor("src/retry.py::backoff")
    shop.edit("src/retry.py", "MAX_DELAY = 30", "import os\nMAX_DELAY = 60")
    assert shop.check(anchor) == Found("fresh", "src/retry.py", (5, 7))
    shop.edit("src/retry.py", "2**", "3**")
    assert shop.check(anchor).status == "changed"
    shop.edit("src/retry.py", "3**", "2**")
    shop.edit("src/retry.py", BACKOFF, "")
    assert shop.check(anchor) == Found("gone", "src/retry.py", None)
    shop.write("src/pauses.py", BACKOFF)
    assert shop.check(anchor) == Found("fresh", "src/pauses.py", (1, 3))
    shop.edit("src/pauses.py", "2**", "4**")
    assert shop.check(anchor) == Found("changed", "src/pauses.py", (1, 3))


def test_a_file_is_followed_through_its_renames(shop):
    anchors = [shop.anchor(f"config/app.toml{part}") for part in ("", ":2-3", "::port")]

    def places():
        return {found[:2] for found in shop.checkout.check(anchors, soon())}

    (shop.top / "config/app.toml").rename(shop.top / "réglages.toml")
    for step in (lambda: None, lambda: shop.git("add", "--all"), shop.commit):
        step()
        assert places() == {("fresh", "réglages.toml")}
        assert shop.checkout.former_paths("réglages.toml") == ["config/app.toml"]
    (shop.top / "réglages.toml").rename(shop.top / "last.toml")
    shop.edit("last.toml", "8080", "9090")
    assert places() == {("changed", "last.toml")}
    assert shop.checkout.former_paths("last.toml") == ["réglages.toml", "config/app.toml"]
    (shop.top / "last.toml").unlink()
    assert places() == {("gone", "config/app.toml")}
    assert shop.checkout.has_ever_had("config/app.toml")
    assert not shop.checkout.has_ever_had("config/other.toml")


def test_a_namesake_does_not_stand_in_for_deleted_code(shop):
    anchors = [shop.anchor("src/one/utils.py::load_all"), shop.anchor("src/retry.py::parse_header")]
    shop.write("src/one/utils.py", "")
    shop.write("src/retry.py", BACKOFF)
    assert [shop.check(anchor).status for anchor in anchors] == ["gone", "gone"]


def test_anchoring_afresh_accepts_edits_and_drops_what_is_gone(shop):
    specs = ["src/retry.py::backoff", "config/app.toml:2-3", "src/client.py", "odd:2"]
    anchors = [shop.anchor(spec) for spec in specs]
    shop.edit("src/retry.py", "def backoff", "def pause_for")
    shop.edit("config/app.toml", "8080", "9090\ntls = true")
    shop.edit("src/client.py", "pass", "...")
    (shop.top / "odd:2").unlink()
    assert [shop.check(anchor).status for anchor in anchors] == ["changed", "changed", "changed", "gone"]
    later = msgspec.structs.replace(anchors[0], scheme=2)
    renewed = shop.checkout.afresh([*anchors, later])
    assert [(found.status, found.lines) for found in shop.checkout.check(renewed, soon())] == [
        ("fresh", (4, 6)),
        ("fresh", (2, 4)),
        ("fresh", (1, 7)),
        ("unknown", None),
    ]


def test_an_unchanged_file_is_checked_without_git(unchanging, monkeypatch):
    monkeypatch.setattr(limits, "IGNORED_SECONDS", float("inf"))
    anchor = unchanging.anchor("src/retry.py::backoff")
    forbid_git(monkeypatch)
    assert unchanging.check(anchor).status == "fresh"
    assert unchanging.checkout.check([anchor], time.monotonic())[0].status == "unknown"


def test_a_peers_anchor_reaches_nothing_that_is_private(shop, tmp_path):
    anchor = shop.anchor("-dash.txt")
    outside = Repository(tmp_path / "outside", {"a.txt": "text\n"}).commit()
    shop.write("swapped/a.txt", "text\n")
    shop.write("pipe", "text\n")
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", str(outside.top), "module")
    (shop.top / "link.txt").symlink_to(outside.top / "a.txt")
    shop.commit()
    (shop.top / "swapped").rename(tmp_path / "swapped")
    (shop.top / "swapped").symlink_to(outside.top)
    (shop.top / "pipe").unlink()
    os.mkfifo(shop.top / "pipe")
    for path in ("secret.env", "build/a.txt", ".git/a.txt"):
        shop.write(path, "text\n")
    paths = [
        *("../outside/a.txt", str(outside.top / "a.txt"), "link.txt", "swapped/a.txt", "pipe", "a\0b"),
        *("secret.env", "absent.env", "build/a.txt", ".git/a.txt", ".GIT/a.txt", "module/a.txt", "module/b"),
    ]
    anchors = [msgspec.structs.replace(anchor, path=path) for path in paths]
    assert shop.checkout.check(anchors, soon()) == [Found("unknown", path, None) for path in paths]


def test_a_file_that_becomes_ignored_is_no_longer_read(shop):
    shop.write("notes.txt", "text\n")
    anchor = shop.anchor("notes.txt")
    shop.write(".gitignore", "notes.txt\n")
    assert shop.check(anchor).status == "unknown"


def test_a_repository_with_no_commit_works(tmp_path):
    new = Repository(tmp_path / "new", {"a.py": BACKOFF})
    anchor = new.anchor("a.py")
    (new.top / "a.py").rename(new.top / "b.py")
    assert new.check(anchor)[:2] == ("fresh", "b.py")
    assert (new.checkout.name, new.checkout.former_paths("b.py")) == (None, [])
    assert not new.checkout.has_ever_had("a.py")


def test_each_checkout_answers_for_itself(shop, tmp_path, monkeypatch):
    anchor = shop.anchor("src/retry.py::backoff")
    shop.git("remote", "add", "origin", "https://example.invalid/shop.git")
    shop.git("worktree", "add", str(tmp_path / "linked"))
    shop.git("clone", "--depth=1", shop.top.as_uri(), str(tmp_path / "shallow"))
    shop.git("clone", "--sparse", shop.top.as_uri(), str(tmp_path / "sparse"))
    shop.edit("src/retry.py", "2**", "3**")
    checkouts = Checkouts()
    assert checkouts.at(str(tmp_path / "linked")).name == "example.invalid/shop"
    assert [checkouts.at(str(each)) for each in (tmp_path, shop.top / ".git", "src")] == [None] * 3
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "nowhere"))

    def status_in(folder):
        return checkouts.at(str(tmp_path / folder)).check([anchor], soon())[0].status

    with ThreadPoolExecutor() as threads:
        statuses = list(threads.map(status_in, ["shop/src", "linked/src", "shallow", "sparse"] * 2))
    assert statuses == ["changed", "fresh", "fresh", "unknown"] * 2
