"""Windows, macOS and other processors, as far as they can be played on any machine."""

import os
import platform
import runpy
import sys
import sysconfig
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from evosynth.cli.app import run
from evosynth.cli.ground import _expanded
from evosynth.common import extras
from evosynth.common.errors import EvosynthError

ROOT = Path(__file__).parents[1]


def test_windows_does_not_take_labels_for_a_file_pattern(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in (".one", ".two"):
        Path(name).touch()
    monkeypatch.setattr("typer.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["evosynth", "batch", "nowhere", "--labels", ".*"])
    assert run() == 2
    assert "nowhere does not exist" in capsys.readouterr().err


def test_a_pattern_of_recordings_needs_no_shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b.wav", "a.wav", "[a].wav"):
        Path(name).touch()
    assert _expanded(["?.wav", "[a].wav", "none*"]) == ["a.wav", "b.wav", "[a].wav", "none*"]


@pytest.mark.parametrize(
    ("system", "machine", "minor", "cause"),
    [
        ("linux", "x86_64", 14, None),
        ("darwin", "arm64", 14, None),
        ("darwin", "x86_64", 13, None),
        ("win32", "AMD64", 11, None),
        ("linux", "x86_64", 15, "Python 3.15"),
        ("linux", "aarch64", 12, "Linux on aarch64"),
        ("darwin", "x86_64", 14, "Intel Mac"),
        ("win32", "ARM64", 12, "Windows on ARM"),
    ],
)
def test_a_missing_wheel_is_named_before_pip_compiles(monkeypatch, system, machine, minor, cause):
    require_wheels = runpy.run_path(str(ROOT / "run.py"))["require_wheels"]
    played = SimpleNamespace(platform=system, version_info=(3, minor, 0), exit=sys.exit)
    monkeypatch.setitem(require_wheels.__globals__, "sys", played)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(sysconfig, "get_platform", lambda: f"{system[:3]}-{machine.lower()}")
    monkeypatch.delenv("EVOSYNTH_COMPILE", raising=False)
    if cause:
        with pytest.raises(SystemExit, match=cause):
            require_wheels()
        monkeypatch.setenv("EVOSYNTH_COMPILE", "1")
    require_wheels()


@pytest.mark.parametrize(("machine", "is_intel"), [("x86_64", True), ("arm64", False)])
def test_an_intel_mac_is_asked_only_for_what_has_a_wheel(machine, is_intel):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    mac = {"sys_platform": "darwin", "platform_machine": machine}
    listed = map(Requirement, project["dependencies"] + project["optional-dependencies"]["learn"])
    asked = [each for each in listed if not each.marker or each.marker.evaluate(mac)]
    assert any(each.name in ("jax", "optax", "equinox") for each in asked) != is_intel
    assert all("0.63" in each.specifier for each in asked if each.name == "numba") != is_intel


def test_an_intel_mac_is_not_told_to_install_jax(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda library: None)
    monkeypatch.setattr(extras, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    with pytest.raises(EvosynthError, match="Intel Macs"):
        extras.require_learn()
