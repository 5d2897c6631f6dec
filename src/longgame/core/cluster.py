"""Running jobs on a Ray cluster."""

import logging
import os
import re
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from longgame.core.errors import UsageError, WorkerError, quote

RETRIES = 8
"""Of a job whose process or machine was lost. A job that fails by itself is not run again."""
CONNECT_SECONDS = 5
MAX_CAUSE_LENGTH = 300

_ADDRESS = re.compile(r"(?:ray://)?\[?([\w.:-]+?)\]?:([0-9]{1,5})")

Submit = Callable[[Callable[[], Any]], Future[Any]]


@contextmanager
def cluster(address: str, gpu: bool) -> Iterator[tuple[Submit, int]]:
    """Yield a way to start a job on one core, with or without a GPU, and how many fit at once."""
    unfinished: dict[Future[Any], Any] = {}
    origin = version("longgame"), str(Path.cwd())

    def submit(job: Callable[[], Any]) -> Future[Any]:
        reference = task.remote(job, *origin)
        future: Future[Any] = reference.future()
        unfinished[future] = reference
        future.add_done_callback(unfinished.pop)
        return future

    with _connected(address.strip()):
        resource = "GPU" if gpu else "CPU"
        if not (size := int(ray.cluster_resources().get(resource, 0))):
            raise WorkerError(f"The Ray cluster at {address} has no {resource} to run jobs on.")
        task = ray.remote(num_cpus=1, num_gpus=int(gpu), max_retries=RETRIES)(_run)
        try:
            yield submit, size
        except RayTaskError as error:
            if isinstance(error.cause, ModuleNotFoundError):
                raise WorkerError(f"A machine of the cluster lacks {error.cause.name}.") from None
            raise error.cause from None
        except RayError as error:
            raise WorkerError(f"The Ray cluster could not finish a job: {_brief(error)}") from None
        finally:
            for reference in [*unfinished.values()]:
                ray.cancel(reference, force=True)


def _run(job: Callable[[], Any], release: str, folder: str) -> Any:
    if (own := version("longgame")) != release:
        raise WorkerError(f"A machine of the cluster has Longgame {own}, and this one {release}.")
    # Where the machine has the caller's folder, relative paths mean what they mean there.
    with suppress(OSError):
        os.chdir(folder)
    return job()


@contextmanager
def _connected(address: str) -> Iterator[None]:
    """A caller's own connection is used as it is, and left open."""
    if ray.is_initialized():
        yield
        return
    _require_listening(address)
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError, RayError) as error:
        ray.shutdown()
        raise WorkerError(f"Cannot join the Ray cluster at {address}: {_brief(error)}") from None
    try:
        yield
    finally:
        ray.shutdown()


def _require_listening(address: str) -> None:
    """Ray itself would go on trying for many minutes."""
    if address == "auto":
        return
    if not (found := _ADDRESS.fullmatch(address)):
        raise UsageError(
            f"A Ray address is HOST:PORT, ray://HOST:PORT or auto, not {quote(address)}."
        )
    try:
        socket.create_connection((found[1], int(found[2])), CONNECT_SECONDS).close()
    except (OSError, OverflowError, UnicodeError) as error:
        raise WorkerError(f"No Ray cluster answers at {address}: {error}.") from None


def _brief(error: Exception) -> str:
    return " ".join(str(error).split())[:MAX_CAUSE_LENGTH]
