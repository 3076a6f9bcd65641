"""Failures whose message is written for the user."""


class InputError(ValueError):
    """The user's files or choices cannot be used. The message names the cause."""


class WorkerError(InputError):
    """A model's process died or ran out of time. The next request starts a new one."""


class VersionMismatch(InputError):
    """A model was saved by other library versions than the ones that would run it."""

    def __init__(self, message: str, saved: dict) -> None:
        super().__init__(message)
        self.saved = saved
