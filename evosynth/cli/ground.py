"""`evosynth ground`: words learnt from pictures, without text."""

import glob
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option, echo

from evosynth.cli import options
from evosynth.cli.terminal import print_table, progress_display, resumable_progress

if TYPE_CHECKING:
    from evosynth.grounding.ranking import Rate, Recall

commands = typer.Typer(no_args_is_help=True, help="Learn words from pictures, without text.")

Model = Annotated[Path, Argument(metavar="MODEL", help="A folder written by ground train.")]
Pairs = Annotated[Path, Argument(metavar="TABLE", help="Has audio and image; or a Flickr8k audio folder.")]
Recordings = Annotated[list[str], Argument(metavar="RECORDING...")]
Features = Annotated[
    Path | None, Option(metavar="DIR", help="Precomputed features for the pictures: dog.npy for dog.jpg.")
]


def _expanded(recordings: list[str]) -> list[str]:
    """Windows' shells leave a pattern such as *.wav to the program."""
    matches = ([word] if os.path.exists(word) else sorted(glob.glob(word)) or [word] for word in recordings)  # noqa: PTH110, PTH207
    return [path for paths in matches for path in paths]


def _cells(rate: "Rate | None") -> list[str]:
    return [f"{rate.score:.3f}", f"{rate.chance:.3f}"] if rate else ["", ""]


def _print_recall(recall: "Recall") -> None:
    rows = [
        [f"recall@{k}", *_cells(rate), *_cells(recall.image_to_speech[k])]
        for k, rate in recall.speech_to_image.items()
    ]
    print_table([f"{recall.images} pictures", "speech to image", "chance", "image to speech", "chance"], rows)


@commands.command()
def train(
    table: Pairs,
    features: Features = None,
    steps: Annotated[
        int | None, Option(metavar="N", help="30 passes by default, within 400 to 2000.")
    ] = None,
    batch: Annotated[int, Option(metavar="N", help="Pairs in a step.")] = 48,
    width: Annotated[int, Option(metavar="N", help="Channels in the networks.")] = 96,
    image_size: Annotated[int, Option(metavar="N", help="Reduce pictures to N² pixels.")] = 64,
    hold_out: Annotated[float, Option(metavar="SHARE", help="Of the pictures, kept for scoring.")] = 0.05,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Train on pairs of a recording and a picture. Run it again to resume."""
    from evosynth.grounding.model import GroundSettings
    from evosynth.grounding.training import train_grounding
    from evosynth.report.grounding import write_training_page

    settings = GroundSettings(
        steps=steps, batch=batch, width=width, image_size=image_size, hold_out=hold_out, seed=seed
    )
    out = out or options.default_out(f"ground-{table.absolute().stem}")
    with resumable_progress() as progress:
        training = train_grounding(
            table, out, settings, features=features, overwrite=overwrite, jobs=jobs, progress=progress
        )
    write_training_page(training)
    if training.model.record.held_out:
        _print_recall(training.model.record.held_out)
    echo(f"Open {out / 'report.html'}")


@commands.command()
def search(
    model: Model,
    recordings: Recordings,
    images: Annotated[Path, Option(metavar="DIR", help="The pictures to rank, with those in subfolders.")],
    top: Annotated[int, Option(metavar="N", help="How many to list.")] = 10,
    features: Features = None,
    json: options.Json = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> None:
    """Rank pictures for each spoken query. No seed or number of jobs changes the ranking."""
    from evosynth.common.records import to_json
    from evosynth.grounding.using import search_images

    recordings = _expanded(recordings)
    found = dict(
        zip(recordings, search_images(model, recordings, images, top=top, features=features), strict=True)
    )
    if json:
        echo(to_json({name: [match.image for match in matches] for name, matches in found.items()}), nl=False)
        return
    for name, matches in found.items():
        print_table(
            [name, "similarity"], [[str(match.image), f"{match.similarity:.3f}"] for match in matches]
        )


@commands.command()
def evaluate(
    model: Model,
    table: Pairs,
    words: Annotated[
        Path | None, Option(metavar="TABLE", help="Isolated words: audio, word, and any phones or classes.")
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="TABLE", help="What the pictures show: image, words. TABLE by default.")
    ] = None,
    features: Features = None,
    json: options.Json = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also write the scores and a report here.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Score captions and isolated words, beside chance. No seed or number of jobs changes the scores."""
    from evosynth.common.records import to_json
    from evosynth.grounding.evaluation import evaluate_grounding

    with progress_display() as progress:
        scores = evaluate_grounding(
            model, table, words=words, labels=labels, features=features, progress=progress
        )
    if out:
        from evosynth.report.grounding import save_evaluation

        save_evaluation(scores, out, overwrite=overwrite)
    if json:
        echo(to_json(scores), nl=False)
        return
    _print_recall(scores.recall)
    if scores.words:
        rates = {"all": scores.words.precision}
        for column, classes in scores.words.by_class.items():
            rates |= {f"{column}: {name}": rate for name, rate in classes.items()}
        rates |= {f"competitors: {count}": rate for count, rate in scores.words.by_cohort.items()}
        echo()
        print_table(["words", "P@10", "chance"], [[name, *_cells(rate)] for name, rate in rates.items()])
        echo()
        print_table(
            ["heard", "P@10", "chance", "errors to competitors", "chance"],
            [[f"{g.heard:.1%}", *_cells(g.precision), *_cells(g.competitors)] for g in scores.words.gating],
        )
    if out:
        echo(f"Open {out / 'report.html'}")


@commands.command()
def imagine(
    model: Model,
    recordings: Recordings,
    scale: Annotated[int, Option(min=1, max=32, metavar="N", help="Enlarge the 28 pixels of a thing.")] = 4,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Draw what each recording names."""
    from evosynth.grounding import using
    from evosynth.report.grounding import save_drawings

    recordings = _expanded(recordings)
    drawings = using.imagine(model, recordings, seed=seed)
    out = out or options.default_out(f"imagined-{Path(recordings[0]).stem}")
    for path in save_drawings(drawings, recordings, out, scale=scale, overwrite=overwrite):
        echo(path)


@commands.command()
def language(
    emerged: Annotated[Path, Argument(metavar="DIR", help="A folder written by emerge.")],
    run: Annotated[int, Option(metavar="K", help="Which run's vowels.")] = 0,
    voices: Annotated[int, Option(metavar="N", help="One of them is kept for the test.")] = 4,
    kinds: Annotated[int, Option(metavar="N", help="Of colour, and of shape.")] = 4,
    scenes: Annotated[int, Option(metavar="N", help="For training.")] = 1000,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Make an unwritten language from emergent vowels, with scenes to learn it from."""
    from evosynth.grounding.language import make_language

    out = out or options.default_out("language")
    with progress_display() as progress:
        made = make_language(
            emerged,
            out,
            run=run,
            voices=voices,
            kinds=kinds,
            scenes=scenes,
            seed=seed,
            overwrite=overwrite,
            jobs=jobs,
            progress=progress,
        )
    print_table(
        ["meaning", "vowels"], [[name, " ".join(map(str, word))] for name, word in made.lexicon.items()]
    )
    errors = ", ".join("unvoiced" if error is None else f"{error:.1%}" for error in made.errors)
    echo(f"Formant error of each voice: {errors}.")
    echo(f"Train on {out / 'train.csv'}")
