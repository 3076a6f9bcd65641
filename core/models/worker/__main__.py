"""A worker: loads one model, then answers requests on its standard streams until they close."""

from __future__ import annotations

import contextlib
import faulthandler
import importlib
import os
import sys
import threading
import time
import warnings
from typing import Any

sys.path[0] = os.path.abspath(os.path.join(os.path.dirname(__file__), "..", "..", ".."))


def limit_memory(limit: int) -> None:
    if sys.platform == "linux":
        import resource

        ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
        limit = limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def describe(error: Exception) -> dict[str, Any]:
    from core.errors import InputError, VersionMismatch

    if isinstance(error, VersionMismatch):
        return {"error": str(error), "saved": error.saved}
    if isinstance(error, InputError):
        return {"error": str(error)}
    if isinstance(error, MemoryError):
        return {"error": "The model needs more memory than its limit (LOSSFALL_WORKER_GB)."}
    first_lines = str(error).split("Stack trace")[0].strip()[:500]
    return {"error": f"The model's own code failed with {type(error).__name__}: {first_lines}"}


def serve(memory_limit: int, preload: list[str]) -> None:
    # Libraries print; only answers may reach the real standard output.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    limit_memory(memory_limit)
    threading.Thread(target=leave_with, args=(os.getppid(),), daemon=True).start()

    from core.models import wire
    from core.models.worker.service import Service

    for module in preload:
        with contextlib.suppress(ImportError, OSError):
            importlib.import_module(module)
    service = Service()
    while True:
        try:
            request = wire.receive(sys.stdin.buffer)
        except EOFError:
            os._exit(0)
        # This timer needs no GIL, so it also ends a hang in compiled code after the server has gone.
        faulthandler.dump_traceback_later(request.pop("seconds") + 5, exit=True)
        try:
            answer = getattr(service, request.pop("do"))(**request)
        except Exception as error:
            answer = describe(error)
        faulthandler.cancel_dump_traceback_later()
        wire.send(answers, answer)


if __name__ == "__main__":
    serve(int(sys.argv[1]), sys.argv[2:])
