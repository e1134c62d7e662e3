"""Several processes under ``accelerate launch`` or ``torchrun``.

The main process runs a command as it does alone. The others are workers: they run only what it sends them through
:func:`rounds`, until it tells them to stop. With one process nothing here imports torch or sends anything.
"""

import functools
import itertools
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from srllm.core.errors import InputError, SrllmError

if TYPE_CHECKING:
    from srllm.core.channel import Channel

Item = TypeVar("Item")
#: How long a process that has failed waits for another, which may be stuck in the trainer, waiting for it.
_SECONDS_OF_GRACE = 15.0
_NEXT_ROUND = "next"

_channel: "Channel | None" = None
#: The workers whose answer to the last round has not been read.
_owing: set[int] = set()


@dataclass(frozen=True)
class _Job:
    work: Callable[[], Iterator[Iterable[Any]]]
    is_joint: bool


def rank() -> int:
    return _channel.rank if _channel else 0


def count() -> int:
    return _channel.count if _channel else 1


def own_share(batches: Sequence[Item]) -> Sequence[Item]:
    """Batch i goes to process i mod n, so no worker has more than the main process."""
    return batches[rank() :: count()]


def require_whole_models(*, is_sharded: bool = False) -> None:
    """Under FSDP or DeepSpeed a process may load only a part of a model, with which it could not answer alone."""
    launched = (os.environ.get(f"ACCELERATE_USE_{name}", "").lower() == "true" for name in ("FSDP", "DEEPSPEED"))
    if is_sharded or any(launched):
        raise InputError(
            "FSDP and DeepSpeed are only for `srllm train`, on a dataset that needs no more parsing by a local model. "
            "Launch the other commands with accelerate_configs/ddp.yaml, or without a launcher."
        )


@contextmanager
def launched() -> Iterator[None]:
    """Only the main process enters the block. The workers serve it until it leaves, and exit with its status."""
    global _channel
    if "LOCAL_RANK" not in os.environ or int(os.environ.get("WORLD_SIZE", "1")) < 2:
        yield
        return
    from srllm.core.channel import Channel

    _channel = channel = Channel()
    if channel.rank:
        raise SystemExit(_serve(channel))
    status = 0
    try:
        yield
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        raise
    except BaseException:
        status = 1
        traceback.print_exc()  # now, since a launcher kills every process as soon as one has failed
        raise SystemExit(status) from None
    finally:
        _dismiss(channel, status)


def rounds(
    own: Iterator[Iterable[Item]], theirs: Callable[[], Iterator[Iterable[Item]]], *, is_joint: bool = False
) -> Iterator[Iterator[Item]]:
    """Step through ``own`` while each worker steps through ``theirs()``, which is pickled, and has no more rounds.

    Each round gives this process's items and then the workers', and has to be read before other work is sent.
    A worker's error is raised here. ``is_joint`` says that the processes wait for each other within a round.
    """
    _tell(_Job(theirs, is_joint))
    is_over = False
    while not is_over:
        _tell(_NEXT_ROUND)
        _owing.update(range(1, count()))
        items = next(own, None)
        is_over = items is None
        yield itertools.chain(items or (), _answers())


def everywhere(action: Callable[[], Any]) -> None:
    """Do something in every process at once."""
    for answers in rounds(_once(action), functools.partial(_once, action), is_joint=True):
        list(answers)


def _once(action: Callable[[], Any]) -> Iterator[Iterable[Any]]:
    action()
    yield from ()


def _tell(order: object) -> None:
    if _channel:
        with _naming_the_lost():
            while _owing:  # the round was given up
                _channel.receive(_owing.pop())
            for worker in range(1, _channel.count):
                _channel.send(order, worker)


def _answers() -> Iterator[Any]:
    while _channel and _owing:
        _owing.remove(worker := min(_owing))
        with _naming_the_lost():
            answer = _channel.receive(worker)
        if isinstance(answer, Exception):
            raise answer
        yield from answer


@contextmanager
def _naming_the_lost() -> Iterator[None]:
    try:
        yield
    except ConnectionError as lost:
        raise SrllmError(f"process {lost} has ended, perhaps for lack of memory. The same command resumes.") from None


def _dismiss(channel: "Channel", status: int) -> None:
    with suppress(OSError):
        sys.stdout.flush()
    for worker in range(1, channel.count):
        with suppress(ConnectionError):
            if worker in _owing:
                channel.receive(worker, _SECONDS_OF_GRACE)
            channel.send(status, worker, _SECONDS_OF_GRACE)


def _serve(channel: "Channel") -> int:
    """Returns the main process's exit status, or 1 if it ended without giving one."""
    with suppress(ConnectionError, KeyboardInterrupt):
        while not isinstance(order := channel.receive(0), int):
            if isinstance(order, _Job):
                job, work = order, order.work()
                continue
            try:
                answer = list(next(work, ()))
            except Exception as error:
                _hand_over(channel, error, _SECONDS_OF_GRACE if job.is_joint else None)
            else:
                channel.send(answer, 0)
        return order
    return 1


def _hand_over(channel: "Channel", error: Exception, seconds: float | None) -> None:
    """Give an error to the main process. If that is stuck waiting for this one, only exiting will release it."""
    is_ours = isinstance(error, SrllmError)
    message = f"process {channel.rank}: {error if is_ours else ''.join(traceback.format_exception(error))}"
    began = time.monotonic()
    try:
        channel.send((SrllmError if is_ours else RuntimeError)(message), 0, seconds)
    except ConnectionError:
        if not seconds or time.monotonic() - began < seconds:  # the main process has ended, and said why
            raise
        sys.stderr.write(f"error: {message}\n")
        raise SystemExit(2 if is_ours else 1) from None
