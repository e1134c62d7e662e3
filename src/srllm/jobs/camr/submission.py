"""The predict stage: from unlabelled sentences to a submission, by parsing, mending, agents and a vote."""

import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from srllm.core.config import InputPath, InputPaths, as_list
from srllm.core.errors import InputError, ModelError
from srllm.core.logging import inform, progress, warn
from srllm.core.package import VERSION
from srllm.core.reading import digest
from srllm.core.writing import read_record, replace_folder, restore_folder, write_jsonl, write_record, write_text
from srllm.jobs.base import OwnModel, Predictor
from srllm.jobs.camr.agents import Agents, AgentsConfig, Review, ReviewOutcome
from srllm.jobs.camr.parser import (
    TASK,
    CamrParser,
    CamrParserConfig,
    Draft,
    checked_draft,
    graph_as_text,
    names_of,
    open_parser,
    sentences_to_parse,
    system_outputs,
    trained_instruction,
)
from srllm.matching.ensemble import ensemble_camr
from srllm.models.config import LocalSpec, LongDecoding, ModelSpec
from srllm.models.server import ServerModel, ServerSpec
from srllm.parsing.segmentation import SEGMENTER_FILE, Segmenter, load_segmenter
from srllm.structures.camr.checks import LEXICON_FILE, Lexicon, load_lexicon
from srllm.structures.camr.reader import repair_camr
from srllm.structures.camr.sentences import Sentence
from srllm.structures.convert import Target
from srllm.structures.items import UNANSWERED, Item
from srllm.structures.repairs import ADVICE, Finding, Reading
from srllm.tasks.loading import find_files

_GRAPH_FILES: dict[str, Target] = {"tuples.txt": "tuples", "graphs.txt": "camr"}
_IDS_SHOWN = 10
_NO_REPLY = ("overlong", "failed")


@dataclass(frozen=True)
class Voter:
    """One voter's draft for each sentence, and the agents' review of it if they took it."""

    name: str
    drafts: Sequence[Draft]
    #: The sentences for which a model's reply was cut off, or never came.
    cut_off: int = 0
    no_reply: int = 0
    reviews: Sequence[Review | None] | None = None
    #: Why, by the position of each sentence that got no reply.
    errors: Mapping[int, str] = field(default_factory=dict)

    @property
    def final(self) -> list[Draft]:
        reviews = self.reviews or [None] * len(self.drafts)
        return [review.after if review else draft for draft, review in zip(self.drafts, reviews, strict=True)]

    def counts(self) -> dict[str, Any]:
        """How many of its graphs needed each step."""
        read = [draft for draft in self.drafts if draft.graph]
        return {
            "name": self.name,
            "cut_off": self.cut_off,
            "no_reply": self.no_reply,
            "unreadable": len(self.drafts) - len(read),
            "repaired": sum(any(one.settled and one.rule in ADVICE for one in draft.findings) for draft in read),
            "fixed": sum(any(one.settled and one.rule not in ADVICE for one in draft.findings) for draft in read),
            "unsettled": sum(bool(draft.unsettled) for draft in read),
            "findings": dict(Counter(one.rule for draft in read for one in draft.findings).most_common()),
            "agents": None if self.reviews is None else _agent_counts([review for review in self.reviews if review]),
        }


def parsed_by(name: str, parser: CamrParser, sentences: Sequence[Sentence], lexicon: Lexicon | None) -> Voter:
    with progress(f"parsing with {name}", len(sentences)) as advance:
        parses = replace(parser, segmenter=None).parse([sentence.tokens for sentence in sentences], advance)
    drafts = [
        checked_draft(parse.output, Reading(parse.graph, parse.repairs, parse.problem), sentence.tokens, lexicon)
        for parse, sentence in zip(parses, sentences, strict=True)
    ]
    errors = {at: str(one.problem).removeprefix(UNANSWERED) for at, one in enumerate(parses) if one.finish in _NO_REPLY}
    return Voter(name, drafts, sum(parse.finish == "length" for parse in parses), len(errors), errors=errors)


def read_from(name: str, items: Sequence[Item], sentences: Sequence[Sentence], lexicon: Lexicon | None) -> Voter:
    pairs = zip(items, (sentence.tokens for sentence in sentences), strict=True)
    return Voter(name, [checked_draft(item.text, repair_camr(item, words), words, lexicon) for item, words in pairs])


def reviewed(systems: Sequence[Voter], agents: Agents) -> list[Voter]:
    """The graphs of every system go through the loop together."""
    reviews = iter(agents.review([draft for system in systems for draft in system.drafts]))
    return [replace(system, reviews=[next(reviews) for _ in system.drafts]) for system in systems]


def voted(systems: Sequence[Voter], lexicon: Lexicon | None) -> list[Draft]:
    """One draft a sentence. A system without a graph abstains; if all do, the first one's problem stands."""
    chosen = []
    with progress("voting", len(systems[0].drafts)) as advance:
        for drafts in zip(*(system.final for system in systems), strict=True):
            chosen.append(_vote(drafts, lexicon))
            advance(1)
    return chosen


def transcripts(systems: Sequence[Voter], names: Sequence[str]) -> Iterator[Mapping[str, Any]]:
    for system in systems:
        for name, review in zip(names, system.reviews or (), strict=False):
            if review:
                yield {"id": name, "system": system.name, **review.transcript()}


def _vote(drafts: Sequence[Draft], lexicon: Lexicon | None) -> Draft:
    voters, tokens = [draft for draft in drafts if draft.graph], drafts[0].tokens
    if len(voters) < 2:
        return (voters or drafts)[0]
    try:
        graph = ensemble_camr([draft.graph for draft in voters if draft.graph], len(tokens))
    except InputError:
        finding = Finding("too-large", "every graph is too large to vote on, so the first is taken")
        return replace(voters[0], findings=(*voters[0].findings, finding))
    return checked_draft("", Reading(graph), tokens, lexicon)


def _agent_counts(reviews: Sequence[Review]) -> dict[str, Any]:
    outcomes = Counter(review.outcome for review in reviews)
    replies = [turn.reply for review in reviews for turn in review.turns]
    return {
        "taken": len(reviews),
        "changed": sum(review.after.text != review.before.text for review in reviews),
        "outcomes": {outcome.value: outcomes[outcome] for outcome in ReviewOutcome},
        "requests": len(replies),
        "prompt_tokens": sum(reply.prompt_tokens for reply in replies),
        "completion_tokens": sum(reply.completion_tokens for reply in replies),
    }


class Submission(Predictor):
    """Parses unlabelled Chinese sentences with the run's model, and writes the files of a CAMRP submission."""

    #: The sentences to parse, split into words or not, with or without ids.
    input: InputPath
    #: Whether the run's own model keeps to the grammar. By default, a local one does and a server does not.
    grammar: bool | None = None
    #: Further parsers, which vote with the run's own model.
    models: Annotated[list[CamrParserConfig], BeforeValidator(as_list)] = Field(default_factory=list)
    #: Files that other systems wrote for the same sentences, in any CAMR format. They vote too, and pair by id or else
    #: by position.
    outputs: InputPaths = Field(default_factory=list)
    #: A chat model that detects and corrects the errors that are left after the vote.
    agents: AgentsConfig | None = None

    def check(self) -> str:
        sentences = sentences_to_parse(self.input)
        for lexicon in filter(None, (parser.lexicon for parser in self.models)):
            load_lexicon(lexicon)
        if _in_words(sentences, Segmenter()) == sentences:  # else its words are not yet known
            self._outputs(sentences)
        for spec in self.other_models():
            if isinstance(spec, ServerSpec):
                ServerModel(spec).require_key()
        return f"{len(sentences):,} sentences"

    def other_models(self) -> list[ModelSpec]:
        return [section.model for section in (*self.models, self.agents) if section]

    def run(self, own: OwnModel, target: Path, scratch: Path) -> dict[str, Any]:
        inform(f"Predicting {self.input}")
        parser = self._own_parser(own)
        segmenter, lexicon = parser.segmenter or Segmenter(), parser.lexicon
        sentences = _in_words(sentences_to_parse(self.input), segmenter)
        system = parsed_by(own.name, parser, sentences, lexicon)
        systems = [system]
        for config in self.models:  # one at a time, so that only one's weights are in memory
            systems.append(parsed_by(_name(config.model), _parser(config, own.seed, lexicon), sentences, lexicon))
        systems += [read_from(name, items, sentences, lexicon) for name, items in self._outputs(sentences)]
        if self.agents:
            systems = reviewed(systems, Agents(self.agents, lexicon, own.seed))
        drafts = voted(systems, lexicon)

        draft_folder, report = scratch / "submission", _report(self.input, sentences, systems, drafts)
        if unanswered := self._unanswered(own, systems):
            report["unanswered"] = sum(map(len, unanswered.values()))
        _write(draft_folder, sentences, drafts, unanswered)
        write_record(draft_folder / "report.json", report)
        if self.agents:
            write_jsonl(draft_folder / "agents.jsonl", transcripts(systems, names_of(sentences)))
        target.mkdir(exist_ok=True)
        folder = _own_folder(target, self.input)
        incomplete = folder.with_name(f"{folder.name}.incomplete")
        if unanswered:
            replace_folder(draft_folder, incomplete)
            first = unanswered[min(unanswered)][0].rstrip(".")
            raise ModelError(
                f"the submission is not whole, as {report['unanswered']:,} request(s) got no answer. The first was to "
                f"{first}. What there is stands in {incomplete}. The next run asks for them again."
            )
        replace_folder(draft_folder, folder)
        shutil.rmtree(incomplete, ignore_errors=True)
        if missing := [row["id"] for row in report["missing"]]:
            shown = ", ".join(missing[:_IDS_SHOWN]) + (", ..." if len(missing) > _IDS_SHOWN else "")
            warn(f"{len(missing):,} sentence(s) have no graph and will score nothing: {shown}. report.json says why.")
        return report | {"folder": str(folder)}

    def _unanswered(self, own: OwnModel, systems: Sequence[Voter]) -> dict[int, list[str]]:
        """By sentence, the server and its message for each failed request. A local model's context is its own limit."""
        parsers = zip([own.spec, *(config.model for config in self.models)], systems, strict=False)
        errors = [(at, spec, error) for spec, system in parsers for at, error in system.errors.items()]
        if self.agents:
            reviews = (pair for system in systems for pair in enumerate(system.reviews or ()))
            replies = ((at, turn.reply) for at, review in reviews if review for turn in review.turns)
            errors += [
                (at, self.agents.model, one.error or one.finish) for at, one in replies if one.finish in _NO_REPLY
            ]
        messages: dict[int, list[str]] = {}
        for at, spec, error in errors:
            if isinstance(spec, ServerSpec):
                messages.setdefault(at, []).append(f"{spec.name}: {error}")
        return messages

    def _outputs(self, sentences: Sequence[Sentence]) -> list[tuple[str, list[Item]]]:
        return [(str(file), system_outputs(file, sentences, self.input)) for file in find_files(self.outputs)]

    def _own_parser(self, own: OwnModel) -> CamrParser:
        """The run's model, prompted and decoded as when it is scored. Its lexicon and its words serve every voter."""
        learnt, words = own.dataset.folder / LEXICON_FILE, own.dataset.folder / SEGMENTER_FILE
        config = CamrParserConfig(model=own.spec, grammar=self.grammar, decoding=LongDecoding.of(own.decoding))
        parser = _parser(config, own.seed, load_lexicon(learnt) if learnt.is_file() else None)
        instruction = trained_instruction(parser.model) or own.dataset.manifest["tasks"][TASK]["instruction"]
        segmenter = load_segmenter(words) if words.is_file() else parser.segmenter
        return replace(parser, instruction=instruction, segmenter=segmenter)


def _parser(config: CamrParserConfig, seed: int, lexicon: Lexicon | None) -> CamrParser:
    parser = open_parser(config, seed)
    return replace(parser, lexicon=parser.lexicon or lexicon)


def _own_folder(submissions: Path, source: str) -> Path:
    """Each input has a folder of its own, since a shared task has several test sets, and they may share a name."""
    stem = Path(source).stem
    for target in (submissions / stem, submissions / f"{stem}-{digest(source)[:6]}"):
        restore_folder(target)
        if read_record(target / "report.json").get("input", source) == source:
            break
    return target


def _name(spec: ModelSpec) -> str:
    return spec.model_name_or_path if isinstance(spec, LocalSpec) else spec.name


def _write(
    folder: Path, sentences: Sequence[Sentence], drafts: Sequence[Draft], unanswered: Mapping[int, Sequence[str]]
) -> None:
    """A sentence that lacks a voter's or an agent's answer gets the mark that withholds a score, and no graph."""
    results = [
        (None, UNANSWERED + unanswered[at][0]) if at in unanswered else (draft.graph, _problem(draft))
        for at, draft in enumerate(drafts)
    ]
    pairs = list(enumerate(zip(sentences, results, strict=True), 1))
    for name, to in _GRAPH_FILES.items():
        parts = (graph_as_text(graph, sentence, at, to, problem) for at, (sentence, (graph, problem)) in pairs)
        write_text(folder / name, "".join(parts))
    lengths = zip(names_of(sentences), (len(sentence.tokens) for sentence in sentences), strict=True)
    write_text(folder / "max_len.txt", "".join(f"{name}\t{length}\n" for name, length in lengths))


def _problem(draft: Draft) -> str | None:
    return None if draft.graph else draft.findings[0].problem


def _report(
    source: str, sentences: Sequence[Sentence], systems: Sequence[Voter], drafts: Sequence[Draft]
) -> dict[str, Any]:
    named = list(zip(names_of(sentences), drafts, strict=True))
    return {
        "version": VERSION,
        "input": source,
        "sentences": len(drafts),
        "systems": [system.counts() for system in systems],
        "missing": [{"id": name, "problem": _problem(draft)} for name, draft in named if not draft.graph],
        "unsettled": [
            {"id": name, "problems": [finding.problem for finding in draft.unsettled]}
            for name, draft in named
            if draft.graph and draft.unsettled
        ],
    }


def _in_words(sentences: Sequence[Sentence], segmenter: Segmenter) -> list[Sentence]:
    words = segmenter.sentences([sentence.tokens for sentence in sentences])
    return [replace(sentence, tokens=tokens) for sentence, tokens in zip(sentences, words, strict=True)]
