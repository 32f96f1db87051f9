from .common.errors import EvosynthError as EvosynthError

__version__: str
