"""The package's version, and the folders that ship with it in a wheel or a checkout."""

from pathlib import Path
from typing import Literal

VERSION = "0.1.0"
PACKAGE = Path(__file__).resolve().parents[1]


def shipped(folder: Literal["accelerate_configs", "data_cards", "evaluation", "recipes"]) -> Path:
    in_wheel = PACKAGE / "_shipped"
    return (in_wheel if in_wheel.is_dir() else PACKAGE.parents[1]) / folder
