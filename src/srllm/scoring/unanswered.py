"""Rows that a server did not answer. They are not the model's errors, so no score is made from them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from srllm.core.errors import ModelError
from srllm.data.dataset import Prediction

_MESSAGES_KEPT = 3
_TOO_LONG = "the prompt is too long for the server. Shorten it, or set `overlong: skip` to score its row as wrong."


class WithheldError(ModelError):
    """Raised once all that could be scored has been saved."""

    def __init__(self, withheld: Sequence[Mapping[str, Any]], rest: object = None) -> None:
        """``rest`` is the file that has any other scores."""
        others = f" So {'is' if len(withheld) == 2 else 'are'} {len(withheld) - 1:,} more." if withheld[1:] else ""
        saved = f" Any other scores are in {rest}." if rest else ""
        super().__init__(f"{why_withheld(withheld[0])}{others}{saved} The next run asks for those rows again.")


def refusing_overlong(prediction: Prediction) -> Prediction:
    """A server tells only by its answer that a prompt is too long, where a local model's rows are checked first."""
    if prediction.get("fault") != "overlong" and "overlong" not in prediction.get("faults", ()):
        return prediction
    return prediction | {"fault": "failed", "error": f"{_TOO_LONG} It said: {_message(prediction)}"}


def unanswered(lines: Sequence[Prediction]) -> dict[str, Any] | None:
    """If any of a trial's rows lack an answer: how many, of how many, and the commonest messages."""
    messages = Counter(_message(line) for line in lines if line.get("fault") == "failed")
    errors = [message for message, _ in messages.most_common(_MESSAGES_KEPT)]
    return {"rows": len(lines), "unanswered": messages.total(), "errors": errors} if messages else None


def why_withheld(trial: Mapping[str, Any]) -> str:
    name = f"{trial['model']} on {trial['task']} ({trial['condition']})"
    name += f" in {trial['run']}" if "run" in trial else ""
    counts = f"{trial['unanswered']:,} of its {trial['rows']:,} rows got no answer"
    return f"The score of {name} is withheld, as {counts}: {trial['errors'][0].rstrip('.')}."


def _message(line: Prediction) -> str:
    found = (line.get("error"), line.get("problem"), *line.get("problems", ())[-1:])
    return next((str(message) for message in found if message), "no reason was saved")
