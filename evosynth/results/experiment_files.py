"""Files that present a continuum to listeners, in PsychoPy and in Praat."""

import io

import pandas as pd
import soundfile

from evosynth.results.continuum import Continuum

CONDITIONS, EXPERIMENT = "conditions.csv", "continuum.ExperimentMFC"
SPLICED = "spliced.wav"
_REPLICATIONS = 10
_TRIALS_BETWEEN_BREAKS = 100
# These would be read as styles, or as the name of a picture, in the text that Praat draws.
_LITERALS = str.maketrans({"\\": "\\bs", "_": "\\_ ", "%": "\\% ", "#": "\\# ", "^": "\\^ ", "$": "\\$ "})

_EXPERIMENT = """\
"ooTextFile"
"ExperimentMFC 7"
blankWhilePlaying? <no>
stimuliAreSounds? <yes>
stimulusFileNameHead = ""
stimulusFileNameTail = "/{wav}"
stimulusCarrierBefore = ""
stimulusCarrierAfter = ""
stimulusInitialSilenceDuration = 0.5 seconds
stimulusMedialSilenceDuration = 0
stimulusFinalSilenceDuration = 0.2 seconds
numberOfDifferentStimuli = {count}
{stimuli}
numberOfReplicationsPerStimulus = {replications}
breakAfterEvery = {pause}
randomize = <PermuteBalancedNoDoublets>
startText = "After each sound, choose the {kind} that you heard.

Click to start."
runText = "Which {kind} did you hear?"
pauseText = "Take a short break. Click to go on."
endText = "That was the last sound. Thank you."
maximumNumberOfReplays = 0
replayButton = 0 0 0 0 "" ""
okButton = 0 0 0 0 "" ""
oopsButton = 0 0 0 0 "" ""
responsesAreSounds? <no> "" "" "" "" 0 0 0
numberOfDifferentResponses = 2
    0.1 0.45 0.4 0.6 {buttons[0]} 30 "f" {responses[0]}
    0.55 0.9 0.4 0.6 {buttons[1]} 30 "j" {responses[1]}
numberOfGoodnessCategories = 0
"""


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _played(continuum: Continuum) -> str:
    return SPLICED if continuum.spliced else f"{continuum.steps[0].stem}.wav"


def experiment_text(continuum: Continuum, labels: tuple[str, str]) -> str:
    """An identification task for Praat, with a button for each label."""
    return _EXPERIMENT.format(
        wav=_played(continuum),
        kind="word" if continuum.spliced or continuum.steps[0].stem == "speech" else "vowel",
        count=len(continuum.steps),
        stimuli="\n".join(f'    {_quoted(step.name)} ""' for step in continuum.steps),
        replications=_REPLICATIONS,
        pause=_TRIALS_BETWEEN_BREAKS,
        buttons=[_quoted(label.translate(_LITERALS)) for label in labels],
        responses=[_quoted(label) for label in labels],
    )


def conditions_table(continuum: Continuum) -> pd.DataFrame:
    """A row for each step. The headers become variables in PsychoPy, so they avoid its own names."""
    columns: dict[str, object] = {
        "stimulus": [f"{step.name}/{_played(continuum)}" for step in continuum.steps],
        "step_number": continuum.places[1],
        "stimulus_duration": [round(soundfile.info(io.BytesIO(wav)).duration, 5) for wav in continuum.played],
    }
    if continuum.design.crossed:
        columns[f"{continuum.design.crossed}_level"] = continuum.places[0]
    if continuum.spliced:
        columns["step_duration"] = [round(step.duration, 5) for step in continuum.steps]
    hertz = zip(("f0_hz", "f1_hz", "f2_hz", "f3_hz"), continuum.hertz.round(1).T, strict=True)
    return pd.DataFrame(columns | dict(hertz))
