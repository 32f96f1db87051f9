"""`evosynth glide`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from evosynth.cli import options, targets
from evosynth.cli.terminal import progress_display
from evosynth.common.errors import EvosynthError
from evosynth.copysynth import defaults

if TYPE_CHECKING:
    from evosynth.copysynth.settings import GlideSettings
    from evosynth.copysynth.target import Target

commands = typer.Typer()

_ONLY_THROUGH = ("hold", "transition", "f0", "run")
_ONLY_RECORDING = ("label", "start", "end", "channel", "pitch_floor", "pitch_ceiling", "via_points")
_LONGEST_NAME = 60


@commands.command()
def glide(
    context: typer.Context,
    sources: Annotated[
        list[str],
        Argument(
            metavar="RECORDING | --through VOWEL...",
            help="A sound file. A VOWEL is a fit's folder, a recording, a ready target or F0,F1,F2,F3; "
            "a folder from emerge or render stands for all of its vowels.",
        ),
    ],
    through: Annotated[bool, Option("--through", help="Join several vowels into one utterance.")] = False,
    label: targets.Label = None,
    start: options.Start = None,
    end: options.End = None,
    channel: options.Channel = None,
    ceiling: options.Ceiling = None,
    pitch_floor: options.PitchFloor = None,
    pitch_ceiling: options.PitchCeiling = None,
    via_points: Annotated[int | None, Option(metavar="N", help="By default one for every 40 ms.")] = None,
    hold: Annotated[float, Option(metavar="SECONDS", help="On each vowel of --through.")] = defaults.HOLD,
    transition: Annotated[
        float, Option(metavar="SECONDS", help="Between two vowels of --through.")
    ] = defaults.TRANSITION,
    f0: Annotated[float | None, Option(metavar="HZ", help="One pitch for all vowels of --through.")] = None,
    run: Annotated[int, Option(metavar="K", help="Which run, of a folder from emerge.")] = 0,
    smoothness: targets.Smoothness = defaults.SMOOTHNESS,
    speaker: targets.SpeakerName = defaults.SPEAKER,
    engine: targets.EngineName = defaults.ENGINE,
    duration: Annotated[float | None, Option(metavar="SECONDS", help="Stretch the whole to this.")] = None,
    generations: targets.Generations = defaults.GENERATIONS,
    fix: targets.Fix = None,
    bound: targets.Bound = None,
    effort: targets.Effort = defaults.EFFORT,
    seed: options.Seed = defaults.SEED,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Copy a vowel that moves, or join vowels in one breath."""
    usual = {parameter.name: parameter.default for parameter in context.command.params}
    for name in _ONLY_RECORDING if through else _ONLY_THROUGH:
        if context.params[name] != usual[name]:
            where = "a recording, not to --through" if through else "--through"
            raise EvosynthError(f"--{name.replace('_', '-')} applies only to {where}.")
    if len(sources) > 1 and not through:
        raise EvosynthError("Give one recording, or add --through to join several vowels.")

    from evosynth.copysynth.contour import contour_through, recorded_contour
    from evosynth.copysynth.glide import fit_contour
    from evosynth.copysynth.settings import GlideSettings, Runtime
    from evosynth.report.fit import fit_folder, save

    search = targets.search_options(context)
    named = ("duration", "ceiling", "via_points", "smoothness", "hold", "transition", "f0")
    settings = GlideSettings.of(search, **{name: context.params[name] for name in named})
    if through:
        contour = contour_through([v for source in sources for v in _vowels(source, settings, run)], settings)
    else:
        contour = recorded_contour(sources[0], settings, label=label, **targets.measure_options(context))
    name, hertz = contour.target.name, contour.hertz.round(1)
    out = out or options.default_out(f"{name[:_LONGEST_NAME]}-glide")
    # Refuses before the work, if at all.
    fit_folder(
        out,
        name=name,
        label=contour.target.label,
        target=hertz,
        seed=seed,
        settings=settings,
        overwrite=overwrite,
        moves=True,
    )
    with progress_display() as progress:
        result = fit_contour(contour, settings, Runtime.of(search | {"progress": progress}))
    save(result, out, overwrite=overwrite)
    targets.print_result(result, out)


def _vowels(source: str, settings: "GlideSettings", run: int) -> "list[Target]":
    from evosynth.copysynth.vowels import find_vowels

    if Path(source, "experiment.json").is_file():
        from evosynth.emergence.prototypes import RenderSettings, Script

        voice = RenderSettings(run=run, speaker=settings.speaker, f0=settings.f0)
        return Script.of(source, voice).targets()
    return [vowel.target for vowel in find_vowels([source])]
