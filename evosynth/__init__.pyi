from .analysis.measure import Measurement as Measurement
from .analysis.measure import measure as measure
from .common.errors import EvosynthError as EvosynthError
from .evolution.fit import fit as fit
from .report.fit import save as save
from .results.folder import load_result as load_result
from .results.result import FitResult as FitResult
from .voice.muscles import MUSCLES as MUSCLES
from .voice.speakers import Speaker as Speaker
from .voice.synthesis import synthesise as synthesise

__version__: str
