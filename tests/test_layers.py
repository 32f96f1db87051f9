import ast
from pathlib import Path

import evosynth

LAYERS = [
    "common",
    "voice analysis",
    "results",
    "evolution",
    "copysynth",
    "lab",
    "corpus emergence",
    "motor grounding",
    "report",
    "cli",
]
RANKS = {package: rank for rank, layer in enumerate(LAYERS) for package in layer.split()}
ROOT = Path(evosynth.__file__).parent


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def package_of(parts):
    """The laboratory lives in evolution/, but has Praat say its winner as any copy is said."""
    return "lab" if "lab" in parts[:2] else parts[0]


def test_no_package_imports_a_later_one():
    edges = {
        (package_of(path.relative_to(ROOT).parts), package_of(module.split(".")[1:]))
        for path in ROOT.glob("*/**/*.py")
        for module in imported_modules(path)
        if module.startswith("evosynth.")
    }
    assert ("evolution", "voice") in edges
    assert [(first, second) for first, second in edges if RANKS.get(second, -1) > RANKS[first]] == []


def test_only_the_notebook_methods_reach_later_packages_through_the_public_names():
    reaching = [path for path in ROOT.glob("*/**/*.py") if "evosynth" in imported_modules(path)]
    assert reaching == [ROOT / "common/showing.py"]


def test_only_the_driver_speaks_praats_string_commands():
    sources = {path: path.read_text(encoding="utf-8") for path in ROOT.rglob("*.py")}
    speaking = [path for path, text in sources.items() if "parselmouth.praat" in text]
    assert speaking == [ROOT / "voice/praat.py"]
