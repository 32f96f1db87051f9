import shutil
from importlib.util import find_spec
from typing import NamedTuple

import pytest

from evosynth.cli.app import run

# Intel Macs have no JAX.
collect_ignore = [] if find_spec("jax") else ["grounding", "motor"]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run an evosynth command in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture
def refusal(cli):
    """Run a command that must be refused, and return its one sentence."""

    def call(*arguments):
        outcome = cli(*arguments)
        lines = [line for line in outcome.err.splitlines() if not line.endswith("...")]
        assert outcome.status == 2
        assert len(lines) == 1, lines
        return lines[0]

    return call


@pytest.fixture
def open_page():
    """Open an HTML file in headless Chromium. A script error or a network request fails the test."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )

        def load(path):
            page = browser.new_page()
            page.on("pageerror", faults.append)
            page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
            page.goto(path.resolve().as_uri())
            return page

        yield load
        browser.close()
    assert not faults
