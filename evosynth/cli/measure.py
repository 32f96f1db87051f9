"""`evosynth measure`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from evosynth.cli.options import (
    At,
    Ceiling,
    Channel,
    End,
    Jobs,
    Json,
    PitchCeiling,
    PitchFloor,
    Point,
    Seed,
    Start,
)

commands = typer.Typer()


@commands.command("measure")
def measure_command(
    recording: Annotated[Path, Argument(metavar="RECORDING", help="A WAV, FLAC, AIFF, Ogg or MP3 file.")],
    start: Start = None,
    end: End = None,
    at: At = None,
    point: Point = None,
    channel: Channel = None,
    ceiling: Ceiling = None,
    pitch_floor: PitchFloor = None,
    pitch_ceiling: PitchCeiling = None,
    json: Json = False,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Show a recorded vowel's F0 and F1-F3, and how they were found. --seed and --jobs change nothing."""
    from evosynth.analysis.measure import FLAGS, measure
    from evosynth.common.records import to_json, to_plain

    found = measure(
        recording,
        start=start,
        end=end,
        at=at,
        point=point,
        channel=channel,
        ceiling=ceiling,
        pitch_floor=pitch_floor,
        pitch_ceiling=pitch_ceiling,
    )
    if json:
        typer.echo(to_json({"format": 1} | to_plain(found)).decode(), nl=False)
        return
    rows = [
        ("f0", "none" if found.f0 is None else f"{found.f0:4.0f} Hz"),
        *((name, f"{getattr(found, name):4.0f} Hz") for name in ("f1", "f2", "f3")),
        ("vowel", f"{found.start:.3f} to {found.end:.3f} s, channel {found.channel}"),
        ("measured at", f"{found.at:.3f} s"),
        ("ceiling", f"{found.ceiling:.0f} Hz"),
        ("pitch range", f"{found.pitch_floor:.0f} to {found.pitch_ceiling:.0f} Hz"),
        ("confidence", f"{found.confidence:.2f}"),
        *(("note", f"{flag}: {FLAGS[flag]}") for flag in found.flags),
    ]
    typer.echo("\n".join(f"{name:13}{value}" for name, value in rows))
