"""``srllm tasks`` and ``srllm synthesize``."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from srllm.api.arguments import from_options, given, model_setting
from srllm.api.printing import print_table
from srllm.cli.options import ApiKeyEnv, Concurrency, ExtraBody, MaxNewTokens, ModelName, Server
from srllm.cli.output import Output, results_to
from srllm.core.errors import InputError, ModelError, unknown
from srllm.core.logging import inform, progress, warn


def tasks(
    name: Annotated[str | None, typer.Argument(help="Print this task's definition, in the keys of a recipe.")] = None,
    output: Output = None,
) -> None:
    """List the built-in tasks with their metrics, sources and licences."""
    from srllm.core.config import load_yaml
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
            rows.append([task, metric, source, keys.get("license", "not stated"), keys.get("credit", "not stated")])
        print_table(["task", "metric", "Hub dataset", "licence", "makers"], rows, stream, names=5)


def synthesize(
    model: ModelName = None,
    server: Server = None,
    api_key_env: ApiKeyEnv = None,
    concurrency: Concurrency = None,
    extra_body: ExtraBody = None,
    max_new_tokens: MaxNewTokens = None,
    rows: Annotated[
        int | None, typer.Option(help="Rows to write, shared among the fallacies.  [default: 10000]")
    ] = None,
    themes: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own themes, one a line.")] = None,
    exclude: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A table of arguments not to copy, such as the test split. May be repeated."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Another seed gives other rows.  [default: 0]")] = None,
    output: Output = None,
) -> None:
    """Have a model write training rows for the built-in task of naming logical fallacies."""
    from srllm.jobs.gen_sr import synthesis

    if (setting := model_setting(model, server, api_key_env, concurrency, extra_body)) is None:
        raise InputError("name the model that writes the rows. Add --model ID.")
    decoding = given(max_new_tokens=max_new_tokens)
    config = from_options(synthesis.SynthesisConfig, model=setting, rows=rows, seed=seed, decoding=decoding)
    topics = synthesis.read_themes(themes)
    excluded = [text for path in exclude or [] for text in synthesis.read_arguments(path)]
    with results_to(output) as stream, progress("writing arguments", config.rows) as advance:
        result = synthesis.synthesize(config, topics, excluded, advance)
        dropped = f"dropped {result.dropped.total():,} replies" + _listed(result.dropped)
        if not result.rows:
            raise ModelError(f"no reply could be used: {dropped}. Try a larger model, or raise --max-new-tokens.")
        for row in result.rows:
            print(json.dumps(row, ensure_ascii=False), file=stream)
    inform(f"wrote {len(result.rows):,} of {config.rows:,} rows, all model-labelled; {dropped}")
    if result.missing:
        warn(f"rows are missing after {synthesis.TRIES_PER_ROW} tries each{_listed(result.missing)}.")


def _listed(counts: Counter[str]) -> str:
    return f" ({', '.join(f'{name}: {count:,}' for name, count in counts.most_common())})" if counts else ""
