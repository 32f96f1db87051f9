import io
import shlex
import tracemalloc

import numpy as np
import parselmouth
import pytest
import soundfile

from evosynth.analysis.audio import annotation_lag, audio_info, read_audio, wav_bytes
from evosynth.analysis.measure import measure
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


@pytest.mark.parametrize("claimed", [0, 2000, 16100, 16900])
def test_a_wav_that_misstates_its_length_is_read_whole_and_flagged(saved, claimed):
    samples = np.random.default_rng(0).integers(-9999, 9999, 8000, dtype=np.int16)
    path = saved(samples, rate=8000)
    assert read_audio(path).flags == ()
    data = bytearray(path.read_bytes())
    data[4:8], data[40:44] = (claimed + 36).to_bytes(4, "little"), claimed.to_bytes(4, "little")
    path.write_bytes(data)
    audio = read_audio(path)
    assert np.array_equal(audio.samples * 32768, samples)
    assert audio.between(0, 0.5).flags == ("wrong-length",)
    assert path.read_bytes() == data


def test_a_chunk_after_the_sound_is_not_taken_for_sound(saved):
    path = saved(np.ones(801, dtype=np.int16), rate=8000)
    path.write_bytes(path.read_bytes() + b"LIST" + (9000).to_bytes(4, "little") + bytes(9000))
    assert (len(read_audio(path).samples), read_audio(path).flags) == (801, ())


@pytest.fixture(params=[(8000, 1), (22050, 2), (44100, 1), (48000, 2)])
def mp3(request, tmp_path):
    """Variable-rate, with loud noise first so that a length guessed from the first frame is too short."""
    rate, channels = request.param
    times = np.arange(3 * rate) / rate
    samples = np.where(times < 0.3, np.random.default_rng(0).normal(0, 0.2, len(times)), 0)
    samples += 0.2 * np.sin(2000 * times**2)
    soundfile.write(
        tmp_path / "v.mp3",
        np.outer(samples, [1, 0.5][:channels]),
        rate,
        bitrate_mode="VARIABLE",
        compression_level=0.2,
    )
    return tmp_path / "v.mp3"


@pytest.mark.filterwarnings("ignore:Time measurements in MP3")
@pytest.mark.parametrize("tagged", [True, False])
def test_an_mp3_is_read_whole_and_on_praats_time_axis(mp3, capfd, tagged):
    if not tagged:
        data = mp3.read_bytes()
        mp3.write_bytes(data[data.index(data[:2], data.index(b"LAME") + 36) :])
    praat = parselmouth.Sound(str(mp3))
    whole, part = read_audio(mp3, channel=1), read_audio(mp3, start=2.5, end=2.6, channel=1)
    assert 0 <= whole.duration - praat.duration < 0.08 and whole.duration > 2.95
    assert whole.samples[: praat.n_samples] == pytest.approx(praat.values[0], abs=0.001)
    assert part.samples == pytest.approx(whole.between(2.5, 2.6).samples, abs=1e-5)
    assert annotation_lag(mp3, praat.duration) == 0
    assert capfd.readouterr().err == ""


def test_an_aligners_times_are_moved_to_where_that_sound_is(mp3):
    gapless, rate = soundfile.read(mp3, always_2d=True)
    lag = annotation_lag(mp3, 3.0)
    moved = read_audio(mp3, start=lag, end=3 + lag, channel=1)
    assert lag > 0.03 and moved.rate == rate
    assert moved.samples == pytest.approx(gapless[:, 0], abs=1e-4)


@pytest.mark.parametrize("name", ["it's $HOME `x` \".m4a", "-y.mp4", "take:1.3gp"])
def test_the_suggested_command_names_the_file_whatever_it_is_called(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(b"\0\0\0 ftypM4A ")
    with pytest.raises(EvosynthError) as refusal:
        read_audio(name)
    source = name if name[0] == "i" else f"./{name}"
    assert str(refusal.value).endswith(shlex.join(["ffmpeg", "-i", source, f"{source[:-3]}wav"]))


def test_sound_in_memory_reads_like_its_file(saved):
    steps = np.random.default_rng(0).integers(-9999, 9999, (8000, 2), dtype=np.int16) // np.int16([9, 1])
    path = saved(steps, rate=8000)
    expected = read_audio(path, start=0.25, end=0.5)
    sound = parselmouth.Sound(str(path))
    for recording in (sound, (steps, 8000), (steps.T / 32768, 8000.0), read_audio(path)):
        audio = read_audio(recording, start=0.25, end=0.5)
        assert np.array_equal(audio.samples, expected.samples)
        assert (audio.start, audio.channel, audio_info(recording).duration) == (0.25, 2, 1)
    part = sound.extract_part(0.25, 0.75, preserve_times=True)
    assert np.array_equal(read_audio(part, end=0.5).samples, expected.samples)


@pytest.mark.parametrize(
    ("recording", "cause"),
    [
        ((8000, np.ones(9)), "the rate comes second"),
        (np.ones(9), "a pair"),
        ((np.ones(0), 8000), "real numbers"),
        ((np.full(9, np.nan), 8000), "not numbers"),
    ],
)
def test_what_is_no_recording_is_refused(recording, cause):
    with pytest.raises(EvosynthError, match=cause):
        read_audio(recording)


def test_a_file_is_known_by_its_content_and_not_its_name(vowel, saved, tmp_path):
    for real, named in (("a.wav", "a.mp3"), ("b.mp3", "b.wav")):
        path = saved(vowel(), real)
        expected = read_audio(path).samples
        assert np.array_equal(read_audio(path.rename(tmp_path / named)).samples, expected)


def test_sound_in_memory_is_measured_like_its_file(vowel, saved):
    path = saved(vowel())
    sound, expected = parselmouth.Sound(str(path)), measure(path, start=0.1, end=0.4)
    assert measure(sound, start=0.1, end=0.4) == measure(soundfile.read(path), start=0.1, end=0.4) == expected
    sound.shift_times_by(10)
    later = measure(sound, start=10.1, end=10.4)
    assert (later.at - 10, later.f2) == pytest.approx((expected.at, expected.f2), rel=0.01)


def test_a_measurement_is_flagged_if_the_header_had_no_length(vowel, saved):
    path = saved(vowel())
    whole = measure(path)
    path.write_bytes(path.read_bytes()[:40] + bytes(4) + path.read_bytes()[44:])
    assert (measure(path).f2, measure(path).flags) == (whole.f2, (*whole.flags, "wrong-length"))
