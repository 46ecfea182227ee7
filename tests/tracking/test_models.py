import numpy as np
import pytest

from tonguereenact import InputError
from tonguereenact.paths import cache_dir
from tonguereenact.tracking import anatomy, models, topology


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TONGUEREENACT_CACHE", str(tmp_path / "cache"))
    return tmp_path


def test_the_triangles_face_the_camera_and_use_every_point():
    a, b, c = anatomy.mean_face()[topology.triangles()].transpose(1, 0, 2)
    assert (np.cross(b - a, c - a)[:, 2] > 0).mean() > 0.97
    assert len(np.unique(topology.triangles())) == topology.MESH_POINTS


def test_a_wheel_with_another_checksum_is_refused_and_nothing_is_kept(empty_cache, monkeypatch):
    (empty_cache / models.WHEEL).write_bytes(b"not Google's")
    monkeypatch.setenv("TONGUEREENACT_MODELS", str(empty_cache))
    with pytest.raises(InputError, match="checksum"):
        models.network_path("mesh")
    assert not models.models_ready()


def test_a_named_folder_without_the_wheel_says_what_to_put_there(empty_cache, monkeypatch):
    monkeypatch.setenv("TONGUEREENACT_MODELS", str(empty_cache))
    with pytest.raises(InputError, match=f"lacks {models.WHEEL}"):
        models.network_path("mesh")


def test_a_failed_download_names_the_offline_way(empty_cache, monkeypatch):
    monkeypatch.delenv("TONGUEREENACT_MODELS", raising=False)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with pytest.raises(InputError, match=r"connect to the internet.*TONGUEREENACT_MODELS"):
        models.network_path("mesh")


def test_a_cache_that_cannot_be_made_names_the_cure(empty_cache):
    (empty_cache / "cache").write_text("a file")
    with pytest.raises(InputError, match="set TONGUEREENACT_CACHE"):
        cache_dir()
