"""Any result as one plot, or as a piece of HTML with its players."""

from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evosynth.common.showing import Showable
from evosynth.report import views
from evosynth.report.page import data_uri, figure_uri, filled

_SIZE = 6.4, 3.8  # inches
_MOST_PLAYERS = 50
# By the class's name, since importing some of the classes needs JAX.
_VIEWS: dict[str, Callable[[Any], views.View]] = {
    "FitResult": views.fit_view,
    "Continuum": views.continuum_view,
    "Sweep": views.sweep_view,
    "Rendering": views.rendering_view,
    "BatchResult": views.batch_view,
    "VowelTrack": views.track_view,
    "GaRun": views.ga_view,
    "Study": views.study_view,
    "Experiment": views.experiment_view,
    "MotorModel": views.motor_view,
    "Probe": views.probe_view,
    "Plan": views.plan_view,
    "Speech": views.speech_view,
    "Training": views.training_view,
    "Evaluation": views.evaluation_view,
}


def _view(result: Showable) -> views.View:
    for kind in type(result).__mro__:
        if kind.__name__ in _VIEWS:
            return _VIEWS[kind.__name__](result)
    raise TypeError(f"A {type(result).__name__} is not a result that evosynth can show.")


def new_axes(width: float, height: float) -> Axes:
    """On a figure of pyplot's, so that a notebook or `plt.show()` displays it."""
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()


def plot(result: Showable, ax: Axes | None = None) -> Axes:
    """Draw a result, as its `plot` method does, and return the axes.

    result: of any command. A fitted sound gives its spectrogram and formants, and a set of vowels a chart.
    ax: where to draw; a new figure by default.

    >>> from evosynth import track_vowel
    >>> plot(track_vowel("targets/es-i.ogg")).get_xlabel()
    'Time (s)'
    """
    view = _view(result)
    view.draw(ax := ax or new_axes(*_SIZE))
    return ax


def to_html(result: Showable) -> str:
    """What a notebook shows for `result`: its verdict, table, players and plot, with no style or script."""
    view, figure = _view(result), Figure(figsize=_SIZE, layout="constrained")
    view.draw(figure.add_subplot())
    players = [(name, data_uri(wav, "audio/wav")) for name, wav in view.sounds[:_MOST_PLAYERS]]
    return filled("notebook.html", view=view, players=players, picture=figure_uri(figure))
