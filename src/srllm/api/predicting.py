"""The rows that ``Run.predict`` takes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from srllm.api.arguments import file_path, is_one, listed, reported
from srllm.core.errors import InputError
from srllm.core.process import process_kept
from srllm.core.tables import Row, keyed_row, read_table
from srllm.runs.predict import Predicting
from srllm.structures.values import cell_text


def predict(run: Path, rows: Any, task: str | None, condition: str | None) -> Any:
    predicting = Predicting(run)
    if isinstance(rows, Path):
        source, items = str(rows), list[Row | str](read_table(file_path(rows, "rows"), predicting.columns))
    else:
        source, items = "`rows`", [_row(item, at) for at, item in enumerate(_items(rows))]
    with process_kept():
        found = reported("rows", predicting.answers(items, source, task, condition))
    return found[0] if _is_one_row(rows) and not isinstance(rows, Path) else found


def _is_one_row(rows: Any) -> bool:
    return any(map(is_one, rows.values())) if isinstance(rows, Mapping) else is_one(rows)


def _items(rows: Any) -> list[Any]:
    if hasattr(rows, "column_names") and isinstance(rows, Mapping):
        raise InputError(f"`rows` is a DatasetDict. Pass one of its splits: {', '.join(rows)}.")
    if _is_one_row(rows):
        return [rows]
    if isinstance(rows, Mapping):
        if len({len(column) for column in rows.values()}) > 1:
            raise InputError("the columns of `rows` differ in length. For one row, pass a list of one dict.")
        return [dict(zip(rows, cells, strict=True)) for cells in zip(*rows.values(), strict=True)]
    if hasattr(rows, "to_list") and hasattr(rows, "column_names"):
        return rows.to_list()
    if hasattr(rows, "columns"):
        return rows.astype(object).where(rows.notna(), None).to_dict("records")
    return listed(rows, "rows")


def _row(item: Any, at: int) -> Row | str:
    if not isinstance(item, Mapping):
        return cell_text(item, f"rows[{at}]")
    cells = {str(name): cell.tolist() if hasattr(cell, "tolist") else cell for name, cell in item.items()}
    return keyed_row(cells, "`rows`", at + 1)
