"""The page that a Hub Space shows for this metric."""

import sys
from pathlib import Path

import evaluate
import gradio

HERE = Path(__file__).resolve().parent
sys.path[:0] = map(str, HERE.glob("srllm-*.zip"))
metric = evaluate.load(str(HERE / "camr_coref.py"), keep_in_memory=True)


def score(prediction: str, reference: str) -> dict:
    from srllm import SrllmError

    try:
        return metric.compute(predictions=[prediction], references=[reference])
    except SrllmError as error:
        raise gradio.Error(str(error)) from None


# evaluate's own widget drops empty predictions, and needs a Gradio older than version 4.
page = gradio.Interface(
    score,
    [gradio.Textbox(label="Prediction", lines=8), gradio.Textbox(label="Reference", lines=8)],
    gradio.JSON(label="Result"),
    title="CAMR coreference",
    description=metric.description,
    flagging_mode="never",
)

if __name__ == "__main__":
    page.launch()
