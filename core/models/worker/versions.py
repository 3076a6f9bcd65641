"""Which library versions saved a file, and which ones run here."""

from __future__ import annotations

import platform
import re
import sys

from core.errors import VersionMismatch

_LIBRARIES = ("numpy", "pandas", "sklearn", "xgboost", "lightgbm", "catboost", "onnxruntime")
# The value follows its key after a few bytes of pickle opcodes or, in a skops file, of JSON.
_SKLEARN = re.compile(rb"_sklearn_version.{1,200}?(\d\.\d{1,2}(?:\.\d{1,2})?(?:\.post\d|rc\d|\.dev\d)?)", re.DOTALL)
_XGBOOST = re.compile(rb"\x07version\[#L\x00{7}\x03i(.)i(.)i(.)", re.DOTALL)


def in_use(libraries: set[str]) -> dict[str, str]:
    found = {name: sys.modules[name].__version__ for name in _LIBRARIES if name in {"numpy", "pandas", *libraries}}
    named = {name.replace("sklearn", "scikit-learn"): version for name, version in found.items()}
    return {"python": platform.python_version(), **named}


def refuse_other_sklearn(stream: bytes) -> None:
    """Stop before loading: an estimator from another minor version may load and then predict wrongly."""
    match = _SKLEARN.search(stream)
    if match is None:
        return
    import sklearn

    saved = match.group(1).decode()
    if saved.split(".")[:2] != sklearn.__version__.split(".")[:2]:
        raise VersionMismatch(
            f"It was saved with scikit-learn {saved}, and this is scikit-learn {sklearn.__version__}. "
            "Run in another version, a model can give wrong predictions without any error.",
            {"scikit-learn": saved, **_companions(stream)},
        )


def _companions(stream: bytes) -> dict[str, str]:
    """The other libraries that the file needs, with as much of their version as it shows."""
    found = {name: "" for name in ("xgboost", "lightgbm", "catboost", "skops") if name.encode() in stream}
    if "xgboost" in found and (match := _XGBOOST.search(stream)):
        found["xgboost"] = ".".join(str(ord(part)) for part in match.groups())
    if b"numpy._core" in stream or b"numpy.core" in stream:
        found["numpy"] = "2" if b"numpy._core" in stream else "1"
    if b"pandas." in stream:
        found["pandas"] = "3" if b"StringDtype" in stream else "2"
    return found
