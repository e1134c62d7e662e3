"""SciPy's linear assignment solver, without the half second that importing ``scipy.optimize`` takes."""

import functools
import importlib.machinery
import importlib.util
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from srllm.matching.problem import Integers


@functools.cache
def assignment_solver() -> Callable[..., tuple[Integers, Integers]]:
    """``scipy.optimize.linear_sum_assignment``.

    It is a compiled module that needs only NumPy, and is loaded alone where SciPy keeps it in the usual place.
    """
    with suppress(ImportError, AttributeError):
        scipy = importlib.util.find_spec("scipy")
        folders = [str(Path(scipy.origin).with_name("optimize"))] if scipy and scipy.origin else []
        spec = importlib.machinery.PathFinder.find_spec("_lsap", folders)
        if spec and spec.loader:
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            return module.linear_sum_assignment
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment
