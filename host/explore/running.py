"""Runs a sweep's points in parallel, and keeps each result as soon as it is in."""

import hashlib
import json
import multiprocessing
import signal
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

from ..errors import Error
from ..saving import NewFile, saving
from .points import Point, Result, measure
from .sweep import Refusal, Sweep

_PACKAGES = ("pqcore", "pqcore.soc", "pqcore.firmware", "pqcore.platforms", "pqcore.sim")


@contextmanager
def workers(jobs: int | None, scheduler: str | None) -> Iterator[Executor]:
    """Local processes, or the Dask cluster with this scheduler."""
    if scheduler is None:
        # Ctrl-C reaches the whole process group, and must end a worker with its tools.
        stop = (signal.SIGINT, signal.SIG_DFL)
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), signal.signal, stop)
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
        return
    try:
        from distributed import Client
    except ImportError:
        raise Error("a cluster needs Dask. Run: pip install 'pqcore[cluster]'") from None
    with Client(scheduler) as client:
        yield client.get_executor(pure=False)


def run(sweep: Sweep, folder: Path, pool: Executor) -> Iterator[tuple[int, Result]]:
    """Each point's place in the sweep and its result, as they come. Failures are not kept."""
    kept, sources, running = folder / "points", _sources_digest(), {}
    kept.mkdir(parents=True, exist_ok=True)
    for index, point in enumerate(sweep.points):
        if isinstance(point, Refusal):
            yield index, {"error": point.reason}
        elif (path := kept / _file_name(point, sources)).exists():
            yield index, json.loads(path.read_bytes())
        else:
            running[pool.submit(measure, point, (folder / "builds").resolve())] = index, path
    for future in as_completed(running):
        index, path = running[future]
        lost = future.exception()  # the worker's own death
        result = {"error": f"its worker was lost: {lost}"} if lost else future.result()
        files = [] if "error" in result else [NewFile(path, json.dumps(result).encode(), False)]
        with saving(files, force=True):
            pass
        yield index, result


def _file_name(point: Point, sources: str) -> str:
    facts = (point.scheme, str(point.build), point.measure, point.samples, sources)
    return f"{hashlib.sha256(repr(facts).encode()).hexdigest()[:20]}.json"


def _sources_digest() -> str:
    """Of all that decides a figure, so that a changed design is measured again."""
    digest = hashlib.sha256()
    for package in _PACKAGES:
        for path in sorted(Path(str(resources.files(package))).rglob("*")):
            if path.is_file() and path.suffix != ".pyc":
                digest.update(path.read_bytes())
    return digest.hexdigest()
