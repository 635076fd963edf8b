import os

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every tool, so a skip there would hide a test."""
    report = yield
    if report.skipped and os.environ.get("EQLOOP_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped, though EQLOOP_NO_SKIPS is set: {report.longrepr}"
    return report
