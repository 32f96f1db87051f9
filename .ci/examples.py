"""Run the examples in docs/, each page in an empty folder with a copy of targets/, and then the docstrings'.

The notebooks in examples/ run too, each in an empty folder.

A `sh` block runs if its first command is `evosynth` or `mkdir`, and a `python` block always. A comment
on the line before a block changes that: `<!-- file: NAME -->` saves it, and `<!-- not run: WHY -->` skips it.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nbclient
import nbformat

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^(?:<!-- (file|not run): (.*?) -->\n)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_page(page: Path, folder: Path) -> int:
    shutil.copytree(ROOT / "targets", folder / "targets")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    count = 0
    for mark, name, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if mark == "file":
            (folder / name).write_text(text, encoding="utf-8")
        elif not mark and (
            language == "python" or (language == "sh" and text.startswith(("evosynth", "mkdir")))
        ):
            command = [sys.executable, "-c", text] if language == "python" else ["bash", "-ec", text]
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
            if done.returncode:
                sys.exit(f"This example in {page.name} failed:\n\n{text}\n{done.stderr}")
            count += 1
    return count


def run_notebook(path: Path, folder: Path) -> int:
    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, cwd=str(folder))
    return sum(cell.cell_type == "code" for cell in notebook.cells)


if __name__ == "__main__":
    for page in map(Path, sys.argv[1:] or sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.ipynb")])):
        run = run_notebook if page.suffix == ".ipynb" else run_page
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{page.name}: {run(page, Path(scratch))} examples ran", flush=True)
    if not sys.argv[1:]:
        doctests = [sys.executable, "-m", "pytest", "--quiet", "--doctest-modules", "evosynth"]
        sys.exit(subprocess.call(doctests, cwd=ROOT))
