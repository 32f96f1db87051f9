"""Telling vowels from other phones, and what a vowel's label says about it."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from evosynth.analysis.symbols import plain_symbols
from evosynth.common.errors import EvosynthError

# The Buckeye corpus adds an n for nasalisation, and Kaldi's aligners the phone's position in its word.
_ARPABET_VOWEL = re.compile(
    r"(?P<vowel>AA|AE|AH|AO|AW|AY|EH|ER|EY|IH|IY|OW|OY|UH|UW|AXR?|AX-H|IX|UX)"
    r"(?P<nasal>N)?(?P<stress>[0-2])?(_[BIES])?",
    re.IGNORECASE,
)
_ARPABET_CONSONANTS = set("yYVMQ")
"""Those that are vowels in IPA or SAMPA."""

_ROUNDED, _UNROUNDED, _EITHER = "yʉuʏʊøɵoœɞɔɶɒʮʯ", "iɨɯɪeɘɤɛɜʌæaɑᵻɿʅ", "əɐɚɝᵿ"
_IPA = _ROUNDED + _UNROUNDED + _EITHER
# Unicode's blocks of combining marks, modifier letters, superscripts and tone letters.
_IPA_MARK = r"[\u02b0-\u036f\u1ab0-\u1aff\u1d2c-\u1d6a\u1d9b-\u1dff\u2070-\u2089\ua700-\ua71f¹²³ᵸ↑↓↗↘‿:·]"
_MARK = rf"(?:{_IPA_MARK}|[~`\\']|_[\^\"+\-/a-zA-Z\d])"
_VOWEL = re.compile(
    rf"(?:{_IPA_MARK}|['\"%]){{0,3}}(?:[{_IPA}IYEAQOUVM@{{}}&1236789]{_MARK}*+){{1,3}}"
    rf"(?:[jwɥ]{_MARK}*+)?\d{{0,3}}(?:_[BIES])?"
)
_IPA_VOWEL = re.compile(
    rf"(?:{_IPA_MARK}|')*+(?:[{_IPA}]{_IPA_MARK}*+){{1,3}}(?:[jwɥ]{_IPA_MARK}*+)?\d{{0,3}}"
)
_LEXICAL_SET = re.compile(
    "KIT|DRESS|TRAP|LOT|STRUT|FOOT|BATH|CLOTH|NURSE|FLEECE|FACE|PALM|THOUGHT|GOAT|GOOSE|PRICE|CHOICE|MOUTH"
    "|NEAR|SQUARE|START|NORTH|FORCE|CURE|(happ|HAPP)Y|(lett|LETT)ER|(comm|COMM)A"
)

_PINYIN_TONE = re.compile(r"[\u0304\u0301\u030c\u0300]|_?[0-5](?=(_[BIES])?$)")
_PINYIN_FINAL = re.compile(r"((?:[aeiouv]|u\u0308|u:){1,3}(ng?)?r?|i[xyz])(_[BIES])?")
_ONLY_PINYIN = re.compile(r"[iuv]?[aio]ng|ueng|[iuv]an|i[ao][ou]|uai")
_ROMANISED_CONSONANT = re.compile(r"[scz]h|[kgnhmrbp]y|cl|pau")
# CELEX's DISC has one character for each phone. In SAMPA these are consonants or boundaries, or unused.
_DISC_VOWELS = set("45#$KLWBX)|*<!(^~")
_DISC_NASAL_VOWELS = set("cq0")
_PAUSE = re.compile(r"sil|sp|spn|pau|<.*>", re.IGNORECASE)


class VowelFeatures(NamedTuple):
    """None where the label does not say."""

    rounded: bool | None = None
    nasal: bool | None = None


def vowel_labels(labels: Iterable[str]) -> set[str]:
    """The vowels among one tier's labels, given in their order.

    Some symbols are vowels in one alphabet and consonants in another. Their company decides.

    >>> sorted(vowel_labels(["Y", "EH1", "S"])), sorted(vowel_labels(["h", "Y", "t", "@"]))
    (['EH1'], ['@', 'Y'])
    """
    labels = list(labels)
    phones = [phone for phone in map(plain_symbols, labels) if phone]
    distinct = set(phones)
    arpabet = set(filter(_ARPABET_VOWEL.fullmatch, distinct))
    others = {phone for phone in distinct - arpabet if _VOWEL.fullmatch(phone)}
    vowels = arpabet | others | set(filter(_LEXICAL_SET.fullmatch, distinct))
    if finals := _pinyin_finals(distinct):
        vowels = (vowels | finals) - {"y"}
    elif len(arpabet) > len(others - _ARPABET_CONSONANTS):
        vowels -= _ARPABET_CONSONANTS
    elif _is_disc(phones, vowels):
        vowels |= {phone for phone in distinct if phone[-1] in _DISC_VOWELS | _DISC_NASAL_VOWELS}
    elif _is_y_a_glide(phones, vowels):
        vowels.remove("y")
    return {label for label in set(labels) if plain_symbols(label) in vowels}


def _pinyin_finals(phones: Collection[str]) -> set[str]:
    """Empty unless some final could be nothing but pinyin, since en is also a consonant of ARPAbet."""
    bare = {phone: _PINYIN_TONE.sub("", phone) for phone in phones}
    finals = {phone for phone in phones if _PINYIN_FINAL.fullmatch(bare[phone])}
    is_pinyin = any(
        _ONLY_PINYIN.fullmatch(bare[phone])
        or (bare[phone] != phone and re.search("[nv]", phone) and not _ARPABET_VOWEL.fullmatch(phone))
        for phone in finals
    )
    # Where the finals have tones, a bare v is an initial.
    has_tones = any(bare[phone] != phone for phone in finals)
    return finals - ({"v"} if has_tones else set()) if is_pinyin else set()


def _is_disc(phones: Sequence[str], vowels: set[str]) -> bool:
    """Whether DISC's own vowels stand between consonants, as SAMPA's flap and a mark for silence do not."""
    symbols = [phone.lstrip("'\"") for phone in phones if not _PAUSE.fullmatch(phone)]
    if not symbols or any(len(symbol) > 1 or not symbol.isascii() for symbol in symbols):
        return False
    own = _DISC_VOWELS - ({symbols[0]} & {symbols[-1]} & set("#*$") if len(symbols) > 1 else set())
    sure = {vowel.lstrip("'\"") for vowel in vowels}
    if set(symbols) <= own | sure:
        return bool(own.intersection(symbols))
    is_alone = [
        sure.isdisjoint(symbols[max(index - 1, 0) : index + 2])
        for index, symbol in enumerate(symbols)
        if symbol in own
    ]
    return 2 * sum(is_alone) > len(is_alone)


def _is_y_a_glide(phones: Sequence[str], vowels: set[str]) -> bool:
    """Romanisations write [j] as y. Then a vowel follows it, as one seldom follows the IPA's [y]."""
    leads_vowel = [
        after in vowels for phone, after in zip(phones, [*phones[1:], ""], strict=True) if phone == "y"
    ]
    if not leads_vowel or vowels.issuperset(phones):
        return False
    if any(map(_ROMANISED_CONSONANT.fullmatch, phones)):
        return 2 * sum(leads_vowel) >= len(leads_vowel)
    is_roman = all(phone.isascii() for phone in phones)
    return all(leads_vowel) and (len(leads_vowel) >= 3 or (is_roman and "j" not in phones))


def vowel_stresses(labels: Iterable[str]) -> dict[str, str]:
    """For one tier's labels: "1" is primary stress, "2" secondary, "0" none, and "" not marked.

    >>> vowel_stresses(["AH0", "ˈa", "a1"])
    {'AH0': '0', 'ˈa': '1', 'a1': ''}
    """
    phones = {label: plain_symbols(label) for label in labels}
    digits_are_tones = bool(_pinyin_finals(set(phones.values())))

    def stress(label: str, phone: str) -> str:
        if found := _ARPABET_VOWEL.fullmatch(phone):
            expected = _ARPABET_VOWEL.match(label)
            return "" if digits_are_tones else found["stress"] or (expected and expected["stress"]) or ""
        return {"ˈ": "1", "'": "1", '"': "1", "ˌ": "2", "%": "2"}.get(phone[:1], "")

    return {label: stress(label, phone) for label, phone in phones.items()}


def vowel_features(label: str) -> VowelFeatures:
    """What an IPA or ARPAbet label says of the lips and the velum. A vowel with no nasal mark is oral.

    >>> vowel_features("ɔ̃"), vowel_features("OY1")
    (VowelFeatures(rounded=True, nasal=True), VowelFeatures(rounded=None, nasal=False))
    """
    phone = plain_symbols(label)
    if found := _ARPABET_VOWEL.fullmatch(phone):
        vowel, rounded = found["vowel"].upper(), None
        if vowel in ("AO", "OW", "UH", "UW", "UX"):
            rounded = True
        elif vowel in ("AA", "AE", "AH", "AY", "EH", "EY", "IH", "IY", "IX"):
            rounded = False
        # Hillenbrand's uh is the vowel of "hud", and ARPAbet's that of "hood".
        return VowelFeatures(None if phone == "uh" else rounded, bool(found["nasal"]))
    if phone == "oa":  # Hillenbrand's "hoed"
        return VowelFeatures(rounded=True, nasal=False)
    if not _IPA_VOWEL.fullmatch(phone):
        return VowelFeatures()
    # This turns superscripts into letters, so that an offglide counts however it is written.
    letters = unicodedata.normalize("NFKD", phone)
    return VowelFeatures(_rounding(letters), any(mark in letters for mark in "\u0303\u0328nmŋ"))


def _rounding(letters: str) -> bool | None:
    # The marks for more and less rounded, and the ring of å, overrule the letter by an unknown amount.
    rounded = any(letter in _ROUNDED + "wɥβ\u0339" for letter in letters) or "a\u030a" in letters
    unrounded = any(letter in _UNROUNDED + "j\u031c\u034d" for letter in letters)
    return None if rounded == unrounded or any(letter in _EITHER for letter in letters) else rounded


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

    return {label for label in set(labels) if label and (matches(label) or matches(plain_symbols(label)))}
