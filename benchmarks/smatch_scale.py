"""The whole `srllm score smatch` command: its start-up on one pair, and its time and memory on 100,000."""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from _corpora import corpora

from srllm.structures.graph_files import read_items

MAX_START_SECONDS = 1.0
MAX_MEGABYTES = 1000
MAX_GROWTH = 15  # for ten times the pairs


def measure(pairs: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes, for the Little Prince pairs over and over."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("predicted.amr", "gold.amr")]
        for file in files:
            graphs = [item.text for item in read_items(corpora() / "expected/smatch/little-prince" / file.name)]
            # The seventh pair comes first: it is a long one, which the greedy search cannot prove.
            chosen = itertools.islice(itertools.cycle(graphs), 6, 6 + pairs)
            with file.open("w", encoding="utf-8") as stream:
                stream.writelines(f"# ::id {number}\n{graph}\n\n" for number, graph in enumerate(chosen))
        command = [sys.executable, "-m", "srllm", "score", "smatch", *files]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"srllm score failed on {pairs:,} pairs")
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{pairs:>7,} pairs: {seconds:6.2f} s of CPU, {megabytes:4.0f} MB", flush=True)
    return seconds, megabytes


def main() -> int:
    (start, _), (tenth, _), (whole, megabytes) = map(measure, (1, 10_000, 100_000))
    print(f"ten times the pairs take {whole / tenth:.1f} times as long")
    return int(start > MAX_START_SECONDS or megabytes > MAX_MEGABYTES or whole / tenth > MAX_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
