"""The builders that a recipe can name."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from srllm.builders.base import Builder
from srllm.builders.camr import Camr
from srllm.builders.gen_sr.builder import GenSr
from srllm.core.config import SettingError
from srllm.core.errors import unknown

BUILDERS: dict[str, type[Builder]] = {"gen_sr": GenSr, "camr": Camr}


def _named_builder(section: Any, info: ValidationInfo) -> Builder:
    if not isinstance(section, dict) or "builder" not in section:
        raise ValueError(f"needs a `builder`: one of {', '.join(BUILDERS)}.")
    name = str(section["builder"])
    if name not in BUILDERS:
        raise SettingError("builder", unknown("builder", name, BUILDERS))
    return BUILDERS[name].model_validate(section, context=info.context)


DataSection = Annotated[SerializeAsAny[Builder], BeforeValidator(_named_builder)]
