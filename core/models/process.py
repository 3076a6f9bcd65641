"""Starting, asking and stopping worker processes."""

import contextlib
import os
import subprocess
import sys
import threading
import weakref
from pathlib import Path
from typing import Any

from core.errors import InputError, VersionMismatch, WorkerError

_SCRIPT = Path(__file__).parent / "worker" / "__main__.py"
_SPARE_IMPORTS = ("sklearn.ensemble", "sklearn.compose")  # XGBoost and LightGBM import most of these too
_spares: list["Worker"] = []
_spares_lock = threading.Lock()


class Worker:
    """One process. It ends when this object goes, and when Lossfall does."""

    def __init__(self, python: str, preload: tuple[str, ...] = ()) -> None:
        memory = int(float(os.environ.get("LOSSFALL_WORKER_GB", 8)) * 1024**3)
        environment = {name: value for name, value in os.environ.items() if name != "LOSSFALL_TOKEN"}
        # Idle threads that spin would take the cores from the kernels.
        environment |= {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_NUM_THREADS": "1"}
        if python != sys.executable:
            environment.pop("PYTHONPATH", None)
        try:
            self.process = subprocess.Popen(
                [python, str(_SCRIPT), str(memory), *preload],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment,
            )
        except OSError as error:
            raise InputError(f"Cannot start {python}: {error.strerror}.") from error
        self.stop = weakref.finalize(self, _end, self.process)

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def ask(self, do: str, **arguments: Any) -> dict[str, Any]:
        from core.models import wire  # late, so that starting a worker does not wait for pandas

        seconds = float(os.environ.get("LOSSFALL_WORKER_SECONDS", 300))
        timer = threading.Timer(seconds, self.process.kill)
        timer.daemon = True
        timer.start()
        try:
            assert self.process.stdin
            wire.send(self.process.stdin, {"do": do, "seconds": seconds, **arguments})
            answer = wire.receive(self.process.stdout)
        except (EOFError, OSError, ValueError) as error:
            self.stop()
            timer.join(0.05)
            cause = "stopped before it answered" if timer.is_alive() else f"did not answer within {seconds:g} seconds"
            raise WorkerError(f"The model's process {cause}. Trying again starts a new one.") from error
        except BaseException:  # an interrupt leaves half a message in the pipe
            self.stop()
            raise
        finally:
            timer.cancel()
        if "saved" in answer:
            raise VersionMismatch(answer["error"], answer["saved"])
        if "error" in answer:
            raise InputError(answer["error"])
        return answer


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout):
        with contextlib.suppress(OSError):
            if pipe:
                pipe.close()


def keep_spares(count: int, also: tuple[str, ...] = ()) -> None:
    """Have unused workers import the model libraries now, which takes longer than loading a model."""
    with _spares_lock:
        _spares[:] = [spare for spare in _spares if spare.alive]
        _spares.extend(Worker(sys.executable, _SPARE_IMPORTS + also) for _ in range(count - len(_spares)))


def drop_spares() -> None:
    with _spares_lock:
        while _spares:
            _spares.pop().stop()


def new_worker(python: str) -> Worker:
    with _spares_lock:
        while python == sys.executable and _spares:
            if (spare := _spares.pop(0)).alive:
                return spare
    return Worker(python)
