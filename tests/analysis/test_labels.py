import re

import parselmouth
import pytest

from evosynth.analysis.labels import matching_labels, vowel_features, vowel_labels, vowel_stresses
from evosynth.analysis.symbols import TRIGRAPHS


def test_the_backslash_symbols_are_praats():
    typed = "".join(f"\\{code}" for code in TRIGRAPHS).replace('"', '""')
    _, shown = parselmouth.praat.run(
        f'writeInfo: backslashTrigraphsToUnicode$("{typed}")', capture_output=True
    )
    assert shown == "".join(TRIGRAPHS.values())


@pytest.mark.parametrize(
    ("tier", "vowels"),
    [
        (r"\sh \ic\:f \ng \'1\as\~^ t \o/ \ep", r"\ic\:f \'1\as\~^ \o/ \ep"),
        ("tʰ oʱ k aᶦ ⁿd ˀu m e⁵⁵ a˧˥ ŋ̍ o213 n a͡ɪ [e] [noise]", "oʱ aᶦ ˀu e⁵⁵ a˧˥ o213 a͡ɪ [e]"),
        ("t \u0430 т \u04d9 k ε s ǝ ｉ u\u200b", "\u0430 \u04d9 ε ǝ ｉ u\u200b"),
        (
            "DH,D,s EH1,AE,s sil,AH,a T AH0,sil,d OW1,err,s Y UW1,UH*,s",
            "EH1,AE,s sil,AH,a OW1,err,s UW1,UH*,s",
        ),
        ("zh ong1 g uo2 y van2 n v3 sh ix4 h uar1 ng", "ong1 uo2 van2 v3 ix4 uar1"),
        ("x iang y ong l v r en", "iang ong v en"),
        ("h ěn l ǜ y īng", "ěn ǜ īng"),
        ("b ah t en v ae n eng", "ah ae"),
        ("k # t b $ l n 5 z b 4 l s 1 f c", "# $ 5 4 1 c"),
        ("h L s t K t m | r", "L K |"),
        ("1 4 5 # $", "1 4 5 # $"),
        ("# p e 4 o # k a 4 a #", "e o a"),
        ("y a m a t o y u", "a o u"),
        ("pau ts u y o i pau", "u o i"),
        ("t y v a l y i", "y a i"),
        ("n y a ʒ", "y a"),
        ("y i e", "y i e"),
        ("FLEECE the happY WORD", "FLEECE happY"),
    ],
)
def test_vowels_are_known_in_each_way_of_writing_them(tier, vowels):
    assert vowel_labels(tier.split()) == set(vowels.split())


def test_a_pattern_matches_the_symbol_that_praat_shows():
    assert matching_labels([r"\ef", "ɛ", "e"], re.compile("ɛ")) == {r"\ef", "ɛ"}


def test_stress_is_read_from_digits_and_marks_but_not_from_tones():
    labels = ["AH0", "ey2", "IH1,IY,s", "ˌo", '"a:', "i"]
    assert list(vowel_stresses(labels).values()) == ["0", "2", "1", "2", "1", ""]
    assert set(vowel_stresses(["ao1", "er2", "ang4"]).values()) == {""}


@pytest.mark.parametrize(
    ("labels", "rounded", "nasal"),
    [
        (r"u ˈyː ø̞ oʊ ow \ct \o/\:f UW1 uh1 UH ao OW0_B oa oo uw", True, False),
        (r"i ɯ ɑː aɪ̯ ej \vt æ˥˩ IY1 ah AH0 ae eh ei ih iy AY2", False, False),
        ("ə ɚ aʊ ɔɪ oj aᶷ əʊ u̜ i̹ å AW1 OY1 ER0 aw uh er", None, False),
        (r"ɔ̃ õ \ct\~^ uⁿ own", True, True),
        ("ɛ̃ ã ą aen", False, True),
        ("sil t @ V Y ang1 2: hello", None, None),
    ],
)
def test_a_label_tells_rounding_and_nasality_only_where_it_is_sure(labels, rounded, nasal):
    assert {label: vowel_features(label) for label in labels.split()} == dict.fromkeys(
        labels.split(), (rounded, nasal)
    )
