"""From a recording to the pitch and formants of its vowel."""
