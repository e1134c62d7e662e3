"""The builders that a recipe can name."""

import pkgutil
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from srllm.builders.base import Builder
from srllm.core.config import SettingError
from srllm.core.errors import unknown

#: Each is imported only when a recipe names it.
BUILDERS = {
    "gen_sr": "srllm.builders.gen_sr.builder:GenSr",
    "amr": "srllm.builders.amr:Amr",
    "camr": "srllm.builders.camr:Camr",
    "coref": "srllm.builders.coref:Coref",
    "simplify": "srllm.builders.simplify:Simplify",
}


def _named_builder(section: Any, info: ValidationInfo) -> Builder:
    if not isinstance(section, dict) or "builder" not in section:
        raise ValueError(f"needs a `builder`: one of {', '.join(BUILDERS)}.")
    name = str(section["builder"])
    if name not in BUILDERS:
        raise SettingError("builder", unknown("builder", name, BUILDERS))
    builder: type[Builder] = pkgutil.resolve_name(BUILDERS[name])
    return builder.model_validate(section, context=info.context)


DataSection = Annotated[SerializeAsAny[Builder], BeforeValidator(_named_builder)]
