"""Finding the files that ship with the package, in a wheel or in a checkout."""

from pathlib import Path
from typing import Literal

PACKAGE = Path(__file__).resolve().parents[1]


def shipped(folder: Literal["accelerate_configs", "data_cards", "evaluation", "recipes"]) -> Path:
    in_wheel = PACKAGE / "_shipped"
    return (in_wheel if in_wheel.is_dir() else PACKAGE.parents[1]) / folder
