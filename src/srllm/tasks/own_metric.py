"""A task's ``metric: module:function``: finding the user's function, and checking what it gives."""

import hashlib
import importlib
import inspect
import pkgutil
import re
import sys
import types
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationInfo

from srllm.core.config import InputPath
from srllm.core.errors import RecipeError

REFERENCE = re.compile(r"(\w+(?:\.\w+)*|.+\.py):(\w+)")
_CONTRACT = "It is called as function(prediction, reference) on each row's two texts"


def located(reference: str, info: ValidationInfo) -> str:
    """A module in the working folder or beside the recipe becomes its path, so that a saved recipe finds it again.

    Nothing is imported: reading a recipe, as comparing runs does, never runs its code.
    """
    module, _, name = reference.rpartition(":")
    written = module if module.endswith(".py") else module.replace(".", "/") + ".py"
    file = Path(TypeAdapter(InputPath).validate_python(written, context=info.context))
    is_loose = file.is_file() and not file.with_name("__init__.py").exists()
    return f"{file}:{name}" if is_loose or module.endswith(".py") else reference


def reference_to(function: Any) -> str:
    """The name of a function that a recipe from Python gives as itself."""
    module, name = getattr(function, "__module__", ""), getattr(function, "__qualname__", "")
    if getattr(sys.modules.get(module), name, None) is not function:
        raise ValueError("a function is saved by its name, so define it with `def` at the top level of its module.")
    return f"{module}:{name}"


class OwnMetric:
    """Making one imports the function. A file is read afresh, so an edit counts in a notebook too."""

    def __init__(self, reference: str) -> None:
        module, _, self._name = reference.rpartition(":")
        #: Without the file's folder, since a dataset's card shows it.
        self.title = f"{Path(module).stem if module.endswith('.py') else module}:{self._name}"
        try:
            self._function = (
                getattr(_run_file(Path(module)), self._name) if module.endswith(".py") else _import(reference)
            )
        except Exception as error:
            fix = "Put its file in the working folder or beside the recipe, or install its module."
            raise self._error(f"cannot be imported ({type(error).__name__}: {error}). {fix}") from error
        try:
            first = next(iter(inspect.signature(self._function).parameters), "")
        except (TypeError, ValueError):
            raise self._error(f"is not a Python function. {_CONTRACT}.") from None
        # Given two texts, such a function would compare their characters, and nothing would show it.
        if first in ("predictions", "preds", "references", "y_true", "y_pred", "hypotheses"):
            raise self._error(f"takes `{first}`, as if for all rows at once. {_CONTRACT}, and the mean is reported.")

    @property
    def fingerprint(self) -> str:
        """Changes with the function's file, or with its code if it has no file."""
        function = inspect.unwrap(self._function)
        code = getattr(function, "__code__", None)
        file = Path(code.co_filename if code else "")
        content = file.read_bytes() if file.is_file() else repr(_content(code)).encode()
        return hashlib.sha256(content).hexdigest()[:16]

    def scores(self, prediction: str, references: Sequence[str], names: Sequence[str] = ()) -> dict[str, float]:
        """By name, which must be ``names`` if given. Of several references, the best for the first score counts."""
        best = max((self._against(prediction, one) for one in references), key=lambda found: next(iter(found.values())))
        if names and best.keys() != set(names):
            problem = f"gave {', '.join(best)} for one row, and {', '.join(names)} for another"
            raise self._error(f"{problem}. Return the same keys for every row.")
        return best

    def _against(self, prediction: str, reference: str) -> dict[str, float]:
        given = f"for {prediction[:40]!r} against {reference[:40]!r}"
        try:
            result = self._function(prediction, reference)
        except Exception as error:
            raise self._error(f"raised {type(error).__name__} {given}: {error}. {_CONTRACT}.") from error
        named = result if isinstance(result, Mapping) else {self._name: result}
        try:
            if named and all(0 <= value <= 1 + 1e-9 for value in named.values()):
                return {str(name): min(float(value), 1.0) for name, value in named.items()}
        except (TypeError, ValueError):
            pass
        raise self._error(f"gave {result!r:.60} {given}. Return a number from 0 to 1, or a dict of such numbers.")

    def _error(self, problem: str) -> RecipeError:
        return RecipeError(f"the metric {self.title} {problem}")


def _content(value: Any) -> Any:
    is_code = isinstance(value, types.CodeType)
    return (value.co_code, value.co_names, [*map(_content, value.co_consts)]) if is_code else value


def _import(reference: str) -> Any:
    with _importing_from(Path.cwd()):
        return pkgutil.resolve_name(reference)


def _run_file(file: Path) -> types.ModuleType:
    # Under its own name it could hide an installed module, such as `evaluate`. Dataclasses need it to have one.
    module = sys.modules["srllm_own_metric"] = types.ModuleType("srllm_own_metric")
    module.__file__ = str(file)
    with _importing_from(file.parent):
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    sys.path.append(str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
