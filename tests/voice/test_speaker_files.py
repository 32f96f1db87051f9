import msgspec
import pytest
from parselmouth.praat import call

from evosynth import EvosynthError
from evosynth.copysynth.body import HIGHEST, LOWEST, traits_to_speaker
from evosynth.voice.praat_files import speaker_text
from evosynth.voice.speaker_files import find_speaker
from evosynth.voice.speakers import SPEAKERS

TAILORED = traits_to_speaker(0.3 * LOWEST + 0.7 * HIGHEST)


@pytest.mark.parametrize("speaker", [TAILORED, traits_to_speaker(LOWEST), traits_to_speaker(HIGHEST)])
def test_a_speaker_survives_its_file(tmp_path, speaker):
    (tmp_path / "é.Speaker").write_text(speaker_text(speaker))
    assert find_speaker(tmp_path / "é.Speaker") == speaker


@pytest.mark.parametrize("saver", ["save_as_text_file", "save_as_short_text_file", "save_as_binary_file"])
def test_praats_own_speaker_is_known_in_any_of_its_forms(tmp_path, saver):
    getattr(call("Create Speaker", "s", "Child", "2"), saver)(str(tmp_path / "s.Speaker"))
    assert find_speaker(str(tmp_path / "s.Speaker")) == SPEAKERS["child"]


def test_a_results_folder_gives_its_speaker_with_its_oversampling(tmp_path):
    speaker = msgspec.structs.replace(TAILORED, oversampling=12)
    (tmp_path / "result.json").write_bytes(msgspec.json.encode({"format": 1, "speaker": speaker}))
    assert find_speaker(tmp_path) == speaker


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:400], "not a Speaker that Praat can read"),
        (lambda text: "", "not a Speaker that Praat can read"),
        (lambda text: text.replace("numberOfMasses = 2", "numberOfMasses = 10"), "10 masses"),
        (lambda text: text.replace("Dx = 0\n", "Dx = 0.001\n"), "shunt"),
        (lambda text: text.replace("relativeSize = ", "relativeSize = -"), "relativeSize"),
        (lambda text: text.replace("mass = ", "mass = -"), "lowerCord.mass"),
        (lambda text: text.replace("radius = 0.0", "radius = 0."), "palate.radius"),
    ],
)
def test_a_damaged_or_unusable_file_gets_one_sentence(tmp_path, damage, cause):
    (tmp_path / "s.Speaker").write_text(damage(speaker_text(TAILORED)))
    with pytest.raises(EvosynthError, match=f"s.Speaker.*{cause}"):
        find_speaker(tmp_path / "s.Speaker")
