"""These tests exist to run the real thing, so one that skips itself has failed."""

import pytest


@pytest.fixture(scope="module")
def forked_processes():
    """Here every command and node is a fresh process, as a user's is."""


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped:
        report.outcome = "failed"
    return report
