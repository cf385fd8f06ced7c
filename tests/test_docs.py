"""The references are current, and the docs' links and source paths lead somewhere."""

import re

import pytest

from tests.references import DOCS, PAGES

CHECKOUT = DOCS.parent
README = CHECKOUT / "README.md"
every_page = pytest.mark.parametrize(
    "page", [README, *sorted(DOCS.rglob("*.md"))], ids=lambda page: str(page.relative_to(CHECKOUT))
)


@pytest.mark.parametrize("name", PAGES)
def test_reference_is_current(name):
    assert (DOCS / name).read_text() == PAGES[name](), "run `make docs`"


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], (
                path,
                anchor,
            )


@every_page
def test_source_paths_exist(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    code = "\n".join(re.findall(r"`([^`]+)`", prose))
    paths = re.findall(r"(?<![\w./-])(?:crdt|node|cli|tests|fuzz)/[\w./*-]*", code)
    assert [path for path in paths if not any(CHECKOUT.glob(path))] == []


def test_readme_lists_every_page():
    listed = {CHECKOUT / path for path in re.findall(r"\]\((docs/[^)#]*)", README.read_text())}
    assert set(DOCS.rglob("*.md")) - listed == set()
