"""A command that an owner's command suggests can be run as it stands, also in a further hive."""

import re
import shlex

from tests.node.hives.people import create_hive


def test_the_way_to_undo_a_forget_names_the_hive(desk):
    create_hive(desk, "team", "shop")
    memory = desk.remember("the port is 5433", project="shop")
    said = desk.run("owner", "forget", memory["id"], "--hive", "team").stdout
    assert desk.found("port", project="shop") == []
    desk.cli(*shlex.split(re.search("`hivenode (.*?)`", said)[1]))
    assert desk.found("port", project="shop") == ["the port is 5433"]
