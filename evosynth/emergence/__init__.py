"""Vowel systems that grow in populations of agents."""
