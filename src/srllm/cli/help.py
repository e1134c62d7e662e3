"""How a command's arguments and flags are written, in its help and in the manual."""

import re
from typing import Any

#: In place of the Python types that typer shows, such as ``<list[Path]>``.
_VALUES = {r"<(list\[)?path\]?>": "PATH", r"<(int|float)( range)?>": "N", r"<(list\[)?str\]?>": "NAME"}

#: Shown below each command's summary.
EXAMPLES = {
    "run": "quickstart train.max_steps=20 output_dir=runs/short",
    "build": "quickstart data.structure=amr",
    "train": "quickstart",
    "eval": "quickstart --model HuggingFaceTB/SmolLM2-360M-Instruct",
    "compare": "runs/demo --format latex",
    "predict": "runs/reviews new.csv -o labelled.csv",
    "push": "runs/quickstart --model your-name/reviews --dry-run",
    "tasks": "paws",
    "synthesize": "--server http://localhost:8000/v1 --model my-model --rows 100 -o logic.jsonl",
    "parse": "reviews.csv --column sentence --structure pst -o parsed.csv",
    "align": "graphs.amr -o aligned.amr",
    "describe": "graphs.amr --structure amr",
    "generate": "graphs.amr --model runs/amr-generator/model",
    "simplify": "long.txt --method syntax -o short.txt",
    "subgraphs": "graphs.amr",
    "mine": "articles.txt --top 100 -o long.txt",
    "score": "smatch parsed.amr gold.amr --report errors.html",
    "draw": "parsed.amr --against gold.amr -o parses.html",
    "check": "parsed.camr --fix -o mended.camr",
    "convert": "parsed.camr --to tuples -o tuples.txt",
    "ensemble": "best.amr second.amr third.amr -o voted.amr",
}


def usage_of(command: Any) -> list[str]:
    """The arguments in order, with brackets round those that may be left out."""
    arguments = [param for param in command.params if param.param_type_name == "argument"]
    return [_argument(param) if param.required else f"[{_argument(param)}]" for param in arguments]


def rows_of(command: Any, context: Any, kind: str) -> list[tuple[str, str]]:
    """The name and the help of each ``argument``, or of each ``option``."""
    params = command.get_params(context)
    return [row_of(param, context) for param in params if param.param_type_name == kind and not param.hidden]


def row_of(param: Any, context: Any) -> tuple[str, str]:
    if param.param_type_name == "argument":
        return _argument(param), param.help or ""
    name, text = param.get_help_record(context)
    for pattern, word in _VALUES.items():
        name = re.sub(pattern, word, name, flags=re.IGNORECASE)
    return re.sub("[<>]", "", name), re.sub(r"; x>=\d+(?=])| +\[x>=\d+]", "", text)


def _argument(param: Any) -> str:
    return (param.metavar or param.name).strip("[].").upper() + ("" if param.nargs == 1 else "...")
