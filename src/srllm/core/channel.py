"""Passing Python objects between the processes that one launcher started."""

import os
import pickle
from datetime import timedelta
from typing import Any

import torch
import torch.distributed

#: A worker waits while the main process parses with spaCy or asks a server. A process that dies is noticed at once.
_LONGEST_WAIT = timedelta(days=20)


class Channel:
    """A gloo group of its own, which leaves the trainer to make the default group as its backend needs.

    Sending and receiving raise ``ConnectionError`` if the other process has ended, or has not answered in ``seconds``.
    """

    def __init__(self) -> None:
        store, self.rank, self.count = next(torch.distributed.rendezvous("env://"))
        # A launcher that restarts its processes keeps its store, and the old addresses in it.
        own_keys = torch.distributed.PrefixStore(f"srllm/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}", store)
        self._group = torch.distributed.ProcessGroupGloo(own_keys, self.rank, self.count, _LONGEST_WAIT)
        if torch.accelerator.is_available() and torch.accelerator.device_count() > 1:
            torch.accelerator.set_device_index(int(os.environ["LOCAL_RANK"]) % torch.accelerator.device_count())

    def send(self, value: Any, rank: int, seconds: float | None = None) -> None:
        payload = torch.frombuffer(bytearray(pickle.dumps(value)), dtype=torch.uint8)
        for tensor in (torch.tensor([len(payload)]), payload):
            _transfer(self._group.send, tensor, rank, seconds)

    def receive(self, rank: int, seconds: float | None = None) -> Any:
        size = torch.zeros(1, dtype=torch.long)
        _transfer(self._group.recv, size, rank, seconds)
        payload = torch.empty(int(size), dtype=torch.uint8)
        _transfer(self._group.recv, payload, rank, seconds)
        return pickle.loads(payload.numpy().tobytes())


def _transfer(operation: Any, tensor: torch.Tensor, rank: int, seconds: float | None) -> None:
    try:
        operation([tensor], rank, 0).wait(timedelta(seconds=seconds) if seconds else _LONGEST_WAIT)
    except RuntimeError as error:
        raise ConnectionError(rank) from error
