import os
import shutil
import subprocess
import sys

import pytest

from tonguereenact_kernels.cpu import jit

pytestmark = pytest.mark.slow

ENTRY = """
from toy.cpu.jit import kernel
from toy.cpu.shared import SCALE
@kernel()
def scaled(x):
    return SCALE * x
"""


def test_a_kernel_is_kept_until_any_file_changes_or_its_cache_is_cut_short(tmp_path):
    def run():
        code = "from toy.cpu.entry import scaled as f; print(f(5), sum(f.stats.cache_hits.values()))"
        settings = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "NUMBA_CACHE_DIR": str(tmp_path / "numba")}
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=settings).split()

    folder = tmp_path / "toy" / "cpu"
    folder.mkdir(parents=True)
    shutil.copy(jit.__file__, folder)
    (folder / "entry.py").write_text(ENTRY)
    (folder / "shared.py").write_text("SCALE = 2")
    assert [run(), run()] == [[b"10", b"0"], [b"10", b"1"]]
    (folder / "shared.py").write_text("SCALE = 3")
    assert run() == [b"15", b"0"]
    for path in tmp_path.rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:40])
    assert run() == [b"15", b"0"]
