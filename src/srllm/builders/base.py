"""What every builder is: the ``data`` section of a recipe, which can write its dataset."""

from abc import abstractmethod

from srllm.builders.dataset import DatasetWriter, Manifest
from srllm.core.config import Section


class Builder(Section):
    builder: str

    def baselines(self) -> list[str]:
        """The conditions that can be scored without the recipe's model."""
        return []

    def without_models(self) -> "Builder | None":
        """For a dry run, these settings less what a parser or refiner adds. ``None`` if no training row is left."""
        return self

    @abstractmethod
    def fingerprints(self) -> list[str]:
        """One for each input. The dataset is built again when they or the settings change."""

    @abstractmethod
    def build(self, writer: DatasetWriter, seed: int) -> Manifest:
        """Write the rows, and say what they are. The manifest fills data_cards/BUILDER.md."""
