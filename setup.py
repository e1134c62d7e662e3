"""Copies the top-level data folders into the wheel, so that the repository holds each once."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

SHIPPED = ("accelerate_configs", "data_cards", "evaluation", "recipes")


class BuildWithShippedFolders(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        target = Path(self.build_lib, "srllm", "_shipped")
        shutil.rmtree(target, ignore_errors=True)
        for name in SHIPPED:
            shutil.copytree(name, target / name, ignore=shutil.ignore_patterns("__pycache__", "*.lock"))


setup(cmdclass={"build_py": BuildWithShippedFolders})
