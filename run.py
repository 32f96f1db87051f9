"""Run evosynth from a checkout, on a machine that has only Python.

    python run.py fit targets/es-a.ogg    any evosynth command
    python run.py test                    the tests; further arguments go to pytest
    python run.py lint                    ruff and mypy

What each needs is installed on first use into .venv, or into the folder that EVOSYNTH_VENV names.
"""

import hashlib
import os
import platform
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = Path(os.environ.get("EVOSYNTH_VENV", ROOT / ".venv")).resolve()
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXTRAS = {"test": "test", "lint": "test,lint", "motor": "learn", "ground": "learn"}


def require_wheels():
    """Exit where a library has no ready build, and pip would start to compile it. hatch_build.py asks too."""
    machine, python = platform.machine().lower(), sys.version_info[:2]
    if python > (3, 14):
        cause = "Parselmouth has no ready build for Python 3.15 or later: use Python 3.11 to 3.14"
    elif sys.platform == "darwin" and machine == "x86_64" and python > (3, 13):
        cause = "On an Intel Mac, numba has no ready build for Python 3.14: use Python 3.11 to 3.13"
    elif sys.platform == "linux" and machine != "x86_64":
        cause = f"Parselmouth has no ready build for Linux on {machine}: use an x86-64 machine or a Mac"
    elif sysconfig.get_platform() == "win-arm64":
        cause = "Parselmouth has no ready build for Windows on ARM: use the x64 installer of Python"
    else:
        return
    if not os.environ.get("EVOSYNTH_COMPILE"):
        sys.exit(f"{cause}, or set EVOSYNTH_COMPILE=1 to let pip try to compile it.")


def install(extras):
    wanted = (ROOT / "pyproject.toml").read_bytes() + f"{ROOT}[{extras}]".encode()
    stamp = ENVIRONMENT / f"installed-{hashlib.sha256(wanted).hexdigest()[:16]}"
    if stamp.exists():
        return
    require_wheels()
    print(f"Installing evosynth and its libraries into {ENVIRONMENT}...", file=sys.stderr)
    if not list(ENVIRONMENT.glob("installed-*")):
        venv.create(ENVIRONMENT, with_pip=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", f".[{extras}]" if extras else "."], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above.")
    stamp.touch()


def run_module(*arguments, cwd=None):
    return subprocess.call([PYTHON, "-m", *arguments], cwd=cwd)


def main(command="--help", *arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("evosynth needs Python 3.11 or later.")
    needs_dask = any(argument.startswith("--scheduler") for argument in arguments)
    install(EXTRAS.get(command, "cluster" if needs_dask else ""))
    if command == "test":
        return run_module("pytest", "--numprocesses=2", "--dist=loadfile", *arguments, cwd=ROOT)
    if command == "lint":
        checks = [("ruff", "check", "."), ("ruff", "format", "--check", "."), ("mypy",)]
        return max(run_module(*check, cwd=ROOT) for check in checks)
    return run_module("evosynth", command, *arguments)


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
