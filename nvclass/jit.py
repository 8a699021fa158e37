"""The one decorator for numba code, with a compile cache that batch jobs can share.

numba's own cache misses an edit to a helper in another file, fails for good on a truncated index,
and lets two processes give one file name to different code. Here each compiled signature is one
self-checking file, replaced atomically, and anything doubtful is simply compiled again.

The hooks for this are private to numba. If they change, code is simply compiled on every run.
"""

import ast
import contextlib
import functools
import hashlib
import importlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs

from nvclass import progress

NO_FOLDER = "To keep it, set NUMBA_CACHE_DIR to a writable folder."


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit`, cached and without the GIL: `@kernel` or `@kernel(fastmath=True)`.

    Division by zero gives inf or nan, as in NumPy. Use it on module-level functions.
    """
    if function is None:
        return functools.partial(kernel, **options)
    if function.__closure__:
        raise TypeError(f"{function.__qualname__} closes over variables, which its cache cannot see.")
    dispatcher = numba.njit(**{"nogil": True, "error_model": "numpy", **options})(function)
    if hasattr(dispatcher, "_cache"):
        dispatcher._cache = _Cache(function, dispatcher._cache)
    return dispatcher


class _Cache:
    """Takes the place of the idle cache that numba gave a function, and leaves other requests to that."""

    def __init__(self, function: Callable[..., Any], idle: Any) -> None:
        self.idle = idle
        self.name = f"{function.__module__}.{function.__qualname__}"
        self.file = function.__code__.co_filename
        self.stamp = _source_stamp(Path(self.file), function.__module__)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.idle, name)

    def load_overload(self, *arguments: Any, **named: Any) -> Any:
        try:
            if (compiled := self._load(*arguments, **named)) is not None:
                return compiled
        except Exception:
            _announce("The compile cache does not work with this version of numba.")
        else:
            _announce("Later runs reuse it." if cache_folder() else NO_FOLDER)
        return self.idle.load_overload(*arguments, **named)

    def save_overload(self, *arguments: Any, **named: Any) -> None:
        with contextlib.suppress(Exception):  # A full disk, too, costs the next run a compilation, no more.
            self._save(*arguments, **named)

    def _load(self, sig: Any, target_context: Any) -> Any:
        from numba.core.compiler import CompileResult
        from numba.core.runtime import rtsys

        # Compiled code needs only the runtime's and the hash's symbols. numba's own cache would also import
        # everything that compiling needs, SciPy included, which doubles the time to start.
        rtsys.initialize(target_context)
        importlib.import_module("numba.cpython.hashing")
        with contextlib.suppress(OSError):
            content = self._path(sig, target_context.codegen()).read_bytes()
            if content[:32] == self._seal(content[32:]):
                return CompileResult._rebuild(target_context, *pickle.loads(content[32:]))
        return None

    def _save(self, sig: Any, cres: Any) -> None:
        from numba.core import serialize

        if cres.library.has_dynamic_globals:  # It holds addresses that mean nothing to another process.
            return
        payload = serialize.dumps(cres._reduce())
        path = self._path(sig, cres.codegen)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            draft.write_bytes(self._seal(payload) + payload)
            draft.replace(path)

    def _seal(self, payload: bytes) -> bytes:
        """Differs if the file is damaged or the source has changed."""
        return hashlib.sha256(self.stamp + payload).digest()

    def _path(self, sig: Any, codegen: Any) -> Path:
        folder = cache_folder()
        if folder is None:
            raise FileNotFoundError
        switches = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
        target = (codegen.magic_tuple(), switches, sys.version, numba.__version__, np.__version__)
        digest = hashlib.sha256(repr((self.file, str(sig), target)).encode()).hexdigest()
        return folder / f"{self.name}-{digest[:24]}.bin"


@functools.cache
def _announce(kept: str) -> None:
    progress.say(f"Compiling the numerical code for this processor, which takes up to half a minute. {kept}")


@functools.cache
def cache_folder() -> Path | None:
    """The first writable place of NUMBA_CACHE_DIR, the user's cache and a private temporary folder."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        places = [Path(chosen, "nvclass"), platformdirs.user_cache_path("nvclass")]
    else:
        places = [platformdirs.user_cache_path("nvclass")]
    for folder in filter(_writable, places):
        return folder
    with contextlib.suppress(OSError, AttributeError):  # Windows has no getuid.
        folder = Path(tempfile.gettempdir(), f"nvclass-cache-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        # The cache holds code, so a folder that another user made or can write to will not do.
        status = folder.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o077 and _writable(folder):
            return folder
    return None


def _writable(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


@functools.cache
def _source_stamp(file: Path, module: str) -> bytes:
    """A hash of a module and of all that it imports from its own package, however indirectly."""
    if not file.is_file():
        return os.urandom(32)  # Without its source, no cached copy can be trusted.
    root = file.parents[module.count(".") + (file.stem == "__init__")]
    digests: dict[Path, bytes] = {}
    waiting = [file]
    while waiting:
        path = waiting.pop()
        if path not in digests:
            digests[path], imports = _read_module(path, root)
            waiting.extend(imports)
    return hashlib.sha256(b"".join(sorted(digests.values()))).digest()


@functools.cache
def _read_module(path: Path, root: Path) -> tuple[bytes, list[Path]]:
    source = path.read_bytes()
    package = path.relative_to(root).parent.parts
    names = (name for name in _imported(ast.parse(source), package) if name[:1] == package[:1])
    stems = [root.joinpath(*name) for name in names]
    files = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
    return hashlib.sha256(source).digest(), [file for file in files if file.is_file()]


def _imported(tree: ast.Module, package: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Dotted names, split, that a module's top-level imports may refer to."""
    for node in tree.body:
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            base += tuple(node.module.split(".")) if node.module else ()
            yield from (base, *((*base, alias.name) for alias in node.names))
