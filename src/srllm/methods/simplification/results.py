"""What became of one sentence, and why."""

from dataclasses import asdict, dataclass, replace
from typing import Any

#: Each flag, with the words that follow a count of the sentences that have it.
FLAGS = {
    "unparsed": "could not be parsed",
    "unrealised": "had a subgraph that could not be put into words",
    "unanswered": "got no usable reply",
    "failed": "got no answer from the server, which the next run asks again",
    "name_invented": "had a name that the generator made up",
    "name_dropped": "had a name that the generator left out",
    "name_changed": "had a name in the graph that the sentence lacks",
    "negation_dropped": "had a negation that the new sentences lack",
    "repaired": "had a graph that needed mending",
    "doubtful_split": "had a split that may change the meaning",
    "trimmed": "had other text in the reply, which was left out",
}


@dataclass(frozen=True, slots=True)
class Part:
    """One subgraph, on one line. ``split`` and ``under`` are those of ``srllm subgraphs``; the rest is AMRS³'s."""

    graph: str
    split: str
    under: str | None = None
    text: str | None = None
    problem: str | None = None
    dropped: tuple[str, ...] = ()
    invented: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Simplification:
    """With a ``problem`` there are no ``sentences``, and ``text`` is the source. A blank source has neither."""

    source: str
    sentences: tuple[str, ...] = ()
    problem: str | None = None
    flags: tuple[str, ...] = ()
    graph: str | None = None
    subgraphs: tuple[Part, ...] = ()
    #: All that a prompted model wrote.
    reply: str | None = None
    #: AMRCoC's five checks, if the model replied.
    checks: dict[str, float] | None = None

    @property
    def text(self) -> str:
        return " ".join(self.sentences) or self.source

    @property
    def dropped(self) -> tuple[str, ...]:
        """The names that some subgraph has and its sentence lacks."""
        return tuple(dict.fromkeys(name for part in self.subgraphs for name in part.dropped))

    @property
    def invented(self) -> tuple[str, ...]:
        """The masks that some sentence has and its subgraph lacks."""
        return tuple(dict.fromkeys(mask for part in self.subgraphs for mask in part.invented))

    def flagged(self, **flags: object) -> "Simplification":
        """With those flags added whose value is true. All stand in the order of ``FLAGS``."""
        raised = {*self.flags, *(flag for flag, value in flags.items() if value)}
        return replace(self, flags=tuple(sorted(raised, key=list(FLAGS).index)))

    def as_row(self) -> dict[str, Any]:
        return {"source": self.source, "text": self.text} | asdict(self)
