"""The voice's training, on a made-up corpus in which the lips open while a note sounds."""

from functools import partial

import numpy as np
import pytest
import torch

from tests.stream.clips import make_clip
from tests.voices import save_sound
from tonguereenact.assets import VOICE_NETWORK
from tonguereenact.cli.console import exit_status
from tonguereenact.lab.training.voice import noises, rooms, teacher
from tonguereenact.lab.training.voice.corpus import HOP, Corpus
from tonguereenact.lab.training.voice.fitting import train_voice
from tonguereenact.lab.training.voice.listener import STEP, WIDTH, Heard
from tonguereenact.lab.training.voice.muon import Muon
from tonguereenact.lab.training.voice.voices import RATE, Utterance, decoded, disguised
from tonguereenact.tracking.voice.network import STRIDE, VoiceNetwork
from tonguereenact.tracking.voice.spectrum import BANDS, COLUMNS, LENGTHS, Speech


@pytest.fixture
def buzzing(monkeypatch):
    monkeypatch.setattr(rooms, "_NOISES_OF_A_KIND", 2)
    random = np.random.default_rng(0)
    sounding = np.repeat(random.random(200) < 0.5, 15)
    samples = np.repeat(sounding, HOP) * (np.arange(len(sounding) * HOP) % 100 / 100 - 0.5)
    speech = np.outer(sounding, Speech(*[0] * len(Speech._fields))._replace(gap=0.05, speaking=1))
    corpus = Corpus(samples.astype(np.float16), speech.astype(np.float32), np.arange(3000) // 1200)
    tunes = [noises.tune(random) for _ in range(2)]
    return rooms.Rooms(corpus, tunes, tunes, random)


def test_an_examples_lips_keep_time_with_its_sound_and_some_have_no_speech(buzzing):
    columns, speech = buzzing.batch(12, np.random.default_rng(1))
    loud, gaps = columns[:, COLUMNS - 1 :: STRIDE, :BANDS].mean(2), speech[:, :, 0, 0]
    assert np.median([np.corrcoef(*pair)[0, 1] for pair in zip(loud[:8], gaps[:8], strict=True)]) > 0.7
    assert not speech[8:].any() and columns[8:].any()


def test_training_goes_on_from_given_weights(buzzing, tmp_path):
    train_voice(buzzing, tmp_path / "voice.safetensors", 2, start=VOICE_NETWORK)
    before, after = (
        VoiceNetwork.load(each).first.weight for each in (VOICE_NETWORK, tmp_path / "voice.safetensors")
    )
    assert 0 < (after - before).norm() < before.norm() / 10


def test_muon_steps_as_torchs_does():
    torch.manual_seed(0)
    ours, theirs = (torch.nn.Parameter(torch.full((8, 24), 0.1)) for _ in range(2))
    optimisers = Muon([ours], 0.1), torch.optim.Muon([theirs], 0.1, 0.05, adjust_lr_fn="match_rms_adamw")
    for gradient in torch.randn(3, 8, 24):
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        for optimiser in optimisers:
            optimiser.step()
    assert (ours - theirs).norm() < (ours - 0.1).norm() / 20


def test_a_disguised_voice_keeps_its_lips_and_words_in_time():
    samples = np.zeros(2 * RATE, np.float32)
    samples[RATE] = 1
    filmed = Utterance("filmed", samples, words=(1, 1.5), lips=np.array([[1, 0.05, 0.02, 0]]))
    other = disguised(filmed, np.random.default_rng(0))
    click = other.samples.argmax() / RATE
    assert click != 1 and other.words[0] == pytest.approx(click)
    assert other.lips[0] == pytest.approx([click, 0.05, 0.02, 0])


def test_only_the_start_of_a_long_sound_is_decoded(tmp_path):
    path = save_sound(tmp_path / "long.wav", np.ones(10 * RATE))
    assert 2 <= len(decoded(path, 2)) / RATE < 3 and len(decoded(path)) == 10 * RATE


@pytest.mark.parametrize("name", ["notes.txt", "empty.wav", "no-samples.wav", "silent.mp4", "missing.wav"])
def test_a_file_with_no_sound_is_named_in_one_line(tmp_path, capsys, name):
    (tmp_path / "notes.txt").write_text("These are not sounds.")
    (tmp_path / "empty.wav").touch()
    (tmp_path / "no-samples.wav").write_bytes(save_sound(tmp_path / "a.wav", np.ones(RATE)).read_bytes()[:44])
    make_clip(tmp_path / "silent.mp4", 2)
    assert exit_status(partial(decoded, tmp_path / name)) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert name in line


def babble(random, late=None):
    """Open and shut phones, of which each has a frame of its own, and the gap between the lips."""
    is_open = np.repeat(random.random(40) < 0.5, 5)
    times, gaps = np.arange(len(is_open)) * STEP / RATE, 0.05 * is_open
    frames = torch.tensor(
        np.outer(is_open - 0.5, np.ones(WIDTH)) + random.normal(0, 0.3, (len(times), WIDTH))
    )
    utterance = Utterance("", random.normal(0, 0.1, len(times) * STEP))
    if late is None:
        utterance = utterance._replace(phones=np.where(is_open, "aa", "m"), ends=times + STEP / RATE / 2)
    else:
        utterance = utterance._replace(lips=np.column_stack([times + late, *[gaps] * LENGTHS]))
    return Heard(utterance, frames.half()), gaps


def test_the_teacher_labels_a_new_voice_and_moves_a_late_film_back_in_time(monkeypatch):
    monkeypatch.setattr(teacher, "_fitted", partial(teacher._fitted, steps=40))
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    taught = teacher.Teacher([babble(random, late)[0] for late in (None, 0, 0)])
    heard, gaps = babble(random)
    assert np.corrcoef(taught.lips(heard)[:, 0], gaps)[0, 1] > 0.9
    heard, gaps = babble(random, late=0.04)
    assert abs(taught.seen(heard)[:, 0].numpy() - gaps).mean() < 0.003  # as filmed, it is off by 0.01
    after = heard._replace(utterance=heard.utterance._replace(words=(0, 2)))
    assert (taught.sounds(after)[100:, teacher.VISEMES.index("pau")] == 1).all()
