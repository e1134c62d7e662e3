"""``srllm predict``."""

from pathlib import Path
from typing import Annotated

import typer

from srllm.cli.output import Failures, results_to
from srllm.core.errors import InputError
from srllm.core.logging import inform, warn
from srllm.core.reading import unfenced_lines
from srllm.core.table_output import format_like, named_format, require_new_columns, write_table
from srllm.core.tables import Row, column_key, is_table, read_table

_COLUMN = "prediction"


def predict(
    run: Annotated[Path, typer.Argument(help="The folder of a finished Gen-SR run, or of one cell of a study.")],
    file: Annotated[
        Path, typer.Argument(help="A table with the task's input columns, or one text a line; - is standard input.")
    ],
    task: Annotated[
        str | None, typer.Option(help="The task to ask, if the table has the inputs of several of the run's.")
    ] = None,
    condition: Annotated[
        str | None,
        typer.Option(help="What the prompts carry, such as amr, or none for text alone.  [default: as trained]"),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The table to write: .csv, .tsv, .jsonl, .json or .parquet.")
    ] = None,
) -> None:
    """Label new rows with a run's model, and write the same table with a `prediction` column.

    The rows are parsed and prompted as the run's test rows were.
    """
    from srllm.runs.predict import Predicting

    format, predicting = named_format(output) or format_like(file), Predicting(run)
    columns = [column_key(name) for name in predicting.columns]
    if has_columns := is_table(file, columns):
        rows = list(read_table(file, columns))
    else:
        rows = [Row(line, {"text": text}) for line, text in unfenced_lines(file)]
    if not rows:
        raise InputError("has no rows.", file)
    require_new_columns(rows, [_COLUMN], file)
    failures = Failures(file)
    with results_to(output) as stream:
        items = [row if has_columns else row.values["text"] for row in rows]
        answers = predicting.answers(items, str(file), task, condition)
        for row, (value, problem) in zip(rows, answers, strict=True):
            if value is None:
                failures.add(row.line, str(problem))
            elif problem:
                warn(f"{file}:{row.line}: {problem}")
        failures.require_a_result(len(rows))
        write_table(stream, format, rows, {_COLUMN: [answer.value for answer in answers]})
    inform(f"predicted {len(rows) - failures.count:,} of {len(rows):,} rows; {failures.count:,} failed")
