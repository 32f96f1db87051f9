"""`evosynth glide` and `evosynth continuum`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer
from typer import Argument, Option

from evosynth.cli import options, targets
from evosynth.cli.terminal import print_table, progress_display
from evosynth.common.errors import EvosynthError

if TYPE_CHECKING:
    from evosynth.evolution.moving.settings import GlideSettings
    from evosynth.evolution.targets import Target

commands = typer.Typer()

Generations = Annotated[int, Option(metavar="N", help="The most in one attempt.")]
End = Annotated[str, Argument(help="A recording, a fit's folder, a ready target, or F0,F1,F2,F3.")]
_ONLY_THROUGH = ("hold", "transition", "f0", "run")
_ONLY_RECORDING = ("start", "end", "channel", "pitch_floor", "pitch_ceiling", "via_points")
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
    start: options.Start = None,
    end: options.End = None,
    channel: options.Channel = None,
    ceiling: options.Ceiling = None,
    pitch_floor: options.PitchFloor = None,
    pitch_ceiling: options.PitchCeiling = None,
    via_points: Annotated[int | None, Option(metavar="N", help="By default one for every 70 ms.")] = None,
    hold: Annotated[float, Option(metavar="SECONDS", help="On each vowel of --through.")] = 0.2,
    transition: Annotated[float, Option(metavar="SECONDS", help="Between two vowels of --through.")] = 0.12,
    f0: Annotated[float | None, Option(metavar="HZ", help="One pitch for all vowels of --through.")] = None,
    run: Annotated[int, Option(metavar="K", help="Which run, of a folder from emerge.")] = 0,
    smoothness: Annotated[float, Option(metavar="WEIGHT", help="The cost on change of command.")] = 1.0,
    speaker: targets.SpeakerName = "auto",
    engine: targets.EngineName = "fast",
    duration: Annotated[float | None, Option(metavar="SECONDS", help="Stretch the whole to this.")] = None,
    generations: Generations = 20,
    fix: targets.Fix = None,
    bound: targets.Bound = None,
    effort: targets.Effort = 0.0,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Copy a vowel that moves, or join vowels in one breath."""
    defaults = {parameter.name: parameter.default for parameter in context.command.params}
    for name in _ONLY_RECORDING if through else _ONLY_THROUGH:
        if context.params[name] != defaults[name]:
            where = "a recording, not to --through" if through else "--through"
            raise EvosynthError(f"--{name.replace('_', '-')} applies only to {where}.")
    if len(sources) > 1 and not through:
        raise EvosynthError("Give one recording, or add --through to join several vowels.")

    from evosynth.evolution.moving.course import course_through, recorded_course
    from evosynth.evolution.moving.settings import GlideSettings

    settings = GlideSettings(
        speaker=speaker,
        engine=cast(Any, engine),
        duration=duration,
        ceiling=ceiling,
        via_points=via_points,
        smoothness=smoothness,
        hold=hold,
        transition=transition,
        f0=f0,
        generations=generations,
        fix=targets.parse_fix(fix),
        bounds=targets.parse_bounds(bound),
        effort=effort,
    )
    if through:
        course = course_through([v for source in sources for v in _vowels(source, settings, run)], settings)
    else:
        course = recorded_course(
            sources[0],
            settings,
            start=start,
            end=end,
            channel=channel,
            ceiling=ceiling,
            pitch_floor=pitch_floor,
            pitch_ceiling=pitch_ceiling,
        )

    from evosynth.common.workers import job_count
    from evosynth.evolution.moving.glide import fit_course
    from evosynth.report.fit import fit_folder, write_fit

    name = course.target.name
    out = out or options.default_out(f"{name[:_LONGEST_NAME]}-glide")
    folder = fit_folder(
        out, name=name, target=course.hertz.round(1), seed=seed, settings=settings, overwrite=overwrite
    )
    with progress_display() as progress:
        result = fit_course(course, settings, seed=seed, jobs=job_count(jobs), progress=progress)
    with folder.staged() as stage:
        write_fit(result, stage)
    targets.print_result(result, out)


def _vowels(source: str, settings: "GlideSettings", run: int) -> "list[Target]":
    from evosynth.evolution.vowels import find_vowels

    if Path(source, "experiment.json").is_file():
        from evosynth.emergence.prototypes import RenderSettings, Timeline, system_targets

        voice = RenderSettings(run=run, speaker=settings.speaker, f0=settings.f0)
        return system_targets(Timeline.of(source, voice).systems[-1], voice)
    return [vowel.target for vowel in find_vowels([source])]


@commands.command()
def continuum(
    a: End,
    b: End,
    steps: Annotated[int, Option(metavar="N", help="With both ends.")] = 7,
    space: Annotated[
        str, Option(metavar="bark|muscle", help="Equal steps in F1 and F2, or in the muscles.")
    ] = "bark",
    f0: Annotated[float | None, Option(metavar="HZ", help="Midway between the ends by default.")] = None,
    duration: Annotated[
        float | None, Option(metavar="SECONDS", help="Midway between the ends by default.")
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="A,B", help="The listener's two answers; the ends' names by default.")
    ] = None,
    speaker: targets.SpeakerName = "auto",
    engine: targets.EngineName = "fast",
    ceiling: Annotated[float | None, Option(metavar="HZ", help="The formant ceiling for all steps.")] = None,
    generations: Generations = 20,
    fix: targets.Fix = None,
    bound: targets.Bound = None,
    effort: targets.Effort = 0.0,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Make evenly spaced steps between two vowels, for a listening test."""
    from evosynth.evolution.stepping.settings import ContinuumSettings
    from evosynth.evolution.vowels import find_vowel

    settings = ContinuumSettings(
        steps=steps,
        space=cast(Any, space.lower()),
        f0=f0,
        duration=duration,
        speaker=speaker,
        engine=cast(Any, engine),
        ceiling=ceiling,
        generations=generations,
        fix=targets.parse_fix(fix),
        bounds=targets.parse_bounds(bound),
        effort=effort,
    )
    first, last = find_vowel(a), find_vowel(b)

    from evosynth.common.workers import job_count
    from evosynth.evolution.stepping.continuum import ContinuumPlan
    from evosynth.report.continuum import continuum_folder, response_labels, step_cells, write_continuum

    plan = ContinuumPlan.between(first, last, settings, seed=seed)
    answers = response_labels(
        plan.names, None if labels is None else tuple(map(str.strip, labels.split(",")))
    )
    out = out or options.default_out("-to-".join(name[:_LONGEST_NAME] for name in plan.names))
    folder = continuum_folder(out, plan.request, answers, overwrite=overwrite)
    with progress_display() as progress:
        made = plan.carry_out(jobs=job_count(jobs), progress=progress)
    with folder.staged() as stage:
        write_continuum(made, stage, answers)
    print_table(*step_cells(made))
    for line in (made.summary, *made.faults):
        typer.echo(line)
    typer.echo(f"Open {out / 'report.html'}")
