"""Printing what the predict stage did."""

from collections.abc import Mapping
from typing import Any, TextIO

from srllm.cli.output import print_table
from srllm.runs.report.tables import submission_table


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
