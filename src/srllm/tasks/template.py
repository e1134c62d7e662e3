"""A task's own wording of its prompt, as Jinja templates."""

import functools
import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any

import jinja2
import jinja2.meta
import jinja2.sandbox
from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationInfo, model_validator

from srllm.core.config import InputPath, Section, SettingError
from srllm.core.errors import InputError, RecipeError, unknown
from srllm.core.reading import read_text
from srllm.core.tables import column_key
from srllm.structures.registry import STRUCTURES

_FILE = re.compile(r"[^{\n]+\.(?:jinja2?|j2|txt)")
# A recipe may come from someone else, so its templates run in the sandbox.
_JINJA = jinja2.sandbox.ImmutableSandboxedEnvironment(
    undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


def _from_file(value: Any, info: ValidationInfo) -> Any:
    """The text is kept, and not the path, so that a run's saved recipe has the wording that it was trained with."""
    if not (isinstance(value, str) and _FILE.fullmatch(value)):
        return value
    try:
        return read_text(TypeAdapter(InputPath).validate_python(value, context=info.context))
    except InputError as error:
        raise ValueError(str(error)) from None


def _valid_jinja(text: str) -> str:
    try:
        _compiled(text)
    except jinja2.TemplateSyntaxError as error:
        raise ValueError(f"is not valid Jinja, in its line {error.lineno}: {error.message}") from None
    return text


Text = Annotated[str, BeforeValidator(_from_file), AfterValidator(_valid_jinja)]


class PromptTemplate(Section):
    """Your own wording of a task's prompt. Each message is Jinja, or the path of a ``.jinja`` or ``.txt`` file that
    holds it, and may use ``instruction`` and ``labels``. One text alone stands for ``user``.
    """

    #: The user's message. Each input is a variable, as in ``{{ sentence }}``, and so is each of its structures, as in
    #: ``{{ sentence_amr }}``, which is empty in a row without it. The structures that it does not name stand a line
    #: each at ``{{ structures }}``, or else at the end.
    user: Text | None = Field(default=None, min_length=1)
    #: The system message, or ``""`` for none. ``structure_names`` lists the kinds of structure that the row carries. By
    #: default it gives the instruction, those kinds and the labels.
    system: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _user_alone(cls, value: Any) -> Any:
        return {"user": value} if isinstance(value, str) else value

    def check(self, inputs: Collection[str]) -> None:
        """Raise, as a task's validator does, unless every variable will have a value and some input is shown."""
        of_user = {*inputs, *structure_variables(inputs), "structures"}
        for text, own in ((self.user, of_user), (self.system, {"structure_names"})):
            known = own | {"instruction", "labels"}
            if name := min(variables(text or "").keys() - known, default=None):
                raise SettingError("template", unknown("variable", name, known))
        if self.user and not variables(self.user).keys() & of_user:
            raise SettingError("template", f"shows no input. Write one in double braces: {{{{ {min(inputs)} }}}}.")


def structure_variables(inputs: Collection[str]) -> list[str]:
    """These are also the columns in which the inputs' structures come ready-made."""
    return [f"{name}_{kind}{ending}" for name in inputs for kind in STRUCTURES for ending in ("", "_nld")]


@functools.cache
def variables(text: str) -> dict[str, str]:
    """A template's variables by :func:`column_key`, as columns go, each with its spelling there."""
    return {column_key(name): name for name in jinja2.meta.find_undeclared_variables(_JINJA.parse(text))}


def fill(text: str, values: Mapping[str, Any]) -> str:
    """The values are inserted as text, and never read as Jinja. A variable without one is empty."""
    try:
        return _compiled(text).render({name: values.get(key, "") for key, name in variables(text).items()}).strip()
    except (jinja2.TemplateError, ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise RecipeError(f"the task's `template` cannot be filled: {error}. Correct it.") from None


@functools.cache
def _compiled(text: str) -> jinja2.Template:
    return _JINJA.from_string(text)
