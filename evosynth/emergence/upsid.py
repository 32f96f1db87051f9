"""How many of the 451 languages of UPSID have each kind of vowel system.

Counted from the UCLA Phonological Segment Inventory Database (Maddieson and Precoda 1990) as
distributed by PHOIBLE (copyright 2015 PHOIBLE, MIT licence). A vowel is a distinct combination of
height, backness and rounding among a language's non-anomalous monophthongs, whatever its length,
nasality or phonation. "Low" includes raised low. `benchmarks/emergence_claims.py upsid` counts again.
"""

from collections import Counter

CREDIT = "UPSID, 451 languages (Maddieson and Precoda 1990), through PHOIBLE"

# Keys are the counts front-central-back-low.
STRUCTURES = Counter({
    "2-0-2-1": 114, "2-1-2-1": 56, "3-0-3-1": 33, "1-0-1-1": 28, "2-0-3-1": 17, "2-0-1-1": 14, "2-2-2-1": 12,
    "1-0-2-1": 8, "1-1-1-1": 8, "3-1-2-1": 8, "3-1-3-1": 8, "4-0-4-1": 8, "2-0-2-2": 7, "2-1-2-2": 7,
    "3-0-2-1": 6, "3-0-3-2": 6, "4-0-3-1": 6, "4-0-4-2": 6, "3-2-3-1": 5, "2-1-1-1": 4, "3-1-3-2": 4,
    "2-0-1-2": 3, "2-1-3-1": 3, "2-2-3-2": 3, "3-0-4-1": 3, "3-0-5-1": 3, "3-1-4-1": 3, "4-1-2-1": 3,
    "4-1-4-1": 3, "1-0-1-2": 2, "1-0-2-2": 2, "2-0-3-2": 2, "2-0-4-1": 2, "2-0-4-2": 2, "3-0-3-3": 2,
    "3-0-5-2": 2, "3-0-6-2": 2, "3-2-2-2": 2, "4-0-3-2": 2, "4-1-4-2": 2, "5-0-4-1": 2, "0-1-0-1": 1,
    "0-1-1-1": 1, "0-2-0-2": 1, "1-0-3-1": 1, "1-1-2-1": 1, "1-2-2-2": 1, "2-0-2-3": 1, "2-1-1-2": 1,
    "2-1-3-2": 1, "2-1-4-1": 1, "2-2-0-2": 1, "2-2-1-1": 1, "2-2-2-3": 1, "2-2-3-3": 1, "2-3-2-3": 1,
    "2-3-3-1": 1, "3-0-1-1": 1, "3-0-2-2": 1, "3-0-6-1": 1, "3-1-2-3": 1, "3-2-3-4": 1, "3-3-3-1": 1,
    "3-3-3-2": 1, "3-3-3-3": 1, "4-0-2-1": 1, "4-0-2-2": 1, "4-0-4-4": 1, "4-1-3-0": 1, "4-1-3-1": 1,
    "4-1-6-2": 1, "4-2-2-2": 1, "4-4-4-1": 1, "4-4-4-3": 1, "5-0-2-2": 1, "5-0-3-1": 1, "6-0-3-3": 1,
    "8-1-4-2": 1, "8-2-3-4": 1,
})  # fmt: skip
SIZES = Counter(sum(map(int, structure.split("-"))) for structure in STRUCTURES.elements())
LANGUAGES = STRUCTURES.total()
