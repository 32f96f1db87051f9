"""One spelling for a phonetic label, however it was typed."""

import re
import unicodedata
from functools import lru_cache

# Praat's backslash symbols for vowels, and for the marks that vowels carry.
TRIGRAPHS = {
    "ab": "ɒ", "ae": "æ", "ao": "å", "as": "ɑ", "at": "ɐ", "ay": "ɒ", "ct": "ɔ", "e-": "ɘ", "ef": "ɛ",
    "er": "ɜ", "hs": "ʊ", "i-": "ɨ", "ic": "ɪ", "id": "ɿ", "ir": "ʅ", "kb": "ɞ", "mt": "ɯ", "o-": "ɵ",
    "o/": "ø", "oe": "œ", "Oe": "ɶ", "rh": "ɤ", "sr": "ɚ", "sw": "ə", "u-": "ʉ", "vt": "ʌ", "yc": "ʏ",
    "al": "α", "ep": "ε", "io": "ι", "on": "ο", "up": "υ", "ht": "ɥ",
    'a"': "ä", "a'": "á", "a;": "ą", "a^": "â", "a`": "à", "a~": "ã",
    'e"': "ë", "e'": "é", "e;": "ę", "e<": "ě", "e^": "ê", "e`": "è",
    'i"': "ï", "i'": "í", "i^": "î", "i`": "ì",
    'o"': "ö", "o'": "ó", "o:": "ő", "o^": "ô", "o`": "ò", "o~": "õ",
    'u"': "ü", "u'": "ú", "u:": "ű", "u^": "û", "u`": "ù", "uo": "ů", 'y"': "ÿ", "y'": "ý",
    "'1": "ˈ", "'2": "ˌ", ":f": "ː", ".f": "ˑ", "hr": "˞", "ap": "ʼ", "^|": "↑", "_|": "↓",
    "^9": "ˁ", "^?": "ˀ", "^H": "ʱ", "^M": "ᵚ", "^N": "ᵑ", "^Y": "ᶣ", "^g": "ˠ", "^h": "ʰ", "^j": "ʲ",
    "^m": "ᵐ", "^n": "ⁿ", "^w": "ʷ", "^y": "ʸ",
    "`^": "\u0300", "'^": "\u0301", "^^": "\u0302", "~^": "\u0303", "-^": "\u0304", "N^": "\u0306",
    ":^": "\u0308", "0^": "\u030a", "v^": "\u030c", "T(": "\u0318", "T)": "\u0319", "cv": "\u031c",
    "T^": "\u031d", "Tv": "\u031e", "+v": "\u031f", "-v": "\u0320", ":v": "\u0324", "0v": "\u0325",
    "|v": "\u0329", "nv": "\u032f", "~v": "\u0330", "~<": "\u0334", "3v": "\u0339", "li": "\u0361",
}  # fmt: skip
_TRIGRAPH = re.compile(r"\\(..)")
# Cyrillic, Greek, and Latin letters that look like the IPA's or that it has withdrawn.
_LOOK_ALIKES = str.maketrans(
    "аеоуіӕәөєԑзэ" "αειουω" "ǝɩɷᴜᴀᴇʚ∅Ø∧ΛƏ" "’′：꞉",
    "aeoyiæəɵɛɛɜɘ" "ɑɛɪoʊʊ" "əɪʊʊaeɞøøʌʌə" "''::",
)  # fmt: skip
# L2-ARCTIC's "expected,heard,s", where s, a and d mean substitution, addition and deletion.
_ERROR_NOTE = re.compile(r"([^,]+),([^,]+),\s*[sad]", re.IGNORECASE)
_BRACKETED = re.compile(r"\[(.+)\]|/(.+)/")


@lru_cache(maxsize=4096)
def plain_symbols(label: str) -> str:
    r"""The phone that was said, in decomposed Unicode and without brackets or notes.

    >>> plain_symbols(r"\ef\:f"), plain_symbols("[ε]"), plain_symbols("IH1,IY,s")
    ('ɛː', 'ɛ', 'IY')
    """
    label = _TRIGRAPH.sub(lambda found: TRIGRAPHS.get(found[1], found[0]), label.strip())
    if note := _ERROR_NOTE.fullmatch(label):
        heard = note[2].strip(" *")
        label = note[1].strip() if heard == "err" else heard
    if inner := _BRACKETED.fullmatch(label):
        label = inner[1] or inner[2]
    letters = (
        unicodedata.normalize("NFKD" if "！" <= letter <= "～" else "NFD", letter)
        for letter in label
        if unicodedata.category(letter) != "Cf"
    )
    return "".join(letters).translate(_LOOK_ALIKES)
