import io
import tracemalloc

import numpy as np
import pytest
import soundfile

from evosynth.analysis.audio import read_audio, wav_bytes
from evosynth.common.errors import EvosynthError


def test_only_the_part_asked_for_is_read(saved):
    samples = np.random.default_rng(0).integers(-9999, 9999, 8000 * 200, dtype=np.int16)
    path = saved(samples, rate=8000)
    tracemalloc.start()
    audio = read_audio(path, start=150, end=150.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (audio.start, audio.end) == (150, 150.5)
    assert np.array_equal(audio.samples * 32768, samples[1_200_000:1_204_000])
    assert peak < 500_000


def test_the_loudest_channel_of_that_part_is_read_unless_one_is_named(vowel, saved):
    voice = vowel().samples
    path = saved(np.column_stack([np.append(voice, voice / 50), np.append(voice / 50, voice)]))
    assert read_audio(path, end=0.5).channel == 1
    assert read_audio(path, start=0.5).channel == 2
    assert np.abs(read_audio(path, start=0.5, channel=1).samples).max() < 0.02


@pytest.mark.parametrize("name", ["v.wav", "v.rf64", "v.aiff", "v.flac", "v.ogg", "v.mp3"])
def test_a_cut_off_file_is_refused_without_remarks_from_the_decoder(vowel, saved, capfd, name):
    path = saved(vowel(duration=1), name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(EvosynthError, match="cut off"):
        read_audio(path)
    assert capfd.readouterr().err == ""


def test_a_wav_written_to_a_pipe_is_not_taken_for_cut_off(vowel, saved):
    path = saved(vowel())
    data = bytearray(path.read_bytes())
    data[4:8] = data[40:44] = b"\xff\xff\xff\xff"
    path.write_bytes(data)
    assert read_audio(path).duration == 0.5


def test_wav_bytes_are_16_bit_and_clip_instead_of_wrapping():
    samples, rate = soundfile.read(io.BytesIO(wav_bytes(np.array([0, 0.5, 2, -2]), 22050)), dtype="int16")
    assert (samples.tolist(), rate) == ([0, 16384, 32767, -32768], 22050)
