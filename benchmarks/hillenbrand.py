"""The recordings of Hillenbrand et al. (1995), split by talker."""

import argparse
from pathlib import Path

import pandas as pd


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="folder with tokens.csv and wav/")
    parser.add_argument("--talkers", choices=["held-out", "tuning"], default="held-out")


def read_tokens(data: Path, talkers: str) -> pd.DataFrame:
    """Talkers whose number divides by four were used for tuning; the others are held out."""
    tokens = pd.read_csv(data / "tokens.csv", keep_default_na=False, na_values=[""])
    tokens["talker"] = tokens["id"].str[:3]
    tokens["path"] = [data / file for file in tokens["file"]]
    is_tuning = tokens["id"].str[1:3].astype(int) % 4 == 0
    return tokens[is_tuning == (talkers == "tuning")].reset_index(drop=True)
