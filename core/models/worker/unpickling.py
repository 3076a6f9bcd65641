"""Opening pickle, joblib and skops files behind the allow-list."""

from __future__ import annotations

import _compat_pickle
import importlib
import importlib.util
import inspect
import io
import pickle
import sys
import zipfile
from pathlib import Path
from types import ModuleType
from typing import Any

from joblib import numpy_pickle, numpy_pickle_utils

from core.errors import InputError
from core.models.worker import allowlist, versions


def import_trusted(names: list[str]) -> list[ModuleType]:
    """Import the code that was named at launch, as .py files or as installed modules."""
    modules = []
    for name in names:
        if not name.endswith(".py"):
            modules.append(importlib.import_module(name))
            continue
        spec: Any = importlib.util.spec_from_file_location(Path(name).stem, name)
        sys.path.append(str(Path(name).parent))
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[spec.name])
        modules.append(sys.modules[spec.name])
    return modules


def resolve(module: str, name: str, trusted: list[ModuleType]) -> Any:
    """The object that a file names, if it may."""
    module = _compat_pickle.IMPORT_MAPPING.get(module, module)  # protocol 2 keeps Python 2's names
    if allowlist.allows(module, name):
        if module == "_loss":  # some builds of scikit-learn record this module without its package
            module = "sklearn._loss._loss"
        return getattr(importlib.import_module(module), name)
    for code in trusted:
        inside = f"{code.__name__}."
        home = importlib.import_module(module) if module.startswith(inside) else code
        found = vars(home).get(name) if module in (home.__name__, "__main__") else None
        # What trusted code merely imports is not trusted.
        if f"{getattr(found, '__module__', None)}.".startswith(inside):
            return found
    raise InputError(
        f"It names {module}.{name}, which is not on the list of what a model file may use. If that is your own "
        "code, start Lossfall with --trust and the .py file or the module that defines it."
    )


class _ArrayWrapper(numpy_pickle.NumpyArrayWrapper):
    def read_array(self, unpickler: Any, *options: Any) -> Any:
        if not self.dtype.hasobject:
            return super().read_array(unpickler, *options)
        # Before 1.6, which a user's own environment may hold, joblib reads these past the allow-list.
        inner: Any = pickle._Unpickler(unpickler.file_handle)
        inner.find_class = unpickler.find_class
        return inner.load()


class _Unpickler(numpy_pickle.NumpyUnpickler):
    def __init__(self, stream: bytes, trusted: list[ModuleType]) -> None:
        takes_byte_order = "ensure_native_byte_order" in inspect.signature(super().__init__).parameters
        super().__init__("", io.BytesIO(stream), *([True] if takes_byte_order else []))
        self.trusted = trusted

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("joblib.numpy_pickle", "NumpyArrayWrapper"):
            return _ArrayWrapper
        return resolve(module, name, self.trusted)


def compressor_of(content: bytes) -> Any:
    return numpy_pickle_utils._COMPRESSORS.get(numpy_pickle_utils._detect_compressor(io.BytesIO(content)))


def load_pickle(content: bytes, trusted: list[ModuleType], max_bytes: int) -> Any:
    if compressor := compressor_of(content):
        reader, blocks, size = compressor.decompressor_file(io.BytesIO(content)), [], 0
        while block := reader.read(1 << 24):
            blocks.append(block)
            size += len(block)
            _refuse_oversize(size, max_bytes)
        content = b"".join(blocks)
    versions.refuse_other_sklearn(content)
    return _Unpickler(content, trusted).load()


def load_skops(content: bytes, trusted: list[ModuleType], max_bytes: int) -> Any:
    import skops.io

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _refuse_oversize(sum(entry.file_size for entry in archive.infolist()), max_bytes)
        versions.refuse_other_sklearn(b"".join(archive.read("schema.json").split()))
    named = skops.io.get_untrusted_types(data=content)
    for full_name in named:
        module, _, name = full_name.rpartition(".")
        found = resolve(module, name, trusted)
        if module == "__main__":  # skops looks the name up again by itself
            setattr(sys.modules[module], name, found)
    return skops.io.loads(content, trusted=named)


def _refuse_oversize(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise InputError(f"It unpacks to more than {max_bytes / 1024**3:g} GB, which is the limit.")
