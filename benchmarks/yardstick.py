"""The unit of cost in every benchmark."""

import time

import parselmouth
from parselmouth.praat import call


def render_seconds(repeats: int = 3) -> float:
    """CPU seconds that plain Praat takes for 0.5 s of a male vowel at 22050 Hz, oversampling 25."""
    speaker = call("Create Speaker", "speaker", "Male", "2")
    artword = call("Create Artword", "vowel", 0.5)
    call(artword, "Set target", 0.0, 0.15, "Lungs")
    call(artword, "Set target", 0.1, 0.0, "Lungs")
    for muscle, activity in {"Interarytenoid": 0.5, "LevatorPalatini": 1.0}.items():
        for moment in (0.0, 0.5):
            call(artword, "Set target", moment, activity, muscle)
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call([artword, speaker], "To Sound", 22050, 25, *[0] * 9)
        times.append(time.process_time() - start)
    return sorted(times)[repeats // 2]


if __name__ == "__main__":
    print(f"One render is {render_seconds():.3f} s with Praat {parselmouth.PRAAT_VERSION}.")
