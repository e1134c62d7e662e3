"""Running srllm in real processes of its own, forked from one that has done the slow imports and nothing else."""

import gc
import multiprocessing
import os
import socket
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "pytest",
        "srllm.cli.app",
        "srllm.cli.run",
        "srllm.runs.study",
        "srllm.training.methods",
        "srllm.models.causal",
        "transformers.models.llama.modeling_llama",
    ]
)
_SECONDS_TO_HANG = 600
LOOPBACK = socket.if_indextoname(1)


@dataclass
class Ended:
    status: int
    out: str
    err: str


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def forked(*arguments, processes=1, first=None, environment=()):
    """How each process ended. Several get what a launcher would give them. Each calls ``first`` before the command."""
    shared = os.environ | {"OMP_NUM_THREADS": "1"} | dict(environment)
    if processes > 1:
        shared |= {"WORLD_SIZE": str(processes), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
        shared |= {"LOCAL_WORLD_SIZE": str(processes), "GLOO_SOCKET_IFNAME": LOOPBACK}
    with tempfile.TemporaryDirectory() as folder:
        children = {}
        for rank in map(str, range(processes)):
            own = shared | ({"RANK": rank, "LOCAL_RANK": rank} if processes > 1 else {})
            streams = (Path(folder, f"{rank}.out"), Path(folder, f"{rank}.err"))
            for file in streams:
                file.touch()
            children[streams] = _FORKS.Process(target=_child, args=(list(map(str, arguments)), own, streams, first))
            children[streams].start()
        try:
            for child in children.values():
                child.join(_SECONDS_TO_HANG)
            return [
                Ended(child.exitcode, *(file.read_text("utf-8") for file in files)) for files, child in children.items()
            ]
        finally:
            for child in children.values():
                child.kill()


def _child(arguments, environment, streams, first):
    import torch

    from srllm.cli.app import main

    gc.freeze()  # or each collection would walk, and so copy, all that was imported
    os.environ.clear()
    os.environ.update(environment)
    torch.set_num_threads(1)
    for stream, file in zip((sys.stdout, sys.stderr), streams, strict=True):
        with file.open("w") as target:
            os.dup2(target.fileno(), stream.fileno())
    if first:
        first()
    main(arguments)
