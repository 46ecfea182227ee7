"""From a clip to Table 4, by the commands, on a tiny Qwen3-VL."""

import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import Qwen3VLConfig, Qwen3VLForConditionalGeneration

from tests.lab.vlm.tiny import blank_study, made_up_verdict, save_tiny_qwen
from tests.stream.clips import make_clip
from tonguereenact.cli import main
from tonguereenact.core.images import load_image
from tonguereenact.lab.vlm import tuning as recipe
from tonguereenact.lab.vlm.folder import ABLATIONS, StudyFolder
from tonguereenact.lab.vlm.models import load_model
from tonguereenact.lab.vlm.prompt import QUESTION

pytestmark = pytest.mark.slow

FRAMES, RATED = 9, 5
QUICKLY = ["--rate", "1e-2", "--shards", "1", "--precision", "fp32", "--device", "cpu"]


def run(*words):
    return main([str(word) for word in words])


def rate(study, count):
    for lineup in study.lineups()[:count]:
        study.save_rating(lineup.number, made_up_verdict(lineup))


@pytest.fixture(scope="module")
def qwen(tmp_path_factory):
    return save_tiny_qwen(tmp_path_factory.mktemp("qwen"))


@pytest.fixture(scope="module")
def drawn(sample_clip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawn")
    make_clip(folder / "舌.mp4", [frame.rgb for frame in sample_clip[:3] + sample_clip[150:186:3]], rate=10)
    words = ["--clips", folder / "舌.mp4", "--frames", FRAMES, "--size", 128]
    assert run("vlm-frames", "-o", folder / "study", *words) == 0
    return StudyFolder(folder / "study")


@pytest.fixture(scope="module")
def judged(drawn, qwen):
    rate(drawn, RATED)
    assert run("vlm-tune", drawn.path, "--model", qwen, "--epochs", 120, *QUICKLY) == 0
    assert run("vlm-judge", drawn.path, "--device", "cpu", "--report", drawn.path / "report.json") == 0
    return drawn


def test_lineups_are_of_tongues_and_shuffled_and_each_letter_is_its_ablation(drawn):
    lineups = drawn.lineups()
    assert len({lineup.frame for lineup in lineups if lineup.frame >= 3}) == FRAMES
    assert len({lineup.order for lineup in lineups}) > FRAMES / 2
    for lineup in lineups:
        names = ["source", *map(lineup.letter_of, ABLATIONS)]
        source, full, unconditioned, undilated, unposed = (
            load_image(drawn.picture(lineup.number, name)).astype(int) for name in names
        )
        assert np.abs(full - undilated).sum() < np.abs(full - unconditioned).sum()
        assert np.array_equal(unposed[:32], source[:32])
        assert not np.array_equal(full[:32], source[:32])


def test_the_loss_falls_and_the_rest_are_judged(judged):
    tuning, report = judged.tuning(), json.loads((judged.path / "report.json").read_text())
    assert tuning.losses[-1] < 0.2 * tuning.losses[0]
    assert (len(tuning.training), len(tuning.validation)) == (4, 1)
    assert sorted([*judged.answers(tuning), *tuning.training]) == list(range(FRAMES))
    frames = report["frames"]
    assert (frames["rated"], frames["model_labelled"] + frames["malformed"]) == (RATED, FRAMES - RATED)
    assert frames["model_labelled"] > 0
    assert sum(row["best_tongue_percent"] for row in report["model_labelled"].values()) == pytest.approx(100)
    weights = load_file(judged.adapter(tuning.name) / "adapter_model.safetensors")
    assert any("lm_head" in name for name in weights)
    assert all(each.any() for name, each in weights.items() if "lora_B" in name)


def test_judging_is_greedy_and_resumes_and_new_ratings_leave_old_answers_behind(judged, qwen, tmp_path):
    study = StudyFolder(shutil.copytree(judged.path, tmp_path / "moved"))
    tuning = study.tuning()
    before = study.answers(tuning)
    kept, *_, lost = before
    study.save_answer(tuning, kept, "kept")
    next(study.path.glob(f"tuned/*/answers/{lost:05}.json")).unlink()
    assert run("vlm-judge", study.path, "--device", "cpu") == 0
    assert study.answers(tuning) == before | {kept: "kept"}

    rate(study, RATED + 1)
    assert run("vlm-tune", study.path, "--model", qwen, "--epochs", 1, *QUICKLY, "--precision", "bf16") == 0
    assert not study.answers(study.tuning())


def test_only_the_answer_is_scored_and_it_follows_the_six_pictures(qwen, tmp_path):
    study = blank_study(tmp_path, 2)
    ratings = {lineup.number: made_up_verdict(lineup) for lineup in study.lineups()}
    model, processor = load_model(str(qwen), torch.float32)
    inputs, targets = recipe.examples(processor, study, [1, 0], ratings)
    assert processor.decode(targets[0]) == ratings[1].model_dump_json() + "<|im_end|>"
    assert torch.equal(inputs["input_ids"][:, -targets.shape[1] :], targets)
    assert torch.equal(inputs["mm_token_type_ids"] == 1, inputs["input_ids"] == model.config.image_token_id)
    assert inputs["mm_token_type_ids"].sum(1).tolist() == [6, 6]
    assert all(criterion in QUESTION for criterion in ratings[0].model_dump())


def test_at_full_size_only_the_language_models_adapters_and_head_learn():
    text = {"num_hidden_layers": 36, "intermediate_size": 12288, "num_key_value_heads": 8}
    with torch.device("meta"):
        qwen = Qwen3VLForConditionalGeneration(Qwen3VLConfig(text_config=text)).bfloat16()
        learning = {
            name: each for name, each in recipe.with_adapters(qwen).named_parameters() if each.requires_grad
        }
    assert len(learning) == 36 * 7 * 2 + 1
    assert not any("visual" in name for name in learning)
    assert {each.dtype for each in learning.values()} == {torch.float32}


def test_bad_input_is_one_line_and_harms_nothing(judged, qwen, tmp_path, capsys):
    unrated, other = blank_study(tmp_path / "unrated", 1).path, tmp_path / "other"
    other.mkdir()
    (other / "config.json").write_text('{"model_type": "gpt2"}')
    cut = shutil.copytree(qwen, tmp_path / "cut")
    (cut / "model.safetensors").write_bytes((qwen / "model.safetensors").read_bytes()[:999])
    broken = shutil.copytree(judged.path, tmp_path / "broken", ignore=shutil.ignore_patterns("answers"))
    next(broken.glob("tuned/*/adapter/*.safetensors")).write_bytes(b"cut")
    before = [path.read_bytes() for path in judged.records()]
    for words, cause in [
        (["vlm-frames", "-o", judged.path], "name a new folder"),
        (["vlm-tune", tmp_path], "holds no study"),
        (["vlm-tune", unrated], "holds 0 ratings"),
        (["vlm-tune", judged.path, "--model", other], "this is a gpt2"),
        (["vlm-tune", judged.path, "--model", cut], f"cannot load {cut}"),
        (["vlm-judge", unrated], "no tuned model"),
        (["vlm-judge", broken], "adapter is damaged"),
        (["vlm-table", unrated], "no ratings"),
        (["vlm-table", judged.path, "--report", next(judged.path.glob("ratings/*"))], "also an input"),
    ]:
        capsys.readouterr()
        assert run(*words) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line
    assert [path.read_bytes() for path in judged.records()] == before
