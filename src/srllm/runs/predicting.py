"""The predict stage: a submission for unlabelled sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from srllm.builders.dataset import BuiltDataset
from srllm.core.atomic import replace_folder, restore_folder, write_jsonl, write_text
from srllm.core.console import inform, warn
from srllm.core.digest import digest
from srllm.core.records import read_record, write_record
from srllm.core.version import VERSION
from srllm.methods.camr.agents import Agents
from srllm.methods.camr.config import PredictConfig
from srllm.methods.camr.drafts import Draft
from srllm.methods.camr.files import graph_as_text, names_of, sentences_to_parse, system_outputs
from srllm.methods.camr.parser import TASK, CamrParser, CamrParserConfig, open_parser, trained_instruction
from srllm.methods.camr.prediction import System, parsed_by, read_from, reviewed, transcripts, voted
from srllm.methods.model_section import LongDecoding
from srllm.models.server import ServerModel, ServerSpec
from srllm.models.spec import LocalSpec, ModelSpec
from srllm.runs.folder import RunFolder
from srllm.runs.recipe import Recipe
from srllm.structures.camr.lexicon import LEXICON_FILE, Lexicon, load_lexicon
from srllm.structures.camr.sentences import Sentence
from srllm.structures.conversion import Target
from srllm.structures.items import Item
from srllm.tasks.sources import find_files

_GRAPH_FILES: dict[str, Target] = {"tuples.txt": "tuples", "graphs.txt": "camr"}
_IDS_SHOWN = 10


@dataclass(frozen=True)
class PredictJob:
    """A ``predict`` section with its files read, so that a fault in them shows before any training."""

    config: PredictConfig
    sentences: Sequence[Sentence]
    outputs: Sequence[tuple[str, Sequence[Item]]]

    @property
    def models(self) -> list[ModelSpec]:
        """Those that it needs beside the run's own."""
        return [section.model for section in (*self.config.models, self.config.agents) if section]


def prepare_prediction(config: PredictConfig) -> PredictJob:
    sentences = sentences_to_parse(config.input)
    for lexicon in filter(None, (parser.lexicon for parser in config.models)):
        load_lexicon(lexicon)
    outputs = [(str(file), system_outputs(file, sentences, config.input)) for file in find_files(config.outputs)]
    job = PredictJob(config, sentences, outputs)
    for spec in job.models:
        if isinstance(spec, ServerSpec):
            ServerModel(spec).require_key()
    return job


def predict(
    job: PredictJob, recipe: Recipe, own: tuple[str, ModelSpec], dataset: BuiltDataset, folder: RunFolder
) -> dict[str, Any]:
    """Write the submission with the run's ``own`` name and model, and give its report and ``folder``."""
    inform(f"Predicting {job.config.input}")
    system, lexicon = _own_system(job, recipe, own, dataset)
    systems = [system]
    for config in job.config.models:  # one at a time, so that only one's weights are in memory
        systems.append(parsed_by(_name(config.model), _parser(config, recipe, lexicon), job.sentences, lexicon))
    systems += [read_from(name, items, job.sentences, lexicon) for name, items in job.outputs]
    if job.config.agents:
        systems = reviewed(systems, Agents(job.config.agents, lexicon, recipe.seed))
    drafts = voted(systems, lexicon)

    draft_folder, report = folder.scratch / "submission", _report(job, systems, drafts)
    _write(draft_folder, job.sentences, drafts)
    write_record(draft_folder / "report.json", report)
    if job.config.agents:
        write_jsonl(draft_folder / "agents.jsonl", transcripts(systems, names_of(job.sentences)))
    folder.submissions.mkdir(exist_ok=True)
    target = _own_folder(folder.submissions, job.config.input)
    replace_folder(draft_folder, target)
    if missing := [row["id"] for row in report["missing"]]:
        shown = ", ".join(missing[:_IDS_SHOWN]) + (", ..." if len(missing) > _IDS_SHOWN else "")
        warn(f"{len(missing):,} sentence(s) have no graph and will score nothing: {shown}. report.json says why.")
    return report | {"folder": str(target)}


def _own_folder(submissions: Path, source: str) -> Path:
    """Each input has a folder of its own, since a shared task has several test sets, and they may share a name."""
    stem = Path(source).stem
    for target in (submissions / stem, submissions / f"{stem}-{digest(source)[:6]}"):
        restore_folder(target)
        if read_record(target / "report.json").get("input", source) == source:
            break
    return target


def _own_system(
    job: PredictJob, recipe: Recipe, own: tuple[str, ModelSpec], dataset: BuiltDataset
) -> tuple[System, Lexicon | None]:
    """The model is prompted and decoded as it is when it is scored. Its lexicon checks every system's graphs."""
    name, spec = own
    decoding = LongDecoding.of(recipe.eval.decoding)
    learnt = dataset.folder / LEXICON_FILE
    config = CamrParserConfig(model=spec, grammar=job.config.grammar, decoding=decoding)
    parser = _parser(config, recipe, load_lexicon(learnt) if learnt.is_file() else None)
    instruction = trained_instruction(parser.model) or dataset.manifest["tasks"][TASK]["instruction"]
    return parsed_by(name, replace(parser, instruction=instruction), job.sentences, parser.lexicon), parser.lexicon


def _parser(config: CamrParserConfig, recipe: Recipe, lexicon: Lexicon | None) -> CamrParser:
    parser = open_parser(config, recipe.seed)
    return replace(parser, lexicon=parser.lexicon or lexicon)


def _name(spec: ModelSpec) -> str:
    return spec.model_name_or_path if isinstance(spec, LocalSpec) else spec.name


def _write(folder: Path, sentences: Sequence[Sentence], drafts: Sequence[Draft]) -> None:
    pairs = list(enumerate(zip(sentences, drafts, strict=True), 1))
    for name, to in _GRAPH_FILES.items():
        parts = (graph_as_text(draft.graph, sentence, at, to, _problem(draft)) for at, (sentence, draft) in pairs)
        write_text(folder / name, "".join(parts))
    lengths = zip(names_of(sentences), (len(sentence.tokens) for sentence in sentences), strict=True)
    write_text(folder / "max_len.txt", "".join(f"{name}\t{length}\n" for name, length in lengths))


def _problem(draft: Draft) -> str | None:
    return None if draft.graph else draft.findings[0].problem


def _report(job: PredictJob, systems: Sequence[System], drafts: Sequence[Draft]) -> dict[str, Any]:
    named = list(zip(names_of(job.sentences), drafts, strict=True))
    return {
        "version": VERSION,
        "input": job.config.input,
        "sentences": len(drafts),
        "systems": [system.counts() for system in systems],
        "missing": [{"id": name, "problem": _problem(draft)} for name, draft in named if not draft.graph],
        "unsettled": [
            {"id": name, "problems": [finding.problem for finding in draft.unsettled]}
            for name, draft in named
            if draft.graph and draft.unsettled
        ],
    }
