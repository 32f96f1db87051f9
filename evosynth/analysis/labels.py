"""Telling vowels from other phones, in IPA, ARPAbet and SAMPA."""

import re
import unicodedata
from collections.abc import Iterable

from evosynth.common.errors import EvosynthError

# Kaldi's aligners add the phone's position in its word, and the Buckeye corpus an n for nasalisation.
_SUFFIXES = r"[0-2]?(_[BIES])?"
_ARPABET_VOWEL = re.compile(
    rf"(AA|AE|AH|AO|AW|AY|EH|ER|EY|IH|IY|OW|OY|UH|UW|AXR?|AX-H|IX|UX)N?{_SUFFIXES}", re.IGNORECASE
)
_ARPABET_CONSONANTS = set("yYVMQ")
"""Those that are vowels in IPA or SAMPA."""
_QUALITY = "[iyɨʉɯuɪʏʊeøɘɵɤoəɛœɜɞʌɔæɐaɶɑɒɚɝᵻᵿɿʅIYEAQOUVM@{}&1236789]"
_MARK = r"(?:[\u0300-\u036f\u1dc0-\u1dffːˑ˞ˠˤʲʷˀ˥-˩:~`\\]|_[\^\"+\-a-zA-Z0])"
_VOWEL = re.compile(rf"[ˈˌ'\"%]?(?:{_QUALITY}{_MARK}*){{1,3}}[jwɥ]?[˥-˩]*\d{{0,3}}(?:_[BIES])?")


def vowel_labels(labels: Iterable[str]) -> set[str]:
    """The vowels among one tier's labels. The others decide whether Y and V are ARPAbet's or SAMPA's.

    >>> sorted(vowel_labels(["Y", "EH1", "S"])), sorted(vowel_labels(["h", "Y", "t", "@"]))
    (['EH1'], ['@', 'Y'])
    """
    distinct = set(labels)
    arpabet = {label for label in distinct if _ARPABET_VOWEL.fullmatch(label)}
    others = {label for label in distinct - arpabet if _VOWEL.fullmatch(unicodedata.normalize("NFD", label))}
    if len(arpabet) > len(others - _ARPABET_CONSONANTS):
        others -= _ARPABET_CONSONANTS
    return arpabet | others


def user_pattern(option: str, text: str) -> re.Pattern[str]:
    """Compile a regular expression, whichever way its accents were typed."""
    try:
        return re.compile(unicodedata.normalize("NFC", text))
    except re.error as error:
        raise EvosynthError(f"{option} {text!r} is not a regular expression: {error}.") from error


def matching_labels(labels: Iterable[str], pattern: re.Pattern[str]) -> set[str]:
    """The labels that `pattern` matches whole, with or without a stress digit; or from its own ^ or $.

    >>> sorted(matching_labels(["AA1", "i", "sil"], re.compile("AA|i")))
    ['AA1', 'i']
    """
    is_anchored = pattern.pattern.startswith("^") or pattern.pattern.endswith("$")

    def matches(label: str) -> bool:
        label = unicodedata.normalize("NFC", label)
        if is_anchored:
            return bool(pattern.search(label))
        return bool(pattern.fullmatch(label) or pattern.fullmatch(re.sub(r"(?<=\D)[0-2]$", "", label)))

    return {label for label in set(labels) if label and matches(label)}
