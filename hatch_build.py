"""Stops `pip install` with one sentence where it would go on to compile Praat or LLVM."""

import runpy
from pathlib import Path

from hatchling.metadata.plugin.interface import MetadataHookInterface


class RequireWheels(MetadataHookInterface):
    def update(self, metadata):
        runpy.run_path(str(Path(self.root, "run.py")))["require_wheels"]()
