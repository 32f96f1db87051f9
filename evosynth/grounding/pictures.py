"""Pictures of any size and kind, on the one canvas that a model sees."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image, ImageOps

from evosynth.common.errors import EvosynthError
from evosynth.common.types import AnyPath, Floats, Integers

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
FEATURES = ".npy"
_SMALLEST = 16


class Canvas(msgspec.Struct, frozen=True):
    height: int
    width: int
    channels: int


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as picture:
            yield picture
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, too large, or not a picture"
        raise EvosynthError(f"{path} cannot be read: {cause}.") from error


def _upright(picture: Image.Image, side: int) -> Image.Image:
    """Eight-bit RGB, turned as its camera says, with white behind anything transparent."""
    picture.draft(None, (side, side))
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith(("I", "F")):
        values = np.asarray(picture, np.float64)
        top = next((top for top in (1, 255) if values.max() <= top), 65535)
        picture = Image.fromarray((values / top * 255).clip(0, 255).round().astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture.convert("RGB")


def shape_of(path: Path) -> tuple[int, int, bool]:
    """A picture's height and width, reduced if it is a large JPEG, and whether it has any colour."""
    with _opened(path) as picture:
        upright = _upright(picture, 256)
    return upright.height, upright.width, bool(np.ptp(np.asarray(upright), axis=2).max() > 8)


def choose_canvas(shapes: Sequence[tuple[int, int, bool]], size: int) -> Canvas:
    """The shape that holds nine pictures in ten, reduced to at most `size` squared pixels."""
    sides = np.percentile([shape[:2] for shape in shapes], 90, axis=0, method="lower")
    height, width = np.maximum(sides * min(1, size / np.sqrt(sides.prod())), _SMALLEST).round().tolist()
    return Canvas(int(height), int(width), 3 if any(shape[2] for shape in shapes) else 1)


def background_of(pixels: Integers) -> Integers:
    """The (channels,) median colour along the edges."""
    edges = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    return np.asarray(np.sort(edges, axis=0)[len(edges) // 2])


def on_canvas(picture: Image.Image, canvas: Canvas) -> Integers:
    """(height, width, channels) bytes: the picture as large as fits, amid its own background colour."""
    scale = min(canvas.width / picture.width, canvas.height / picture.height)
    width, height = (max(1, round(side * scale)) for side in picture.size)
    fitted = picture.convert("L" if canvas.channels == 1 else "RGB").resize((width, height))
    pixels = np.asarray(fitted).reshape(height, width, -1)
    whole = np.tile(background_of(pixels), (canvas.height, canvas.width, 1))
    top, left = (canvas.height - height) // 2, (canvas.width - width) // 2
    whole[top : top + height, left : left + width] = pixels
    return whole


def read_picture(path: Path, canvas: Canvas) -> Integers:
    with _opened(path) as picture:
        return on_canvas(_upright(picture, 2 * max(canvas.height, canvas.width)), canvas)


def to_picture(pixels: Integers) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels)


def png_bytes(pixels: Integers) -> bytes:
    content = io.BytesIO()
    to_picture(pixels).save(content, "PNG")
    return content.getvalue()


def read_features(picture: Path, folder: AnyPath, size: int | None) -> Floats:
    """The vector in `folder` that is named after the picture: dog.jpg has dog.npy."""
    path = Path(folder, picture.stem + FEATURES)
    try:
        with path.open("rb") as file:
            vector = np.lib.format.read_array(file, allow_pickle=False).astype(np.float32).ravel()
    except OSError as error:
        raise EvosynthError(f"{path} cannot be read: {error.strerror or error}.") from error
    except (ValueError, TypeError, EOFError) as error:
        raise EvosynthError(f"{path} is not a NumPy array of numbers.") from error
    if not vector.size or not np.isfinite(vector).all():
        raise EvosynthError(f"{path} is empty or has values that are not numbers.")
    if size not in (None, vector.size):
        raise EvosynthError(f"{path} has {vector.size} features where {size} are expected.")
    return vector


def require_own_names(pictures: Sequence[Path]) -> None:
    """Refuse two pictures that would be given the same features."""
    owners: dict[str, Path] = {}
    for picture in pictures:
        if owners.setdefault(picture.stem, picture) != picture:
            raise EvosynthError(
                f"{owners[picture.stem]} and {picture} would share {picture.stem}{FEATURES}; rename one."
            )


def pictures_in(folder: AnyPath) -> list[Path]:
    """Every picture in a folder and below it, in order, without hidden files."""
    folder = Path(folder)
    if not folder.is_dir():
        raise EvosynthError(f"{folder} is not a folder of pictures.")
    found = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    if not found:
        raise EvosynthError(f"{folder} holds no pictures (PNG, JPEG, BMP, GIF, TIFF or WebP).")
    return found


def jostled(pictures: Integers, rng: np.random.Generator) -> Integers:
    """(n, height, width, channels) pictures, each moved, stretched and slanted a little, never mirrored."""
    count, height, width, _ = pictures.shape
    short = min(height, width)
    moved = np.empty_like(pictures)
    for index, (across, up, slant, tilt, right, down) in enumerate(rng.uniform(-1, 1, (count, 6)).tolist()):
        # Changes along the longer side are smaller, so that its ends stay on the canvas.
        a, b = 1 + 0.15 * across * short / width, 0.25 * slant * short / height
        d, e = 0.1 * tilt * short / width, 1 + 0.15 * up * short / height
        c = ((1 - a) * width - b * height) / 2 + 0.1 * short * right
        f = ((1 - e) * height - d * width) / 2 + 0.08 * short * down
        picture = to_picture(pictures[index]).transform(
            (width, height),
            Image.Transform.AFFINE,
            (a, b, c, d, e, f),
            Image.Resampling.BILINEAR,
            fillcolor=tuple(pictures[index, 0, 0].tolist()),
        )
        moved[index] = np.asarray(picture).reshape(height, width, -1)
    return moved
