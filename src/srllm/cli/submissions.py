"""Printing what the predict stage did."""

from collections.abc import Mapping
from typing import Any, TextIO

from srllm.cli.output import print_table

_COUNTS = ("no_reply", "cut_off", "unreadable", "repaired", "fixed", "unsettled")


def print_submission(report: Mapping[str, Any], stream: TextIO, *, after_scores: bool) -> None:
    systems, total, missing = report["systems"], report["sentences"], len(report["missing"])
    if after_scores:
        print(file=stream)
    print(f"Graphs of each system, of {total:,}\n", file=stream)
    rows = [[system["name"], *(f"{system[count]:,}" for count in _COUNTS)] for system in systems]
    print_table(["system", *_COUNTS], rows, stream)
    print(file=stream)
    for system in systems:
        if agents := system["agents"]:
            endings = ", ".join(f"{outcome} {count:,}" for outcome, count in agents["outcomes"].items() if count)
            took = f"The agents took {agents['taken']:,} of {system['name']} and changed {agents['changed']:,}"
            print(f"{took} ({endings})." if endings else f"{took}.", file=stream)
    print(f"{total - missing:,} of {total:,} sentences have a graph. The files are in {report['folder']}.", file=stream)
