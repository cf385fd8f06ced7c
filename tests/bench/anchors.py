"""Replays a Python repository's history against anchors: `python -m tests.bench.anchors REPOSITORY [SEED]`.

A scratch clone goes back 200 first-parent commits. There, symbols are anchored from sentences until 100 have
anchors, half of them in files that later change and a further quarter among symbols that later change. Then
each commit is checked out in turn, and `check` is compared with the truth.

The truth comes from Python's own parser and tokenizer, and shares no code with the anchors. A symbol is
unchanged while its syntax tree and the words of its comments and docstrings are the same, in its own file or,
once it has left that file, in another. A missed change is a changed or deleted symbol that is not reported as
`changed` or `gone`. A false alarm is an unchanged symbol that is not reported as `fresh`.
"""

import ast
import io
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
import tokenize
import warnings
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hivenode.crdt.anchors.anchor import Anchor
from hivenode.node.anchors.code.checkout import Checkout, Checkouts

COMMITS = 200
SYMBOLS = 100
SENTENCES = (
    "{symbol} is the place to look when the output is wrong.",
    "Be careful with `{symbol}`: other code depends on what it does today.",
    "In {path}, {symbol} handles this case, so do not add a second check.",
    "We agreed on GitHub that {symbol} keeps its behaviour until the next major release.",
    "The slow part is {symbol} ({basename}).",
)


class Symbol(NamedTuple):
    path: str
    name: str


class Content(NamedTuple):
    code: str
    # The words of its comments and docstrings.
    prose: str
    is_function: bool


class History:
    def __init__(self, clone: Path) -> None:
        self.clone = clone
        self.symbols_in = cache(self._symbols_in)

    def git(self, *arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=self.clone, text=True, errors="replace")

    def blobs(self, commit: str) -> dict[str, str]:
        rows = (row.split(maxsplit=3) for row in self.git("ls-tree", "-rz", commit).split("\0") if row)
        return {path: blob for _, _, blob, path in rows if path.endswith(".py")}

    def _symbols_in(self, blob: str) -> dict[str, Content]:
        text = self.git("cat-file", "blob", blob)
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(text)
        except SyntaxError:
            return {}
        tokens = tokenize.generate_tokens(io.StringIO(text).readline)
        prose = {each.start[0]: each.string.lstrip("#") for each in tokens if each.type == tokenize.COMMENT}
        for node in ast.walk(tree):
            match node:
                case ast.Expr(value=ast.Constant(value=str(docstring)) as constant):
                    prose[node.lineno] = docstring + prose.get(node.lineno, "")
                    constant.value = ""
        found: dict[str, Content] = {}
        _collect(tree, "", prose, found)
        return found

    def contents(self, symbol: Symbol, blobs: dict[str, str], start: dict[str, str]) -> list[Content]:
        """The symbol in its own file, or else in each file that has gained it since the start."""
        if symbol.path in blobs and (own := self.symbols_in(blobs[symbol.path]).get(symbol.name)):
            return [own]
        return [
            self.symbols_in(blob)[symbol.name]
            for path, blob in blobs.items()
            if symbol.name in self.symbols_in(blob)
            and not (path in start and symbol.name in self.symbols_in(start[path]))
        ]


def _collect(parent: ast.AST, owner: str, prose: dict[int, str], found: dict[str, Content]) -> None:
    for node in ast.iter_child_nodes(parent):
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                name, first = node.name, min(each.lineno for each in [node, *node.decorator_list])
            case ast.Assign(targets=[ast.Name(id=name), *_]) | ast.AnnAssign(target=ast.Name(id=name)):
                first = node.lineno
            case _:
                _collect(node, owner, prose, found)
                continue
        words = "".join(prose.get(line, "") for line in range(first, (node.end_lineno or first) + 1))
        earlier = found.get(owner + name, Content("", "", False))
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        found[owner + name] = Content(
            earlier.code + ast.dump(node), earlier.prose + "".join(words.split()), is_function
        )
        if isinstance(node, ast.ClassDef):
            _collect(node, f"{owner}{name}.", prose, found)


def sentence_about(symbol: Symbol, content: Content, chance: random.Random) -> str:
    """People write a plain word as `word()` or in backticks, and leave other names as they are."""
    template, written = chance.choice(SENTENCES), symbol.name
    if not re.search(r"[._]|[a-z][A-Z]", written) and "`" not in template:
        written = f"{written}()" if content.is_function else f"`{written}`"
    return template.format(symbol=written, path=symbol.path, basename=Path(symbol.path).name)


def draw(
    history: History, start: dict[str, str], end: dict[str, str], chance: random.Random
) -> list[list[Symbol]]:
    """Four shuffled pools, each of which supplies a quarter of the anchors."""
    symbols = [
        Symbol(path, name)
        for path, blob in start.items()
        if not re.search(r"(^|/)(tests?|docs|examples)/", path)
        for name in history.symbols_in(blob)
    ]
    in_changing_files = [symbol for symbol in symbols if end.get(symbol.path) != start[symbol.path]]
    changing = [
        each for each in symbols if history.contents(each, start, start) != history.contents(each, end, start)
    ]
    return [
        chance.sample(pool, len(pool)) for pool in (changing, in_changing_files, in_changing_files, symbols)
    ]


def anchor_some(
    history: History, checkout: Checkout, commits: list[str], chance: random.Random
) -> dict[Symbol, Anchor]:
    start = history.blobs(commits[0])
    anchors: dict[Symbol, Anchor] = {}
    tried, seconds, wrong = set(), [], 0
    for quarter, pool in enumerate(draw(history, start, history.blobs(commits[-1]), chance), 1):
        for symbol in pool:
            if len(anchors) >= SYMBOLS * quarter // 4:
                break
            if symbol in tried:
                continue
            tried.add(symbol)
            text = sentence_about(symbol, history.contents(symbol, start, start)[0], chance)
            began = time.monotonic()
            made = checkout.anchors_in(text, began + 1)
            seconds.append(time.monotonic() - began)
            anchors.update((symbol, anchor) for anchor in made if (anchor.path, anchor.symbol) == symbol)
            strays = [each.symbol for each in made if (each.path, each.symbol) != symbol]
            wrong += bool(strays)
            if symbol not in anchors or strays:
                print(f"  {text!r} gave {[anchor.symbol or anchor.path for anchor in made]}")
    print(f"Sentences that anchored their symbol: {share(len(anchors), len(tried))}")
    print(f"Sentences that anchored something else: {share(wrong, len(tried))}")
    print(f"Anchoring one sentence: {timings(seconds)}")
    return anchors


def replay(history: History, checkout: Checkout, commits: list[str], anchors: dict[Symbol, Anchor]) -> None:
    start = history.blobs(commits[0])
    # Each outcome is the truth and the status, and is counted for each symbol.
    outcomes = {symbol: Counter[tuple[str, str]]() for symbol in anchors}
    first_checks, repeated_checks = [], []
    for commit in commits[1:]:
        history.git("checkout", "--quiet", "--force", commit)
        began = time.monotonic()
        found = checkout.check(list(anchors.values()), began + 10)
        first_checks.append(time.monotonic() - began)
        began = time.monotonic()
        checkout.check(list(anchors.values()), began + 10)
        repeated_checks.append(time.monotonic() - began)
        blobs = history.blobs(commit)
        for symbol, (status, _, _) in zip(anchors, found, strict=True):
            [then], now = history.contents(symbol, start, start), history.contents(symbol, blobs, start)
            is_same_code = any(content.code == then.code for content in now)
            truth = "same" if then in now else "reworded" if is_same_code else "edited" if now else "deleted"
            if (truth == "same") != (status == "fresh") and not outcomes[symbol][truth, status]:
                print(f"  {commit[:10]} {symbol.path} {symbol.name} is {truth}, but was reported {status}")
            outcomes[symbol][truth, status] += 1
    report(list(outcomes.values()))
    print(f"Checking all the anchors after a commit: {timings(first_checks)}")
    print(f"Checking them all again: {timings(repeated_checks)}")


def report(outcomes: list[Counter[tuple[str, str]]]) -> None:
    for title, truths, right in (
        ("Missed changes", ("reworded", "edited", "deleted"), ("changed", "gone")),
        ("False alarms", ("same",), ("fresh",)),
    ):
        cases = [sum(n for (truth, _), n in each.items() if truth in truths) for each in outcomes]
        errors = [
            sum(n for (truth, status), n in each.items() if truth in truths and status not in right)
            for each in outcomes
        ]
        by_anchor = share(sum(map(bool, errors)), sum(map(bool, cases)))
        print(f"{title}: {share(sum(errors), sum(cases))} by anchor and commit, {by_anchor} by anchor")
    print("By truth and status, where `reworded` means that only comments or docstrings changed:")
    for (truth, status), count in sorted(sum(outcomes, Counter()).items()):
        print(f"  {truth:9}{status:8}{count:6}")


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(1, whole):.1%})"


def timings(seconds: list[float]) -> str:
    return f"median {statistics.median(seconds) * 1000:.1f} ms, slowest {max(seconds) * 1000:.0f} ms"


def main(repository: str, seed: str = "1") -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", repository, folder], check=True)
        history = History(Path(folder))
        commits = history.git("rev-list", "--first-parent", f"-{COMMITS + 1}", "HEAD").split()[::-1]
        print(f"{repository}: {len(commits) - 1} commits from {commits[0][:10]} to {commits[-1][:10]}")
        history.git("checkout", "--quiet", "--force", commits[0])
        checkout = Checkouts().at(folder)
        assert checkout is not None
        replay(history, checkout, commits, anchor_some(history, checkout, commits, random.Random(seed)))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit("usage: python -m tests.bench.anchors REPOSITORY [SEED]")
    main(*sys.argv[1:])
