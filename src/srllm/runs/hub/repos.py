"""A run's dataset and its model, each as the files and the card of a repo."""

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from srllm.core.config import is_repo_id, split_revision
from srllm.core.errors import InputError, option
from srllm.core.logging import inform, warn
from srllm.core.reading import read_text
from srllm.core.writing import MANIFEST, read_record, write_text
from srllm.jobs.registry import JOBS
from srllm.models import checkpoint
from srllm.models.chat_template import ChatFormat
from srllm.models.config import LocalSpec
from srllm.runs.folder import RunFolder
from srllm.runs.hub.cards import CARD, PLACE_OF_SCORES, Card, results_of, section, verdicts_of, with_scores
from srllm.runs.hub.checks import (
    FinishedRun,
    hub_licences,
    impersonal,
    impersonal_by_task,
    impersonal_text,
    shown_recipe,
)
from srllm.runs.hub.client import Content, Upload, as_json
from srllm.runs.hub.example import example_lines
from srllm.runs.recipe import HubConfig
from srllm.runs.systems import TUNED
from srllm.runs.train import training_rows

#: These quote the user's files and servers, to help with mending them.
_FOR_THE_USER = ("fallback_examples", "seen_examples")
_ADAPTER = "adapter_config.json"
#: Only these go, so that nothing that was left in the folder does.
_MODEL_FILES = (
    *("*.safetensors", "*.safetensors.index.json", "config.json", "*_config.json"),
    *("tokenizer.json", "vocab.*", "merges.txt", "added_tokens.json", "special_tokens_map.json", "*.model"),
    *("*.tiktoken", "*.jinja", "additional_chat_templates/*.jinja"),
    *("configuration_*.py", "modeling_*.py", "tokenization_*.py", "LICENSE*", "NOTICE*"),
)
#: The folder's card names no repo, and the trainer's arguments are a pickle that is full of this machine's paths.
_NEVER_PUSHED = (CARD, "training_args.bin")


def check_rows_may_go(reasons: Sequence[str], repo: str, *, allowed: bool) -> None:
    if not reasons:
        return
    if not allowed:
        raise InputError(
            f"not pushing the dataset {repo}, whose source may forbid it. {'; '.join(reasons)}. State an open "
            "`license` if it has one; if you have the right to pass these rows on, add "
            f"{option('allow_restricted', True)} (in a recipe, `hub.allow_restricted: true`)."
        )
    warn(f"{repo} gets rows whose source may forbid it. {'; '.join(reasons)}.")


def dataset_upload(run: FinishedRun, repo: str) -> Upload:
    dataset, public = run.dataset, run.dataset.for_publishing(run.folder.scratch / "published")
    manifest = public.manifest
    if private := [name for name in dataset.manifest.get("columns", []) if name not in manifest["columns"]]:
        inform(f"Not pushing the columns that the recipe does not use: {', '.join(private)}.")
    report = {
        task: {key: value for key, value in found.items() if key not in _FOR_THE_USER}
        for task, found in manifest["report"].items()
    }
    for found in report.values():
        if "signature" in found:  # it names an encoder, which may be a folder
            found["signature"] = impersonal_text(found["signature"], manifest)
    record = manifest | {"tasks": impersonal_by_task(manifest["tasks"]), "report": impersonal_by_task(report)}
    built = Card.read(impersonal_text(read_text(dataset.folder / CARD), manifest), str(dataset.folder / CARD))
    recipe = shown_recipe({key: run.recipe.get(key) for key in ("output_dir", "seed", "data")}, repo)
    licences = hub_licences(manifest["tasks"].values())
    card = Card(built.metadata, f"{built.body.rstrip()}\n\n{section('dataset', repo=repo, recipe=recipe)}\n")
    card = card.with_metadata({"license": licences[0] if len(licences) == 1 else licences})
    splits = filter(None, map(public.file, manifest["splits"]))
    files = {path.relative_to(public.folder).as_posix(): path for path in splits}
    return Upload("dataset", repo, card, record, files | {name: dataset.folder / name for name in manifest["assets"]})


def check_base_is_named(model: Mapping[str, Any], hub: HubConfig) -> None:
    """``model`` is the recipe's section."""
    if model.get("use_peft") and not hub.merged and _base_on_hub(model, hub.base_model) is None:
        raise InputError(
            f"the adapter's base, {model['model_name_or_path']}, is a folder that others do not have. Give its Hub id "
            f"with {option('base_model')}, or push whole weights with {option('merged', True)} "
            "(in a recipe, `hub.base_model` or `hub.merged`)."
        )


def model_upload(run: FinishedRun, repo: str, hub: HubConfig) -> Upload:
    folder, trained = run.folder.model, _trained(run)
    model = trained["settings"]["model"]
    check_base_is_named(model, hub)
    commit = trained.get("provenance", {}).get("base_commit")
    base, revision = _base_on_hub(model, hub.base_model) or (None, None)
    revision = commit or revision
    is_adapter = (folder / _ADAPTER).is_file()
    files = _own_files(folder, run.dataset.manifest["assets"])
    merge = None
    if is_adapter and hub.merged:
        files = {name: content for name, content in files.items() if not name.startswith("adapter_")}
        merge = functools.partial(_merged_files, run, model, commit)
    elif is_adapter:
        files[_ADAPTER] = _config(folder / _ADAPTER, base_model_name_or_path=base, revision=revision)
    if _is_encoder_parser(trained) and run.restrictions and not hub.allow_restricted:
        raise InputError(
            f"not pushing the parser {repo}, whose config lists the words and concepts of rows whose source may forbid "
            f"it. {'; '.join(run.restrictions)}. If you have the right, add {option('allow_restricted', True)}."
        )
    withheld = _withheld(run, hub)
    files |= {name: folder / name for name in run.dataset.manifest["assets"] if name not in withheld}
    record = _impersonal_record(trained)
    form = "merged" if merge else "adapter" if is_adapter else "full"
    if not _is_scored(run, record):
        warn(f"{run.folder.model} has not been scored, so its card has no scores. `srllm eval` scores it.")
    origin = {"base": base, "revision": revision, "withheld": withheld, "repo": repo}
    return Upload(
        "model", repo, _card(run, repo.partition("/")[2], record, form, origin, hub.dataset), record, files, merge
    )


def write_own_card(folder: RunFolder) -> None:
    """Give the model in a run's folder the card that a push would. It stays as it is if the rows have since changed."""
    try:
        record = _trained(run := FinishedRun.open(folder))
    except InputError:
        return
    base, revision = _base_on_hub(record["settings"]["model"], None) or (None, None)
    revision = record.get("provenance", {}).get("base_commit") or revision
    form = "adapter" if (folder.model / _ADAPTER).is_file() else "full"
    origin: dict[str, Any] = {"base": base, "revision": revision, "withheld": [], "repo": "."}
    path = folder.path.resolve()
    card = _card(
        run,
        f"{path.parent.name}, {path.name}" if folder.is_cell else path.name,
        _impersonal_record(record),
        form,
        origin,
        None,
    )
    # A draft beside the weights would change the model's fingerprint, if a killed run left it there.
    write_text(draft := folder.scratch / CARD, str(card))
    draft.replace(folder.model / CARD)


def _impersonal_record(record: dict[str, Any]) -> dict[str, Any]:
    return record | {"tasks": impersonal_by_task(record["tasks"]), "settings": impersonal(record["settings"])}


def _is_scored(run: FinishedRun, record: Mapping[str, Any]) -> bool:
    return read_record(run.folder.results).get("training") == record["training"]


def _trained(run: FinishedRun) -> dict[str, Any]:
    """The model's record, if the run's dataset and recipe are still those that it was trained by."""
    record = read_record(run.folder.model / MANIFEST)
    if not record:
        raise InputError("has no trained model to push. Run `srllm train`, or push the dataset alone.", run.folder.path)
    rows = training_rows(run.dataset)
    if record.get("provenance", {}).get("rows", rows) != rows or record["tasks"].keys() != _tasks(run).keys():
        problem = "was trained on other rows than the run now has, so its card would be wrong. Run its recipe again."
        raise InputError(problem, run.folder.model)
    if not any(run.folder.model.glob("*.safetensors")):
        raise InputError("has lost its weights. Delete the folder, and run the recipe again.", run.folder.model)
    # A licence may be corrected without training again, and the dataset has the last word on it.
    stated = {name: {key: task.get(key) for key in ("credit", "license")} for name, task in _tasks(run).items()}
    return record | {"tasks": {name: task | stated[name] for name, task in record["tasks"].items()}}


def _tasks(run: FinishedRun) -> dict[str, Any]:
    return run.dataset.manifest["tasks"]


def _base_on_hub(model: Mapping[str, Any], named: str | None) -> tuple[str, str | None] | None:
    name = model["model_name_or_path"]
    if Path(name).is_absolute():
        return split_revision(named) if named else None
    if named:
        fix = f"Remove {option('base_model')} (`hub.base_model`)."
        raise InputError(f"the base model, {name}, is already a Hub id. {fix}")
    return split_revision(name, model.get("model_revision"))


def _own_files(folder: Path, assets: list[str]) -> dict[str, Content]:
    found = {file.relative_to(folder).as_posix(): file for kind in _MODEL_FILES for file in folder.glob(kind)}
    known = {*(name.partition("/")[0] for name in found), *assets, *_NEVER_PUSHED, MANIFEST}
    if others := sorted(file.name for file in folder.iterdir() if file.name not in known):
        warn(f"not pushing what is no part of a model: {', '.join(others)}.")
    return {name: _config(file) if name.endswith("config.json") else file for name, file in found.items()}


def _config(file: Path, **changes: Any) -> bytes:
    """Only what is named as a place is cleaned, because a token may look like a path."""
    try:
        settings = json.loads(read_text(file))
    except ValueError:
        raise InputError("is damaged. Delete the model's folder, and run the recipe again.", file) from None
    return as_json(_without_places(settings) | changes)


def _without_places(settings: dict[str, Any]) -> dict[str, Any]:
    places = {key: value for key, value in settings.items() if key.endswith(("_path", "_file", "_dir"))}
    parts = {key: _without_places(value) for key, value in settings.items() if isinstance(value, dict)}
    return settings | parts | impersonal(places)


def _merged_files(run: FinishedRun, model: Mapping[str, Any], commit: str | None) -> dict[str, Content]:
    target = run.folder.scratch / "merged"
    save_merged(run.folder.model, model, commit, target)
    return _own_files(target, [])


def _withheld(run: FinishedRun, hub: HubConfig) -> list[str]:
    """The files beside the weights, such as a lexicon, hold parts of the corpus as they stand."""
    assets = run.dataset.manifest["assets"]
    if not assets or hub.allow_restricted or not run.restrictions:
        return []
    warn(
        f"not pushing {', '.join(assets)}, made from rows whose source may forbid it. {'; '.join(run.restrictions)}. "
        f"If you have the right, add {option('allow_restricted', True)}."
    )
    return assets


def _card(
    run: FinishedRun, name: str, record: dict[str, Any], form: str, origin: dict[str, Any], dataset: str | None
) -> Card:
    manifest, base = run.dataset.manifest, origin["base"]
    is_seq2seq, is_encoder = _is_seq2seq(run.folder.model), _is_encoder_parser(record)
    first, task = next(iter(record["tasks"].items()))
    trained = [one["structure"] for one in manifest["counts"] if (one["split"], one["task"]) == ("train", first)]
    body = section(
        "model",
        name=name,
        example=example_lines(first, task, trained, run.recipe["data"]),
        parser=run.recipe["data"].get("parser"),
        verdicts=verdicts_of(run.folder, record["tasks"]) if _is_scored(run, record) else "",
        record=record,
        form=form,
        parses=next(filter(None, map(JOBS[manifest["builder"]].parses.get, record["tasks"])), None),
        is_seq2seq=is_seq2seq,
        is_encoder=is_encoder,
        counts=[count for count in manifest["counts"] if count["split"] != "test"],
        report=impersonal_by_task(manifest["report"]),
        dataset=dataset,
        scores=PLACE_OF_SCORES,
        recipe=shown_recipe(run.recipe | record["settings"], name),
        **origin,
    )
    sources = [dataset, *(task.get("source") for task in record["tasks"].values())]
    metadata = {
        "library_name": "peft" if form == "adapter" else "transformers",
        "pipeline_tag": None if is_seq2seq or is_encoder else "text-generation",
        "base_model": base,
        "base_model_relation": base and ("adapter" if form == "adapter" else "finetune"),
        "language": JOBS[manifest["builder"]].language,
        "datasets": [source for source in dict.fromkeys(sources) if source and is_repo_id(source)],
        "tags": ["srllm", manifest["builder"].replace("_", "-")],
    }
    card = Card({}, f"\n{body}\n").with_metadata(metadata)
    if not _is_scored(run, record):
        return card
    scored = read_record(run.folder.results)
    has_these_rows = scored["dataset"]["splits"].get("test") == manifest["splits"].get("test")
    results = results_of(run.folder, TUNED, record["tasks"], dataset if has_these_rows else None)
    return with_scores(card, name, results)


def _is_seq2seq(folder: Path) -> bool:
    is_adapter = (folder / _ADAPTER).is_file()
    settings = json.loads(_config(folder / (_ADAPTER if is_adapter else "config.json")))
    return settings.get("task_type") == "SEQ_2_SEQ_LM" or bool(settings.get("is_encoder_decoder"))


def save_merged(adapter: Path, model: Mapping[str, Any], base_commit: str | None, target: Path) -> None:
    """Save weights and configs, and no tokenizer. ``model`` is the section of the recipe that trained the adapter.

    The sum is taken in float32 on the CPU, whatever the base was quantized to, and stored in the recipe's ``dtype``.
    """
    inform("Merging the adapter into its base.")
    spec = LocalSpec(
        model_name_or_path=str(adapter), dtype="float32", trust_remote_code=model.get("trust_remote_code", False)
    )
    source = checkpoint.checkpoint_of(spec)
    if source.base and base_commit:
        source = replace(source, base=replace(source.base, revision=base_commit))
    network = checkpoint.load_for_inference(source, spec, on_cpu=True)
    if not network.config.is_encoder_decoder:
        checkpoint.stop_at(network.generation_config, ChatFormat(checkpoint.load_tokenizer(source)).stop_id)
    if model.get("dtype") in ("bfloat16", "float16"):
        network.to(getattr(torch, model["dtype"]))
    with checkpoint.as_model_error(str(adapter), "save the merged weights of"):
        network.save_pretrained(target)


def _is_encoder_parser(record: Mapping[str, Any]) -> bool:
    return "expressible" in record["training"]
