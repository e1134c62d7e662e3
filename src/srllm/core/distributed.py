"""Several processes under ``accelerate launch`` or ``torchrun``.

The main process runs a command as it does alone, so files are written and servers are asked once. The others wait for
the work that it shares out, through accelerate's collectives. With one process nothing here imports torch.
"""

import functools
import itertools
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeVar

from srllm.core.errors import BatchTooLargeError, SrllmError

Item = TypeVar("Item")
#: A worker waits while the main process parses with spaCy or asks a server. The launcher notices one that dies.
_LONGEST_WAIT = timedelta(days=20)
_ONLY_ONE = (
    "this config makes `accelerate launch` start one process, whatever --num_processes says. For several, use "
    "`torchrun --nproc_per_node N -m srllm` on CPUs, or accelerate_configs/ddp.yaml on GPUs."
)


@dataclass
class _Group:
    rank: int = 0
    count: int = 1
    #: Whether the workers are waiting for the main process, and not for each other inside a trainer.
    is_idle: bool = True
    #: What is left of this process's share of :func:`in_rounds`.
    share: Iterator[Iterable[Any]] = field(default_factory=lambda: iter(()))


_group = _Group()


def rank() -> int:
    return _group.rank


def count() -> int:
    return _group.count


def own_share(batches: Sequence[Item]) -> Sequence[Item]:
    """Batch i goes to process i mod n, so no worker has more than the main process."""
    return batches[rank() :: count()]


@contextmanager
def launched() -> Iterator[None]:
    """For a command's entry. Only the main process enters the block; the workers serve it, and exit with its status."""
    if "LOCAL_RANK" not in os.environ or int(os.environ.get("WORLD_SIZE", "1")) < 2:
        # Asked for several processes on a CPU, accelerate sets these two, and starts one.
        if {"ACCELERATE_USE_CPU", "MASTER_ADDR"} <= os.environ.keys() and "LOCAL_RANK" not in os.environ:
            sys.stderr.write(f"warning: {_ONLY_ONE}\n")
        yield
        return
    import torch
    from accelerate import PartialState
    from accelerate.utils import broadcast_object_list, parse_flag_from_env

    on_cpu = parse_flag_from_env("ACCELERATE_USE_CPU") or not torch.accelerator.is_available()
    state = PartialState(cpu=on_cpu, timeout=_LONGEST_WAIT)
    _group.rank, _group.count = state.process_index, state.num_processes
    if _group.rank:
        raise SystemExit(_serve())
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
        with suppress(OSError, RuntimeError):
            sys.stdout.flush()
            if _group.is_idle:
                broadcast_object_list([status])


def everywhere(action: Callable[[], Item], *, is_joint: bool = False) -> list[Item]:
    """Have every process call ``action``, which is pickled, and give their results. Any one's error is raised here.

    ``is_joint`` says that they wait for each other within it. One that fails can then only say so itself, and exit.
    """
    if count() == 1:
        return [action()]
    from accelerate.utils import broadcast_object_list

    _group.is_idle = False
    with _naming_a_lost_process():
        broadcast_object_list([(action, is_joint)])
    outcomes = _gathered(action, is_joint)
    _group.is_idle = True
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            raise outcome
    return outcomes


def in_rounds(work: Callable[[], Iterator[Iterable[Item]]]) -> Iterator[Item]:
    """The items of the batches that ``work`` yields in every process. They arrive a batch from each at a time."""
    if count() == 1:
        yield from itertools.chain.from_iterable(work())
        return
    everywhere(functools.partial(_begin, work))
    try:
        while any(batches := everywhere(_next_batch)):
            yield from itertools.chain.from_iterable(batches)
    except BatchTooLargeError:
        everywhere(functools.partial(_begin, functools.partial(iter, ())))  # the others let go of their batches
        raise


def _begin(work: Callable[[], Iterator[Iterable[Any]]]) -> None:
    _group.share = work()


def _next_batch() -> list[Any]:
    return list(next(_group.share, ()))


def _gathered(action: Callable[[], Any], is_joint: bool) -> list[Any]:
    """Each process's result, or its error."""
    from accelerate.utils import gather_object

    try:
        own = action()
    except Exception as error:
        if is_joint:
            raise
        own = error
    with _naming_a_lost_process():
        others = gather_object([None if not rank() else _told(own) if isinstance(own, Exception) else own])[1:]
    return [own, *others]


def _told(error: Exception) -> Exception:
    """A worker's error with the worker's number, in a form that can be pickled."""
    if isinstance(error, SrllmError):
        kind = BatchTooLargeError if isinstance(error, BatchTooLargeError) else SrllmError
        return kind(f"process {rank()}: {error}")
    return RuntimeError(f"process {rank()}: {''.join(traceback.format_exception(error))}")


@contextmanager
def _naming_a_lost_process() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        which = f"process {1 - rank()}" if count() == 2 else "a process"
        raise _LostProcessError(f"{which} has ended, perhaps for lack of memory. The same command resumes.") from error


class _LostProcessError(SrllmError):
    pass


def _serve() -> int:
    """Returns the main process's exit status, or that of this one's own failure."""
    from accelerate.utils import broadcast_object_list

    try:
        while True:
            with _naming_a_lost_process():
                (order,) = broadcast_object_list([None])
            if isinstance(order, int):
                return order
            _gathered(*order)
    except (_LostProcessError, KeyboardInterrupt):
        return 1
    except Exception as error:
        if re.search("Connection (closed|reset) by peer", str(error)):  # another process has ended, and said why
            return 1
        sys.stderr.write(f"{'error: ' * isinstance(error, SrllmError)}{_told(error)}\n")
        return 2 if isinstance(error, SrllmError) else 1
