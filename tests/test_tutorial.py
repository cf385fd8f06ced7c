"""The commands in the README, the tutorial and the guide to sharing print what those pages show."""

import pytest

from tests.harness import CHECKOUT
from tests.walkthrough import Walkthrough


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/how-to/share-a-project.md"])
def test_page_plays_as_shown(new_device, page):
    Walkthrough(new_device).play(CHECKOUT / page)


def test_page_that_shows_the_wrong_output_fails(new_device, tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```console\ndesk$ hivenode --version\nhivenode 0.0.0\n```\n")
    with pytest.raises(pytest.fail.Exception, match="It printed"):
        Walkthrough(new_device).play(page)
