"""Arrays that a training run keeps in its folder, with a format version."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from tonguereenact.errors import InputError
from tonguereenact_engines.files import replacing

FORMAT_VERSION = 1


def save_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, version=FORMAT_VERSION, **arrays)


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(path) as file:
            arrays = dict(file)
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        raise InputError(f"{str(path)!r} is damaged: delete it, and it is made again") from error
    if arrays.pop("version", None) != FORMAT_VERSION:
        raise InputError(f"{str(path)!r} is of another format version: delete it, and it is made again")
    return arrays
