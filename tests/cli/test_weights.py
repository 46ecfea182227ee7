import shutil

import pytest
from safetensors.torch import load_file, save_file

from tonguereenact import Reenactor
from tonguereenact.assets import SAMPLE_DRIVER
from tonguereenact.cli import main
from tonguereenact.core.errors import InputError
from tonguereenact.frame.presets import choose_weights
from tonguereenact.tongue.weights import JUDGE, SEGMENTER, SHIPPED, SYNTHESIS


@pytest.fixture
def trained(tmp_path):
    (tmp_path / "Läufe 1").mkdir()
    for name in (SEGMENTER, SYNTHESIS):
        shutil.copy(SHIPPED / name, tmp_path / "Läufe 1")
    return tmp_path / "Läufe 1"


def rewritten(change=lambda tensor: tensor, **metadata):
    def damage(path):
        tensors = {name: change(tensor.clone()) for name, tensor in load_file(path).items()}
        save_file(tensors, path, {"format_version": "2"} | metadata)

    return damage


DAMAGE = {
    "cut off": (lambda path: path.write_bytes(path.read_bytes()[:-100]), "damaged"),
    "newer": (rewritten(format_version="9"), "format '9'"),
    "diverged": (rewritten(lambda tensor: tensor / 0), "damaged"),
    "another network": (lambda path: shutil.copy(SHIPPED / JUDGE, path), "another network"),
    "another description": (rewritten(format_version="3", description='{"settings": {}}'), "another network"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_wrong_or_damaged_file_is_refused_by_name(trained, run, tmp_path, kind):
    damage, cause = DAMAGE[kind]
    damage(trained / SYNTHESIS)
    line = run("render", SAMPLE_DRIVER, "-o", "out.mp4", "--weights", trained).refusal
    assert cause in line and str(trained / SYNTHESIS) in line
    assert not (tmp_path / "out.mp4").exists()


@pytest.mark.parametrize(
    "command", [["live", "--camera", SAMPLE_DRIVER, "--record=a.mp4"], ["evaluate"], ["demo"]]
)
@pytest.mark.parametrize(("folder", "cause"), [("missing", "is not a folder"), (".", "holds neither")])
def test_a_folder_without_weights_is_refused(run, command, folder, cause):
    assert cause in run(*command, "--weights", folder).refusal


def test_a_network_that_a_run_lacks_is_the_shipped_one(trained, caplog):
    assert (
        choose_weights(trained, "auto")[:2] == (trained / SEGMENTER, trained / SYNTHESIS) and not caplog.text
    )
    (trained / SYNTHESIS).unlink()
    assert choose_weights(trained, "auto")[:2] == (trained / SEGMENTER, SHIPPED / SYNTHESIS)
    assert f"no {SYNTHESIS}" in caplog.text


def test_named_weights_overrule_what_teach_learned(trained, personal, monkeypatch):
    def refuse(portrait, **options):
        given.update(options)
        raise InputError("far enough")

    given = {}
    personal.parent.mkdir()
    shutil.copy(SHIPPED / SEGMENTER, personal)
    monkeypatch.setattr(Reenactor, "from_portrait", refuse)
    main(["live", "--camera", str(SAMPLE_DRIVER), "--weights", str(trained)])
    assert (given["segmenter"], given["weights"]) == (None, trained)
