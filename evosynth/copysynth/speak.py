"""Having Praat say a result again, as it is or changed, without a search."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypedDict, Unpack

import numpy as np
from msgspec import structs

from evosynth.common.compiling import announce_compiling
from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.records import to_plain
from evosynth.common.types import AnyPath, Progress, no_progress
from evosynth.common.workers import job_count, parallel_map
from evosynth.copysynth import defaults, utterance
from evosynth.copysynth.body import usual_pitch
from evosynth.copysynth.gestures import Gestures
from evosynth.copysynth.remeasuring import Heard, remeasured
from evosynth.copysynth.retuning import LARYNX, STRETCHER, Tuning, retuned
from evosynth.copysynth.speaking import perform
from evosynth.copysynth.target import LONGEST, SHORTEST
from evosynth.copysynth.vowels import stored_result
from evosynth.results.changes import Changes, Respeaking, Sweep
from evosynth.results.result import FitResult
from evosynth.results.sets import LEVEL, MAX_STEPS
from evosynth.voice.muscles import INERT_MUSCLES, MUSCLES, genes_to_settings, muscle_index, settings_to_genes
from evosynth.voice.praat import delivered_wav
from evosynth.voice.speaker_files import SpeakerLike, find_speaker
from evosynth.voice.synthesis import MAX_SEED

_CEILINGS = (2500, 10000)


class SpeakOptions(TypedDict, total=False):
    """The changes that `speak` describes."""

    set: Mapping[str, float] | None
    shift: Mapping[str, float] | None
    speaker: SpeakerLike | None
    f0: float | None
    duration: float | None
    ceiling: float | None
    seed: int | None


def speak(
    result: FitResult | AnyPath, *, progress: Progress = no_progress, **options: Unpack[SpeakOptions]
) -> FitResult:
    """Have Praat say a result again. Unchanged, it gives the same sound. Nothing is written; see `save`.

    result: any fitted sound, or its folder. If its `genes` were edited, the edited ones are said.
    set: activities from -1 to 1 by muscle, which hold throughout.
    shift: amounts by muscle, which are added throughout, so that a movement keeps its shape.
    speaker: "male", "female", "child", a `Speaker`, a Speaker file or a result's folder.
    f0: the pitch at the middle, in hertz. A pitch that moves is transposed.
    duration: seconds to stretch the whole to.
    ceiling: the formant ceiling; by default the result's, scaled with the speaker's size.
    seed: of Praat's noise; the result's by default.
    progress: called with a stage's name, the steps done and the steps in all.

    >>> from evosynth import fit
    >>> vowel = fit("man-ah", duration=0.15, jobs=1)
    >>> speak(vowel).wav == vowel.wav
    True
    >>> speak(vowel, shift={"OrbicularisOris": 0.4}).achieved.f2 < vowel.achieved.f2
    True
    """
    result = stored_result(result)
    with announce_compiling(progress):
        return respoken(result, checked_changes(result, options), rms=result.rms)


def sweep(
    result: FitResult | AnyPath,
    muscle: str,
    low: float,
    high: float,
    *,
    steps: int = defaults.STEPS,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **options: Unpack[SpeakOptions],
) -> Sweep:
    """Say a result with one muscle at several activities, all equally loud. Nothing is written; see `save`.

    result: any fitted sound, or its folder.
    muscle: its name.
    low, high: its activity in the first and the last step.
    steps: how many, with both ends.
    jobs: the cores to use; all by default.
    progress: called with a stage's name, the steps done and the steps in all.
    options: the changes of `speak`, which are made first.

    >>> from evosynth import fit
    >>> sweep(fit("man-ah", duration=0.15, jobs=1), "Masseter", -0.4, 0, steps=3, jobs=1).values
    array([-0.4, -0.2,  0. ])
    """
    result = stored_result(result)
    changes = checked_changes(result, options)
    ((muscle, _),) = _activities({muscle: low}).items()
    _activities({muscle: high})
    require_between("The number of steps", steps, 2, MAX_STEPS)
    if muscle in INERT_MUSCLES:
        raise EvosynthError(f"Praat ignores {muscle}, so every step would sound the same.")
    if muscle in changes.set | changes.shift:
        raise EvosynthError(f"{muscle} is swept, so it cannot be set or shifted too.")
    if low == high:
        raise EvosynthError(f"A sweep needs two different ends, not {low:g} and {high:g}.")
    jobs, said, notes = min(job_count(jobs), steps), [], []
    with announce_compiling(progress):
        if changes != Changes() or not result.is_as_spoken:
            result = respoken(result, changes, rms=result.rms)
            notes = result.settings.get("notes", [])
        each_step = [
            Changes(set={muscle: value}) for value in np.linspace(low, high, steps).round(6).tolist()
        ]
        for step in parallel_map(partial(respoken, result, rms=LEVEL), each_step, jobs=jobs):
            said.append(structs.replace(step, settings=step.settings | {"notes": notes}))
            progress("Speaking in Praat", len(said), steps)
    return Sweep(muscle, tuple(said))


def _activities(given: Mapping[str, float] | None, kind: str = "activity", most: int = 1) -> dict[str, float]:
    found: dict[str, float] = {}
    for name, value in (given or {}).items():
        if (muscle := MUSCLES[muscle_index(name)]) in found:
            raise EvosynthError(f"{muscle} is given twice.")
        require_between(f"The {kind} of {muscle}", value, -most, most)
        found[muscle] = float(value)
    return found


def checked_changes(result: FitResult, options: Mapping[str, Any]) -> Changes:
    if unknown := options.keys() - {*Changes.__struct_fields__}:
        raise EvosynthError(f"There is no option {min(unknown)}.")
    given = {name: value for name, value in options.items() if value is not None}
    values, shifts = _activities(given.get("set")), _activities(given.get("shift"), "shift", 2)
    if both := values.keys() & shifts.keys():
        raise EvosynthError(f"{min(both)} is both set and shifted; choose one.")
    if "f0" in given and STRETCHER in values | shifts:
        raise EvosynthError(f"{STRETCHER} sets the pitch, so give either it or f0.")
    longest = utterance.LONGEST if result.stem == "speech" else LONGEST
    ranges = {"f0": (40, 1000), "duration": (SHORTEST, longest), "ceiling": _CEILINGS, "seed": (0, MAX_SEED)}
    for name in sorted(ranges.keys() & given.keys()):
        require_between(name, given[name], *ranges[name])
        given[name] = (int if name == "seed" else float)(given[name])
    if "speaker" in given:
        given["speaker"] = find_speaker(given["speaker"])
    return structs.replace(Changes(**given), set=values, shift=shifts)


def _with_edits(result: FitResult) -> tuple[Gestures, list[str]]:
    """The `genes` of a sound that moves are its middle. If they alone were edited, the movement follows."""
    for genes in (result.genes, *(point.genes for point in result.via_points)):
        _activities(genes)
    gestures = Gestures.of(result)
    middle = result.recipe.artword.genes_at(np.array([result.trim + result.duration / 2]))[0]
    shifts = genes_to_settings((settings_to_genes(result.genes) - middle).round(6))
    if result.is_as_spoken or structs.replace(result, genes=genes_to_settings(middle)).is_as_spoken:
        return gestures.moved({}, {muscle: shift for muscle, shift in shifts.items() if shift})
    return gestures, []


def respoken(earlier: FitResult, changes: Changes, *, rms: float | None) -> FitResult:
    """`speak`, for changes that are already checked."""
    gestures, notes = _with_edits(earlier)
    gestures, limited = gestures.moved(changes.set, changes.shift)
    notes += limited
    notes += [f"Praat ignores {name}." for name in changes.set | changes.shift if name in INERT_MUSCLES]
    gestures = replace(gestures, speaker=changes.speaker or earlier.speaker)
    if changes.duration:
        gestures = gestures.stretched(changes.duration)
    seed = earlier.seed if changes.seed is None else changes.seed
    needs_voice = changes.f0 is not None or gestures.speaker != earlier.speaker
    if (
        earlier.is_as_spoken
        and changes == Changes()
        and np.array_equal(gestures.genes, earlier.recipe.artword.genes)
    ):
        if delivered_wav(earlier.recipe) == earlier.wav:
            return structs.replace(earlier, alternatives=())
        notes.append(
            "Nothing was changed, but this Praat or this machine does not give the very same samples."
        )

    before, pitch = Heard.of(earlier), changes.f0
    if needs_voice:
        body, tuning = gestures.speaker, _tuning(earlier, before, gestures, changes)
        gestures, pitch = retuned(gestures, tuning, seed), pitch or float(np.median(tuning.f0))
        if gestures.speaker != body:
            notes.append(f"{STRETCHER} alone does not reach that pitch, so the folds' mass was changed too.")
    said = perform(
        gestures.artword,
        gestures.speaker,
        trim=earlier.trim,
        seed=seed,
        rms=rms,
        moves=bool(earlier.via_points),
        breath=None if needs_voice or _needs_other_air(earlier, gestures) else earlier.breath,
    )
    record = Respeaking(
        changes=changes,
        earlier_seal=earlier.seal,
        earlier_genes=earlier.genes,
        earlier_speaker=earlier.speaker,
        earlier_f0=earlier.achieved.f0,
        earlier_duration=earlier.duration,
        earlier_ceiling=earlier.ceiling,
        notes=notes,
    )
    scaled = round(
        earlier.ceiling * earlier.speaker.size / gestures.speaker.size, -1 if changes.speaker else 6
    )
    ceiling = changes.ceiling or float(np.clip(scaled, *_CEILINGS))
    result = remeasured(
        said, earlier, before, ceiling=ceiling, near_f0=pitch or before.f0, asked_f0=changes.f0
    )
    return structs.replace(result, settings=to_plain(record))


def _needs_other_air(earlier: FitResult, gestures: Gestures) -> bool:
    """The stored breath serves while the larynx and the timing are those that it was planned for."""
    if not earlier.breath.pressures:  # a plain slope, which serves for as long as it lasts
        return gestures.duration > max(earlier.duration, earlier.breath.times[-1] - earlier.trim)
    larynx = [muscle_index(muscle) for muscle in LARYNX]
    is_same = np.array_equal(gestures.genes[:, larynx], earlier.recipe.artword.genes[:, larynx])
    return not (is_same and earlier.is_as_spoken and gestures.duration == earlier.duration)


def _tuning(earlier: FitResult, before: Heard, gestures: Gestures, changes: Changes) -> Tuning:
    times, f0 = before.clearest()
    natural = before.f0 * usual_pitch(gestures.speaker) / usual_pitch(earlier.speaker)
    wanted = changes.f0 or gestures.speaker.nearest_f0(natural)
    return Tuning(
        times * gestures.duration / earlier.duration if earlier.via_points else times,
        f0 * wanted / before.f0,
        is_asked=changes.f0 is not None,
        rise=float(12 * np.log2(wanted / natural)),
        may_change_folds=changes.speaker is None and not earlier.speaker.is_stock,
        kept={*changes.set, *changes.shift},
    )
