"""The executor on a Dask cluster."""

import importlib.metadata
import logging
import pickle
import queue
import time
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from nvclass import progress
from nvclass.errors import NvclassError, RunError, SettingError
from nvclass.execution.executor import Block, Executor, Result, Shared
from nvclass.version import __version__

CONNECT_SECONDS = 3
WAIT_FOR_WORKERS = 600  # Seconds; a batch queue may be slow to start them.


class Cluster(Executor):
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            remedy = "Install nvclass with the extra: pip install '.[cluster]' in its folder."
            raise SettingError("Scheduler", "Scheduler needs Dask, which is not installed.", remedy) from None
        for logger in ("distributed", "distributed.client"):  # Each has its own level, and logs tracebacks.
            logging.getLogger(logger).setLevel(logging.CRITICAL)
        self.address = address
        try:
            with warnings.catch_warnings(action="ignore"):
                self.client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError, TypeError):
            remedy = (
                "Start one with `dask scheduler` and give the address that it prints, or remove Scheduler."
            )
            raise SettingError("Scheduler", f"No Dask scheduler answers at {address}.", remedy) from None
        try:
            with self._watched():
                self.workers = self._await_workers()
                self._check_versions()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def _watched(self) -> Iterator[None]:
        """Dask has many ways to say that its scheduler is gone."""
        from distributed import KilledWorker

        try:
            yield
        except NvclassError:
            raise
        except Exception as error:
            if isinstance(error, KilledWorker):
                cause = "Its workers kept dying"
            elif isinstance(error, OSError | CancelledError) or self.client.status != "running":
                cause = "The connection was lost"
            else:
                raise
            raise RunError(f"The cluster at {self.address} failed. {cause}. Run again to resume.") from None

    def _await_workers(self) -> int:
        for waited in range(WAIT_FOR_WORKERS):
            if threads := sum(self.client.nthreads().values()):
                return threads
            if waited == 2:
                progress.say(
                    f"The scheduler has no workers. Waiting up to {WAIT_FOR_WORKERS} seconds for one."
                )
            time.sleep(1)
        raise RunError(f"The scheduler at {self.address} has no workers. Start some with `dask worker`.")

    def _check_versions(self) -> None:
        versions: Any = self.client.get_versions()
        nodes = {"The scheduler": versions["scheduler"]} | {
            f"Worker {n}": v for n, v in versions["workers"].items()
        }
        for node, theirs in nodes.items():
            for package in ("python", "distributed", "numpy"):
                here, there = (str(side["packages"].get(package)) for side in (versions["client"], theirs))
                if here.split(".")[:2] != there.split(".")[:2] and there != "None":
                    raise _mismatch(node, package, there, here)
        # A worker with another nvclass, or none, could not unpickle a function of ours.
        for worker, found in self.client.run(
            importlib.metadata.version, "nvclass", on_error="return"
        ).items():
            if found != __version__:
                version = found if isinstance(found, str) else "not installed"
                raise _mismatch(f"Worker {worker}", "nvclass", version, __version__)

    def as_finished(
        self, function: Callable[[Shared, Block], Result], shared: Shared, blocks: Sequence[Block], title: str
    ) -> Iterator[tuple[int, Result]]:
        name = f"nvclass-{uuid.uuid4().hex}"
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        with self._watched():
            with warnings.catch_warnings(action="ignore"):
                # A task, not scattered data, so the scheduler can remake it when a worker dies.
                common = self.client.submit(bytes, pickle.dumps((function, shared)), key=f"{name}-shared")
                keys = {f"{name}-{index}": index for index in range(len(blocks))}
                pickled = [pickle.dumps(block) for block in blocks]
                futures = self.client.map(
                    _run_block, pickled, key=list(keys), common=common, version=__version__
                )
            for future in futures:
                future.add_done_callback(finished.put)
            for done in range(len(blocks)):
                future = self._next(finished)
                result = pickle.loads(future.result())
                future.release()
                progress.watcher.get().advance(title, done + 1, len(blocks))
                yield keys[future.key], result

    def _next(self, finished: "queue.SimpleQueue[Any]") -> Any:
        while True:
            try:
                return finished.get(timeout=2)
            except queue.Empty:
                if self.client.status != "running":
                    raise ConnectionError from None
                self._await_workers()

    def close(self) -> None:
        self.client.close()


def _mismatch(node: str, package: str, there: str, here: str) -> SettingError:
    cause = f"Version mismatch: {node} has {package} {there}, and this machine has {here}."
    return SettingError("Scheduler", cause, "Install the same versions everywhere.")


def _run_block(block: bytes, common: bytes, version: str) -> bytes:
    if version != __version__:  # This worker joined after the first check.
        raise _mismatch("A worker", "nvclass", __version__, version)
    function, shared = pickle.loads(common)
    return pickle.dumps(function(shared, pickle.loads(block)))
