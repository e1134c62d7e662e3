"""Peak memory of `srllm build` on 1,000,000 rows, against the same build on a tenth of them."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from srllm.core.package import shipped

ROWS = 1_000_000
CEILING_MB = 2000


def write_rows(path: Path, count: int) -> None:
    """The sample's sentiment rows over and over, each sentence made distinct by a number."""
    lines = (shipped("recipes") / "sample" / "sentiment-train.jsonl").read_text(encoding="utf-8").splitlines()
    with path.open("w", encoding="utf-8") as stream:
        for number in range(count):
            stream.write(lines[number % len(lines)].replace('"sentence": "', f'"sentence": "{number}. ') + "\n")


def build(count: int) -> tuple[float, float]:
    """Peak megabytes and seconds."""
    with tempfile.TemporaryDirectory() as folder:
        write_rows(Path(folder, "rows.jsonl"), count)
        task = f"{{name: many, instruction: Sentiment, inputs: sentence, files: {folder}/rows.jsonl}}"
        settings = [f"output_dir={folder}/run", f"data.tasks={task}", "data.structure=amr"]
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", "srllm", "build", "quickstart", *settings])
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("the build failed")
        return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), time.perf_counter() - started


def main() -> int:
    (few, _), (many, seconds) = build(ROWS // 10), build(ROWS)
    print(f"{ROWS:,} rows: {many:.0f} MB (ceiling {CEILING_MB}) in {seconds:.0f} s; {many / few:.2f} times a tenth's")
    return many > CEILING_MB


if __name__ == "__main__":
    sys.exit(main())
