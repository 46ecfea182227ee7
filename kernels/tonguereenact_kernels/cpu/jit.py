"""numba's cache, made to notice a change in any kernel: by itself it watches only the function's own file."""

import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_SOURCES = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix))
).hexdigest()


class _Cache(FunctionCache):
    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(signature, codegen), _SOURCES)

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # numba itself would first import all that compiling needs
        try:
            with self._guard_against_spurious_io_errors():
                return self._load_overload(signature, context)
        except (pickle.UnpicklingError, EOFError):  # cut short, so it is compiled again
            self.flush()
        return None


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` for an entry point: it runs without the GIL, and its machine code is kept on disk.

    The caller allocates. numba would compile its own allocation for each type, and count references.
    """

    def compiled(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(nogil=True, _nrt=False, no_cfunc_wrapper=True, **options)(function)
        dispatcher._cache = _Cache(function)
        return dispatcher

    return compiled
