from typing import Annotated

import typer

from srllm.cli.output import Output, print_table, results_to
from srllm.core.errors import InputError, unknown


def tasks(
    name: Annotated[str | None, typer.Argument(help="Print this task's definition, in the keys of a recipe.")] = None,
    output: Output = None,
) -> None:
    """List the built-in tasks with their metrics, sources and licences."""
    from srllm.core.yaml_text import load_yaml
    from srllm.tasks.config import HubDataset, TaskConfig, builtin_tasks

    texts = {task: file.read_text(encoding="utf-8") for task, file in builtin_tasks().items()}
    if name is not None and name not in texts:
        raise InputError(unknown("task", name, texts))
    with results_to(output) as stream:
        if name:
            stream.write(f"name: {name}\n{texts[name]}")
            return
        rows = []
        for task, text in texts.items():
            keys = load_yaml(text)
            hub = HubDataset.model_validate(keys.get("dataset", "none: give it files"))
            metric = keys.get("metric", TaskConfig.model_fields["metric"].default)
            source = f"{hub.path} ({hub.name})" if hub.name else hub.path
            rows.append([task, metric, source, keys.get("license", "not stated"), keys["credit"]])
        print_table(["task", "metric", "Hub dataset", "licence", "makers"], rows, stream, names=5)
