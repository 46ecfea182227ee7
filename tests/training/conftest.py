import av
import pytest
from PIL import Image

from tonguereenact.tongue.weights import SHIPPED
from tonguereenact.training.faces import find_faces


@pytest.fixture(scope="session")
def face_folder(tmp_path_factory):
    """A shut mouth, an open one, a tongue, and what else a folder of photos gathers."""
    folder = tmp_path_factory.mktemp("faces")
    with av.open(str(SHIPPED / "sample" / "driver.mp4")) as video:
        frames = [frame.to_image() for frame in video.decode(video=0)]
    (folder / "tongue").mkdir()
    frames[0].save(folder / "shut.JPG")
    frames[81].save(folder / "open.png")
    frames[144].save(folder / "tongue" / "out.webp")
    Image.new("RGB", (80, 80)).save(folder / "wall.png")
    (folder / "notes.txt").write_text("not a picture")
    (folder / "._clip.mp4").write_bytes(b"macOS leaves these behind")
    return folder


@pytest.fixture(scope="session")
def faces(face_folder):
    return find_faces(face_folder)
