"""Markdown as a tree."""

import msgspec
import pytest

from hivenode.node import limits
from hivenode.node.markdown.tree import trees_of


def drawn(part):
    """An element as `tag field=value(children)`."""
    if isinstance(part, str):
        return part
    fields = msgspec.to_builtins(part).items()
    given = "".join(f" {name}={value}" for name, value in fields if name not in ("tag", "children"))
    return f"{part.tag}{given}({''.join(map(drawn, part.children))})"


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("[[a#b|c]] [[a#b]]", "p(link target=a heading=b(c) link target=a heading=b(a > b))"),
        ("![[a]] `[[b|c]]` [[ -f x ]]", "p(embed target=a(a) code([[b|c]]) [[ -f x ]])"),
        ("[[#a]] `[[#b|c]]` [[# ]]", "p(a heading=a(a) code([[#b|c]]) [[# ]])"),
        ("|[[#a|b]]|\n|-|", "table(thead(tr(th(a heading=a(b)))))"),
        ("~~~\n[[a|b]]\n~~~", "pre([[a|b]])"),
        (
            "|h|\n|-:|\n|[[a|b]] [[c\\|d]]|",
            "table(thead(tr(th align=right(h)))tbody(tr(td align=right(link target=a(b) link target=c(d)))))",
        ),
        ("- [x] a\n  - [ ] b", "ul(li checked=True(aul(li checked=False(b))))"),
        ("3. [ ] a\n\n4. [y] b", "ol start=3(li checked=False(p(a))li(p([y] b)))"),
        ("<script>x</script>\nnext", "p(<script>x</script>\nnext)"),
        ("[a](javascript:x) [b](//host) [c](#d)", "p([a](javascript:x) a target=//host(b) a heading=d(c))"),
        ("![a](https://h/i.png)", "p(image url=https://h/i.png(a))"),
        ("(https://h/a_(b)).", "p((a url=https://h/a_(b)(https://h/a_(b))).)"),
        ("[[1]](https://h)", "p(a url=https://h([1]))"),
        ("---\nup: [[a]]\n# why\n---\nb", "dl(dt(up)dd(link target=a(a))dt()dd(# why))p(b)"),
        ("---\n\nprose\n\n---", "hr()p(prose)hr()"),
    ],
)
def test_a_text_becomes_elements(text, wanted):
    (tree,) = trees_of([text])
    assert ("".join(map(drawn, tree.blocks)), tree.simplified) == (wanted, False)


@pytest.mark.parametrize(
    "text",
    [
        ">" * 5_000,
        "".join(f"{'  ' * level}- a\n" for level in range(100)) + "  " * 100,
        "- a\n" * 2_000,
        "|a|b|\n|-|-|\n" + "|a|b|\n" * 2_000 + "|",
        "[" * 5_000,
    ],
    ids=["quotes", "lists", "items", "rows", "brackets"],
)
def test_text_past_a_bound_is_kept_as_written(text, monkeypatch):
    monkeypatch.setattr(limits, "MARKDOWN_TOKENS", 1_000)
    monkeypatch.setattr(limits, "MARKDOWN_STEPS", 1_000)
    (tree,) = trees_of([f"{text}the last words"])
    encoded = msgspec.json.encode(tree)
    assert tree.simplified and b"the last words" in encoded and encoded.count(b'"tag"') < 1_000


def test_emphasis_cannot_nest_deeper_than_json():
    (tree,) = trees_of(["*a " * 3_000 + "middle" + " a*" * 3_000])
    encoded = msgspec.json.encode(tree)
    assert b"middle" in encoded and encoded.count(b'"em"') < 2 * limits.MARKDOWN_DEPTH
