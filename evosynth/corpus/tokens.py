"""What a corpus is made of, and how its tokens are named."""

import hashlib
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from evosynth.analysis.details import Details
from evosynth.analysis.labels import matching_labels, user_pattern, vowel_labels
from evosynth.analysis.measure import Measurement
from evosynth.analysis.textgrids import Tier, choose_tiers, word_tier
from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.folders import printable
from evosynth.results.result import Segment

TOO_SHORT = "Too short"
_SYMBOL_CATEGORY = re.compile("L.|M.|N.|Sk")  # letters, diacritics, digits and tone letters
_PLAIN_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,59}")
# What aligners write between words: pauses, breaths, laughter and other noises.
_NO_WORD = re.compile(
    r"sil|sp|spn|pau|<.*>|\{.*\}|\[(laughter|noise|silence|bracketed)\]|\W+|_", re.IGNORECASE
)


@dataclass(frozen=True, kw_only=True, slots=True)
class Token:
    """One vowel, word or sentence of a corpus. `name` is its recording's path as the user knows it."""

    id: str
    path: Path | None = None
    name: str = ""
    talker: str = ""
    label: str = ""
    word: str = ""
    previous: str = ""
    following: str = ""
    """The labels of the segments on either side. They are empty at a pause, and where they are not known."""
    stress: str = ""
    """As the input gives it; from a label, "1" is primary, "2" secondary and "0" none."""
    segments: tuple[Segment, ...] = ()
    """The phones within a word, in seconds from its start."""
    channel: int | None = None
    start: float | None = None
    end: float | None = None
    at: float | None = None
    typed: tuple[float | None, ...] = (None, None, None, None)
    """Those of F0–F3 that are given, and so not measured."""
    measured: Measurement | None = None
    details: Details | None = None
    """What lay behind a row of an earlier results.csv that was left as it was."""
    flags: tuple[str, ...] = ()
    confidence: float | None = None
    """Those in an earlier results.csv, if it was parted from its measurements."""
    fault: str = ""
    """Why nothing can be done with it."""
    carried: dict[str, str] = field(default_factory=dict)
    """The other cells of its row, by header."""

    @property
    def needs_measuring(self) -> bool:
        return not self.fault and self.path is not None and None in self.typed and not self.measured

    @property
    def duration(self) -> float | None:
        return None if self.start is None or self.end is None else self.end - self.start

    def explain(self, error: Exception) -> str:
        """The error's sentence, which must not depend on where the corpus is kept."""
        folder = f"{self.path.parent}{os.sep}" if self.path and self.path.parent.parts else ""
        return printable(str(error).replace(folder, "", 1))


@dataclass(frozen=True)
class Corpus:
    """`notes` tell of input that gave no token, or was read in a way that the user should know of."""

    tokens: list[Token]
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The options of `batch` that say which tokens there are. With `words`, they are not vowels."""

    tier: str | None = None
    labels: str | None = None
    talker: str | None = None
    channel: int | None = None
    min_duration: float = 0.05
    use_formants: bool | None = None
    words: bool = False

    def __post_init__(self) -> None:
        require_between("--min-duration in seconds", self.min_duration, 0, 5)
        if self.channel is not None:
            require_between("channel", self.channel, 1, 1024)
        user_pattern("--labels", self.labels or "")
        user_pattern("--talker", self.talker or "")

    @property
    def kind(self) -> str:
        return "word" if self.words else "vowel"

    def chosen_tiers(self, grid: Path, tiers: Sequence[Tier]) -> list[Tier]:
        if not self.words or self.tier is not None:
            return choose_tiers(grid, tiers, self.tier, self.chosen_labels)
        if chosen := [tier for tier in tiers if word_tier(tiers, tier) is tier]:
            return chosen
        names = ", ".join(repr(tier.name) for tier in tiers) or "none"
        raise EvosynthError(f"{grid} has no tier of words; choose with --tier from {names}.")

    def chosen_labels(self, labels: Iterable[str]) -> set[str]:
        if self.labels is None and self.words:
            return {label for label in labels if not _NO_WORD.fullmatch(label)}
        if self.labels is None:
            return vowel_labels(labels)
        return matching_labels(labels, user_pattern("--labels", self.labels))

    def passed_over(self, counts: Counter[str]) -> list[str]:
        """A note of the labels that gave no token, so that vowels in an unknown alphabet cannot vanish."""
        listed = ", ".join(f"{label[:20] or '(empty)'} ×{count}" for label, count in counts.most_common())
        cause = (
            f"not taken for {self.kind}s (see --labels)" if self.labels is None else "not matched by --labels"
        )
        return [printable(f"Labels passed over, as {cause}: {' '.join(listed.split())}")] if counts else []

    def apply(self, token: Token) -> Token:
        """Fill in the channel and the talker, and mark a token that is too short."""
        talker, fault, duration = token.talker, token.fault, token.duration
        if self.talker is not None and (found := user_pattern("--talker", self.talker).search(token.name)):
            talker = found[found.lastindex or 0]
        if not fault and duration is not None and 0 <= duration < self.min_duration - 1e-6:
            fault = (
                f"{TOO_SHORT}: {1000 * duration:.4g} ms is below the minimum length of "
                f"{1000 * self.min_duration:g} ms (--min-duration)."
            )
        return replace(token, talker=talker, fault=fault, channel=self.channel or token.channel)


def timed_id(stem: str, seconds: float | None) -> str:
    """'talk' at 1.5 s is 'talk_0001500', which stays the same when other tokens come and go."""
    return stem if seconds is None else f"{stem}_{1000 * seconds:07.0f}"


def with_unique_ids(tokens: Iterable[Token]) -> list[Token]:
    """The second token of a name gets '-2', and so on."""
    tokens = list(tokens)
    taken = {token.id for token in tokens}
    counts: Counter[str] = Counter()
    for index, token in enumerate(tokens):
        counts[token.id] += 1
        if counts[token.id] > 1:
            while (identifier := f"{token.id}-{counts[token.id]}") in taken:
                counts[token.id] += 1
            taken.add(identifier)
            tokens[index] = replace(token, id=identifier)
    return tokens


def folder_name(identifier: str) -> str:
    """A name that every file system allows and tells apart from that of any other id, whatever its case.

    >>> folder_name("m02ae"), folder_name("ɛ̃ː"), folder_name("../Ann/É")
    ('m02ae', 'ɛ̃ː', 'ann_é~b40420b4ea')
    """
    if identifier.isascii():
        return ascii_folder_name(identifier)
    # macOS and Windows take names that differ only in case, or in how accents are encoded, for the same.
    folded = unicodedata.normalize("NFC", identifier.upper().casefold())
    letters = "".join(
        letter if letter == "-" or _SYMBOL_CATEGORY.fullmatch(unicodedata.category(letter)) else "_"
        for letter in folded
        if letter not in "^`"
    )
    stem = _shortened(letters)
    return identifier if stem == identifier else _with_digest(stem, identifier)


def talker_file_names(talkers: Collection[str]) -> dict[str, str]:
    """Like `folder_name`, but with capitals and spaces kept, unless two talkers differ only in case.

    >>> talker_file_names(["Ann Lee", "a/b"])
    {'Ann Lee': 'Ann Lee', 'a/b': 'a_b~c14cddc033'}
    """
    folded = {talker: talker.casefold().replace(" ", "_") for talker in talkers}
    counts = Counter(talker.casefold() for talker in talkers)

    def name(talker: str) -> str:
        if counts[talker.casefold()] > 1:
            return _with_digest(folder_name(folded[talker]).partition("~")[0], talker)
        return talker if folder_name(folded[talker]) == folded[talker] else folder_name(talker)

    return {talker: name(talker) for talker in talkers}


def ascii_folder_name(identifier: str) -> str:
    """Version 0.1.0 named every folder this way, and those folders keep their names."""
    if _PLAIN_NAME.fullmatch(identifier):
        return identifier
    letters = unicodedata.normalize("NFKD", identifier).encode("ascii", "ignore").decode().lower()
    return _with_digest(_shortened(re.sub(r"[^a-z0-9-]+", "_", letters)), identifier)


def _shortened(letters: str) -> str:
    return letters[-48:].strip("_-")


def _with_digest(stem: str, identifier: str) -> str:
    return f"{stem or 'token'}~{hashlib.sha256(identifier.encode()).hexdigest()[:10]}"
