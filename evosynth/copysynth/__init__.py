"""From a target to the muscles that make Praat say it."""
