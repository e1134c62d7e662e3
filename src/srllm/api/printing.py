"""Tables and a run's results as text, Markdown, LaTeX and a notebook's HTML, for commands and for ``repr``."""

import html
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TextIO

from srllm.core.logging import visible
from srllm.core.templates import as_text
from srllm.runs.report import answers, tables
from srllm.runs.report.tables import Table, submission_table

_BREAKS = str.maketrans({"\n": r"\n", "\t": r"\t"})
_LATEX = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum"}
_LATEX |= {"<": "textless", ">": "textgreater", "|": "textbar"}
_LATEX_SIGNS = {"±": r"$\pm$", "†": r"$^\dagger$", "‡": r"$^\ddagger$", "§": r"$^\S$"}
_METRICS_ON_A_LINE = 4
_WIDTH = 100


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], stream: TextIO, *, names: int = 1) -> None:
    """Print text as it is, never as markup and never cut. Columns after the first ``names`` are aligned right."""
    from rich.cells import cell_len

    header, *rows = ([visible(cell).translate(_BREAKS) for cell in row] for row in [header, *rows])
    widths = [max(cell_len(row[column]) for row in [header, *rows]) for column in range(len(header))]
    for row in [header, ["-" * width for width in widths], *rows]:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [cell + gaps[column] if column < names else gaps[column] + cell for column, cell in enumerate(row)]
        print("  ".join(cells).rstrip(), file=stream)


def _write_text(shown: Sequence[Table], notes: Sequence[str], stream: TextIO, answer: Sequence[str] = ()) -> None:
    for number, table in enumerate(shown):
        print("\n" * bool(number) + table.caption, end="\n\n", file=stream)
        header, *rows = ([_one_line(cell) for cell in row] for row in [table.header, *table.rows])
        print_table(header, rows, stream, names=table.names)
    if notes:
        print("", *notes, sep="\n", file=stream)
    _print_answer(answer, stream)


def _print_answer(paragraphs: Sequence[str], stream: TextIO) -> None:
    """An interval stays on one line, and so does a command."""
    for paragraph in paragraphs:
        prose, *commands = visible(paragraph).split("\n")
        prose = re.sub(r"(\[[-+\d.e]+,) ", "\\1\0", prose)
        lines = textwrap.wrap(prose, _WIDTH, break_long_words=False, break_on_hyphens=False)
        print(
            "", *(line.replace("\0", " ") for line in lines), *(f"  {one}" for one in commands), sep="\n", file=stream
        )


def _write_markdown(shown: Sequence[Table], notes: Sequence[str], stream: TextIO, answer: Sequence[str] = ()) -> None:
    blocks = []
    for table in shown:
        header, *rows = (f"| {' | '.join(row)} |" for row in _marked_up(table, as_text, "**{}**"))
        rule = "|" + "---|" * table.names + "--:|" * (len(table.header) - table.names)
        blocks += [as_text(f"{table.caption}."), "\n".join([header, rule, *rows])]
    print(*blocks, *map(as_text, [*notes, *answer]), sep="\n\n", file=stream)


def _write_latex(shown: Sequence[Table], notes: Sequence[str], stream: TextIO, answer: Sequence[str] = ()) -> None:
    """What is said to the author, and not to the paper's reader, is in comments."""
    print(r"% Needs \usepackage{booktabs}", file=stream)
    for table in shown:
        cells = _marked_up(table, _latex, r"\textbf{{{}}}")
        # A [ or a * that opens a row would be read as an argument of the line break before it.
        header, *rows = ("{}" * row[0].startswith(("[", "*")) + " & ".join(row) + r" \\" for row in cells)
        columns = "l" * table.names + "r" * (len(table.header) - table.names)
        body = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        lines = [r"\begin{table*}", r"\centering", r"\small", *body, r"\end{tabular}"]
        print(*lines, rf"\caption{{{_latex(table.caption)}.}}", r"\end{table*}", sep="\n", file=stream)
    for remark in [*notes, *answer]:
        print(f"% {_one_line(remark)}", file=stream)


def _marked_up(table: Table, escaped: Callable[[str], str], bold: str) -> list[list[str]]:
    """The header and the rows. Of a bold cell, it is the first figure that is stressed."""
    rows = [[escaped(cell) for cell in row] for row in table.rows]
    for at, column in table.bold:
        rows[at][column] = re.sub(r"[\d.,]+", lambda figure: bold.format(figure[0]), rows[at][column], count=1)
    return [list(map(escaped, table.header)), *rows]


WRITERS = {"text": _write_text, "markdown": _write_markdown, "latex": _write_latex}


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _latex(text: str) -> str:
    escaped = re.sub(
        r"[\\~^<>|&%$#_{}]",
        lambda sign: rf"\{_LATEX[sign[0]]}{{}}" if sign[0] in _LATEX else rf"\{sign[0]}",
        _one_line(text),
    )
    signed = re.sub(r"(?:^|(?<=[ \[]))-(?=\d)", "$-$", escaped)  # a minus, not a hyphen
    return signed.translate(str.maketrans(_LATEX_SIGNS))


def as_html(shown: Sequence[Table], notes: Sequence[str] = (), answer: Sequence[str] = ()) -> str:
    """For a notebook, which styles it. The classes keep MathJax from reading a ``$`` in a user's text."""

    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

    blocks = [f"<p>{html.escape(paragraph)}</p>" for paragraph in answer]
    blocks += [
        f"<p>{html.escape(table.caption)}</p><table><thead>{line('th', table.header)}</thead>"
        f"<tbody>{''.join(line('td', row) for row in table.rows)}</tbody></table>"
        for table in shown
    ]
    blocks += [f"<p>{html.escape(note)}</p>" for note in notes]
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def run_tables(results: Mapping[str, Any]) -> list[Table]:
    """What :func:`print_run` shows, for a page on which a table may be as wide as it needs."""
    shown = []
    if scores := results.get("scores"):
        names = tables.name_columns(scores)
        metrics = list(dict.fromkeys(metric for score in scores for metric in score["metrics"]))
        shown.append(tables.scores_table(scores, names, metrics, faults=True))
        if results["comparisons"]:
            shown.append(tables.differences_table(results["comparisons"], names))
    return shown + ([submission_table(results["submission"])] if "submission" in results else [])


def print_run(results: Mapping[str, Any], stream: TextIO) -> None:
    if "scores" in results:
        print_results(results, stream)
    if "submission" in results:
        print_submission(results["submission"], stream, after_scores="scores" in results)


def print_results(results: Mapping[str, Any], stream: TextIO) -> None:
    scores = results["scores"]
    names = tables.name_columns(scores)
    metrics = list(dict.fromkeys(metric for score in scores for metric in score["metrics"]))
    print(f"{tables.scores_caption(scores)}\n", file=stream)
    if len(metrics) > _METRICS_ON_A_LINE:
        _print_many_metrics(scores, names, stream)
    else:
        print_whole(tables.scores_table(scores, names, metrics, faults=True), stream)
    if results["comparisons"]:
        differences = tables.differences_table(results["comparisons"], names)
        print(f"\n{differences.caption}\n", file=stream)
        print_whole(differences, stream)
    _print_answer(answers.paragraphs(results.get("answer")), stream)


def print_whole(table: tables.Table, stream: TextIO) -> None:
    print_table(table.header, table.rows, stream, names=table.names)


def _print_many_metrics(scores: Sequence[Mapping[str, Any]], names: list[str], stream: TextIO) -> None:
    """A table for each set of metrics that the same trials have, with intervals below scores; then the faults."""
    groups: dict[tuple[int, ...], list[str]] = {}
    for metric in dict.fromkeys(metric for score in scores for metric in score["metrics"]):
        groups.setdefault(tuple(at for at, score in enumerate(scores) if metric in score["metrics"]), []).append(metric)
    for members, metrics in groups.items():
        rows = []
        for score in (scores[at] for at in members):
            values, intervals = zip(*(tables.figures(score["metrics"][name]) for name in metrics), strict=True)
            rows += [[*(score[name] for name in names), *values], [*("" for _ in names), *intervals]]
        print_table([*names, *metrics], rows, stream, names=len(names))
        print(file=stream)
    print_whole(tables.scores_table(scores, names, [], faults=True), stream)


def print_submission(report: Mapping[str, Any], stream: TextIO, *, after_scores: bool) -> None:
    systems, total, missing = report["systems"], report["sentences"], len(report["missing"])
    if after_scores:
        print(file=stream)
    table = submission_table(report)
    print(f"{table.caption}\n", file=stream)
    print_table(table.header, table.rows, stream)
    print(file=stream)
    for system in systems:
        if agents := system["agents"]:
            endings = ", ".join(f"{outcome} {count:,}" for outcome, count in agents["outcomes"].items() if count)
            took = f"The agents took {agents['taken']:,} of {system['name']} and changed {agents['changed']:,}"
            print(f"{took} ({endings})." if endings else f"{took}.", file=stream)
    print(f"{total - missing:,} of {total:,} sentences have a graph. The files are in {report['folder']}.", file=stream)
