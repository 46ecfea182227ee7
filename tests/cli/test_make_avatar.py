import subprocess
import sys
import zipfile

from tests.stream.clips import make_clip
from tonguereenact import Reenactor
from tonguereenact.cli import main
from tonguereenact.core.images import load_image

WITHOUT_TORCH = """
import sys, tonguereenact
from tonguereenact.cli import main
assert main(["make-avatar", sys.argv[1], sys.argv[1], "-o", sys.argv[2]]) == 0
with tonguereenact.Reenactor.from_portrait(sys.argv[2], size=128, device="cpu") as reenactor:
    assert reenactor.look.avatar.learned
assert "torch" not in sys.modules
"""


def test_a_video_becomes_a_portrait_with_no_torch_and_no_sound(tmp_path, sitting_folder):
    Reenactor.from_portrait(size=64, device="cpu").close()  # which fills the cache
    frames = [load_image(path) for path in sorted(sitting_folder.glob("[!.]*.PNG")) for _ in range(6)]
    clip, output = make_clip(tmp_path / "me.mp4", frames, beeps=[0.1]), tmp_path / "me.avatar"
    run = subprocess.run([sys.executable, "-c", WITHOUT_TORCH, clip, output], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "Wrote" in run.stdout and "shut eyes" in run.stdout
    assert {name.rpartition(".")[2] for name in zipfile.ZipFile(output).namelist()} == {"json", "jpg"}


def test_a_refusal_leaves_the_old_file(tmp_path, sitting_folder, capsys):
    (old := tmp_path / "me.avatar").write_bytes(b"old")
    assert main(["make-avatar", str(tmp_path / "gone.jpg"), "-o", str(old)]) == 2
    assert main(["make-avatar", str(sitting_folder), "-o", str(tmp_path / "me.jpg")]) == 2
    assert old.read_bytes() == b"old" and "end its name in .avatar" in capsys.readouterr().err
