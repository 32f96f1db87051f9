"""Check the measurement on the vowel letters of KLettres: other languages, rooms and sample rates.

There are no published formants, so this looks for impossible ones: an [i] with a low F2, an [u] or [o]
with a high one, an [a] with a low F1.
"""

import argparse
import re
from pathlib import Path

from evosynth.analysis.measure import Measurement, measure
from evosynth.common.errors import EvosynthError

# Letters whose name is a plain vowel, under its nearest cardinal quality. "other" is measured but not judged.
LATIN = {"i": "I", "u": "U", "o": "O", "a": "A", "other": "E"}
LETTERS = {
    "cs": LATIN,
    "da": {"i": "I", "u": "U", "o": "O Å", "other": "A E Y Æ Ø"},
    "de": LATIN | {"other": "E Ä Ö Ü"},
    "en": {"i": "E", "other": "A I O U"},
    "en_GB": {"i": "E", "other": "A I O U"},
    "es": LATIN,
    "fr": {"i": "I", "o": "O", "a": "A", "other": "E U"},
    "hu": {"i": "I Í", "u": "U Ú", "o": "O Ó", "a": "Á", "other": "A E É Ö Ő Ü Ű"},
    "id": LATIN,
    "it": LATIN,
    # Several Lithuanian names are phrases, such as "i ilgoji", whose most prominent vowel is another one.
    "lt": {"u": "U", "o": "O", "a": "A", "other": "Ą E Ę Ė I Į Y Ų Ū"},
    "ml": {"i": "ഇ ഈ", "u": "ഉ ഊ", "o": "ഒ ഓ", "a": "അ ആ", "other": "എ ഏ"},
    "nb": {"i": "I", "u": "O", "o": "Å", "a": "A", "other": "E U Y Æ Ø"},
    "nds": LATIN | {"other": "E Ä Ö Ü"},
    "nl": {"i": "I", "o": "O", "a": "A", "other": "E U"},
    "nn": {"i": "I", "u": "O", "o": "Å", "a": "A", "other": "E U Y Æ Ø"},
    "pt_BR": LATIN,
    "ru": {"i": "И", "u": "У", "o": "О", "a": "А", "other": "Э Ы Е Ё Ю Я"},
    "tn": {"i": "I", "a": "A", "other": "E"},
    "uk": {"i": "І", "u": "У", "o": "О", "a": "А", "other": "Е И Є Ї Ю Я"},
}


def vowel_letters(data: Path) -> list[tuple[str, Path]]:
    """The quality and the file of each vowel letter that is installed."""
    found = []
    for language, qualities in LETTERS.items():
        index = (data / language / "sounds.xml").read_text(encoding="utf-8").split("</alphabet>")[0]
        files = dict(re.findall(r'name="([^"]*)"\s+file="([^"]*)"', index))
        for quality, letters in qualities.items():
            found += [(quality, data / files[letter]) for letter in letters.split()]
    return [(quality, path) for quality, path in found if path.exists()]


def is_impossible(quality: str, found: Measurement) -> bool:
    rules = {"i": found.f2 < 1800, "u": found.f2 > 1400, "o": found.f2 > 1400, "a": found.f1 < 550}
    return rules.get(quality, False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the klettres folder, such as /usr/share/klettres")
    parser.add_argument("--all", action="store_true", help="list every letter")
    options = parser.parse_args()
    letters = vowel_letters(options.data)
    impossible = refused = 0
    for quality, path in letters:
        try:
            found = measure(path)
        except EvosynthError as error:
            refused += 1
            print(error)
            continue
        wrong = is_impossible(quality, found)
        impossible += wrong
        if wrong or options.all:
            values = " ".join(f"{hz:5.0f}" for hz in (found.f0, found.f1, found.f2, found.f3, found.ceiling))
            name = path.relative_to(options.data)
            print(
                f"{'!' if wrong else ' '} {quality:5} {name!s:22} {values} {found.confidence:.2f}",
                *found.flags,
            )
    judged = sum(quality != "other" for quality, _ in letters)
    print(f"{len(letters)} letters, {refused} refused; {impossible} impossible among {judged} [i u o a].")


if __name__ == "__main__":
    main()
