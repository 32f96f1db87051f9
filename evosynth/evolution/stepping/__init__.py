"""Continua: evenly spaced vowels from one speaker."""
