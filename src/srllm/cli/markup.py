"""Tables and notes as plain text, Markdown or LaTeX. Whatever they hold is text, and is escaped."""

import re
from collections.abc import Sequence
from typing import TextIO

from srllm.cli.output import print_table
from srllm.runs.report.tables import Table

_LATEX = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum"}
_LATEX |= {"<": "textless", ">": "textgreater", "|": "textbar"}


def _write_text(tables: Sequence[Table], notes: Sequence[str], stream: TextIO) -> None:
    for number, table in enumerate(tables):
        print("\n" * bool(number) + table.caption, end="\n\n", file=stream)
        header, *rows = ([_one_line(cell) for cell in row] for row in [table.header, *table.rows])
        print_table(header, rows, stream, names=table.names)
    if notes:
        print("", *notes, sep="\n", file=stream)


def _write_markdown(tables: Sequence[Table], notes: Sequence[str], stream: TextIO) -> None:
    blocks = []
    for table in tables:
        header, *rows = (f"| {' | '.join(map(_markdown, row))} |" for row in [table.header, *table.rows])
        rule = "|" + "---|" * table.names + "--:|" * (len(table.header) - table.names)
        blocks += [_markdown(table.caption), "\n".join([header, rule, *rows])]
    print(*blocks, *map(_markdown, notes), sep="\n\n", file=stream)


def _write_latex(tables: Sequence[Table], notes: Sequence[str], stream: TextIO) -> None:
    print(r"% Needs \usepackage{booktabs}", file=stream)
    for number, table in enumerate(tables):
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in [table.header, *table.rows])
        columns = "l" * table.names + "r" * (len(table.header) - table.names)
        caption = _latex(" ".join([f"{table.caption}.", *([] if number else notes)]))
        body = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        lines = [r"\begin{table*}", r"\centering", r"\small", *body, r"\end{tabular}", rf"\caption{{{caption}}}"]
        print(*lines, r"\end{table*}", sep="\n", file=stream)


WRITERS = {"text": _write_text, "markdown": _write_markdown, "latex": _write_latex}


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _markdown(text: str) -> str:
    """An underscore within a word, and brackets that make no link, mean nothing and stay readable."""
    return re.sub(r"[\\`*|<>&~$]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[])", r"\\\g<0>", _one_line(text))


def _latex(text: str) -> str:
    return re.sub(
        r"[\\~^<>|&%$#_{}]",
        lambda sign: rf"\{_LATEX[sign[0]]}{{}}" if sign[0] in _LATEX else rf"\{sign[0]}",
        _one_line(text),
    )
