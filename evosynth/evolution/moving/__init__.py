"""Vowels that move: copies of recorded glides, and utterances through several vowels."""
