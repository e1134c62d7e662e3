"""A Space has only its requirements.txt, while the tests' environment has everything."""

import ast
import functools
import importlib.metadata
import sys

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from srllm.core.package import PACKAGE, shipped
from srllm.metrics.base import METRICS, evaluate_modules

distributions = functools.cache(importlib.metadata.packages_distributions)


def imported_by(module):
    """The imports at a module's top. In the metrics and the solver, also those that wait until scoring starts."""
    path = PACKAGE.parent / module.replace(".", "/")
    file = next((file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()), None)
    tree = ast.parse(file.read_text(encoding="utf-8") if file else "")
    for node in ast.walk(tree) if module.startswith(("srllm.metrics", "srllm.matching")) else tree.body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def required_by(distribution):
    for requirement in map(Requirement, importlib.metadata.requires(distribution) or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            yield canonicalize_name(requirement.name)


def closure(start, neighbours):
    found = list(start)
    for name in found:
        found += set(neighbours(name)) - set(found)
    return set(found)


@pytest.mark.parametrize("metric", evaluate_modules())
def test_the_requirements_bring_every_library_that_the_metric_imports(metric):
    lines = (shipped("evaluation") / metric / "requirements.txt").read_text(encoding="utf-8").splitlines()
    installed = closure((Requirement(line).name for line in lines if not line.startswith("#")), required_by)
    start = [METRICS.places[metric].partition(":")[0], "srllm.metrics.evaluate_module"]
    modules = closure(start, lambda name: imported_by(name) if name.startswith("srllm.") else ())
    libraries = {name.partition(".")[0] for name in modules} - {"srllm", *sys.stdlib_module_names}
    assert "evaluate" in libraries
    assert {name for name in libraries if installed.isdisjoint(map(canonicalize_name, distributions()[name]))} == set()
