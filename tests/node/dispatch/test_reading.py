"""What a request says of its class, its system and the machines that it names."""

import pytest

from hivenode.node.dispatch.naming import named_in
from hivenode.node.dispatch.reading import classes_of, read_request


@pytest.mark.parametrize(
    ("text", "work_class"),
    [
        ("write a blog post about the security fix", "writer"),
        ("Could you run a penetration test against staging?", "security"),
        ("rebuild the docker image and restart the pods", "ops"),
        ("what does the error say in this screenshot", "vision"),
        ("break the billing rewrite into tickets", "planner"),
        ("parse_row() drops the last column", "code"),
        ("the basket forgets its items but only when you log in", "code"),
        ("find out which queue libraries are still maintained", "research"),
        ("we need a mascot for the launch", "artist"),
        ("try to reproduce the crash on an old tablet", "qa"),
        ("this report needs an index, the query plan is awful", "database"),
        ("the sommelier should pair the menu", "sommelier"),
        ("請修復登入問題", None),
    ],
)
def test_class(text, work_class):
    assert read_request(text, ["database", "sommelier"]).work_class == work_class


def test_a_class_has_other_names_and_a_worker_may_have_several():
    assert classes_of("tester, devops/dba, beekeeping") == ["qa", "ops", "database", "beekeeping"]


def test_systems():
    assert read_request("the Xcode archive fails").systems == {"macos"}
    assert read_request("close the other browser windows and resize the window").systems == set()


@pytest.mark.parametrize(
    ("text", "wanted", "refused"),
    [
        ("clear the caches on the Laptop", ["laptop"], []),
        ("desk: rerun the benchmarks", ["desk"], []),
        ("GPU box has the weights, so train there", ["gpu-box"], []),
        ("copy the results from desk to gpu-box", ["desk"], []),
        ("run it on desk or laptop", ["laptop", "desk"], []),
        ("restart the queue on build server", ["build server"], []),
        ("rerun the suite, but not on the desk", [], ["desk"]),
        ("don't run this on laptop, use desk", ["desk"], ["laptop"]),
        ("leave desk alone and the laptop is busy too", [], ["laptop", "desk"]),
        ("fix the help desk form and the build", [], []),
        ("the menu overflows on laptop screens", [], []),
        ("update docs/desk/readme and the desktop app", [], []),
    ],
)
def test_devices_are_named_only_where_work_is_sent_to_them(text, wanted, refused):
    assert named_in(text, ["desk", "laptop", "gpu-box", "build", "build server", "(*)"]) == (wanted, refused)
