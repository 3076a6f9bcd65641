"""Running work on all cores, reporting its progress, and keeping its results."""

import os
import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import wraps
from typing import Any, TypeVar, cast

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

# Called with the share of the work that is done. It may raise, to stop the work.
Progress = Callable[[float], None]


def silent(done: float) -> None:
    """Progress that nobody watches."""


def part_of(progress: Progress, index: int, count: int) -> Progress:
    """The progress of one of `count` equal steps."""
    return lambda done: progress((index + done) / count)


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(os.environ.get("LOSSFALL_THREADS") or usable or 1)


def in_parallel(
    function: Callable[[Item], Result], items: Iterable[Item], progress: Progress = silent
) -> Iterator[Result]:
    """Results in the items' order, so that sums do not depend on the core count. Few are held at once."""
    queue, threads = list(items), cores()
    if len(queue) == 1:
        yield function(queue[0])
        progress(1.0)
        return
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Result]] = deque()
    try:
        for done in range(len(queue)):
            ahead = queue[done + len(running) : done + 2 * threads]
            running.extend(pool.submit(function, item) for item in ahead)
            yield running.popleft().result()
            progress((done + 1) / len(queue))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def spans(count: int, size: int) -> list[slice]:
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def remembered(keep: int = 8) -> Callable[[Function], Function]:
    """Keep a function's latest results on its first argument, so that they go when that object goes.

    Positional arguments are the key; keyword arguments, such as `progress`, are not. A second thread that asks for
    a result under way waits for it.
    """

    def decorate(function: Function) -> Function:
        guard = threading.Lock()

        @wraps(function)
        def recall(owner: object, *key: Hashable, **options: Any) -> Any:
            with guard:
                entries = vars(owner).setdefault("_remembered", {}).setdefault(function, OrderedDict())
                lock, found = entries.setdefault(key, (threading.Lock(), []))
                entries.move_to_end(key)
                if len(entries) > keep:
                    entries.popitem(last=False)
            with lock:
                if not found:
                    found.append(function(owner, *key, **options))
                return found[0]

        return cast(Function, recall)

    return decorate
