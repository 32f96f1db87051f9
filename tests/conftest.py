import shutil
from importlib.util import find_spec
from typing import NamedTuple

import pytest

from evosynth.cli.app import run

# Intel Macs have no JAX.
collect_ignore = [] if find_spec("jax") else ["grounding", "motor"]
PHONE_WIDTH = 390


def pytest_addoption(parser):
    parser.addoption("--firefox", action="store_true", help="Run only the tests of pages, and in Firefox.")


def pytest_collection_modifyitems(config, items):
    if config.getoption("firefox"):
        items[:] = [item for item in items if "open_page" in getattr(item, "fixturenames", ())]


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
def open_page(pytestconfig):
    """Open an HTML file in a headless browser, whose theme is dark.

    A script error or a network request fails the test, as does a page that is left too wide for a phone.
    """
    from playwright.sync_api import sync_playwright

    faults, pages = [], []
    with sync_playwright() as playwright:
        browser = (firefox if pytestconfig.getoption("firefox") else chromium)(playwright)

        def load(path):
            pages.append(page := browser.new_page(color_scheme="dark"))
            page.on("pageerror", lambda error: faults.append(error))
            page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
            page.goto(path.resolve().as_uri())
            return page

        yield load
        for page in pages:
            page.set_viewport_size({"width": PHONE_WIDTH, "height": 800})
            if (width := page.evaluate("document.documentElement.scrollWidth")) > PHONE_WIDTH:
                faults.append(f"{page.url} is {width} px wide")
        browser.close()
    assert not faults


def chromium(playwright):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    return playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


def firefox(playwright):
    """An ordinary Firefox, driven through WebDriver BiDi."""
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=shutil.which("firefox-esr") or shutil.which("firefox"),
        firefox_user_prefs={
            "ui.systemUsesDarkTheme": 1,
            # Without a sound card, Firefox ends every sound with an error.
            "media.cubeb.force_mock_context": True,
            # Playwright waits in vain for a page that Back takes from memory.
            "browser.sessionhistory.max_total_viewers": 0,
        },
    )


@pytest.fixture
def shown():
    """Plot a result on given axes, and return them with the HTML that a notebook would show."""

    def show(result):
        from matplotlib.figure import Figure

        axes = Figure().add_subplot()
        assert result.plot(axes) is axes and axes.has_data()
        return axes, result._repr_html_()

    return show
