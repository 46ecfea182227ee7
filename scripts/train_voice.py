"""Train the network that moves the lips by the voice. The same command resumes a run.

It needs the programs flite, espeak-ng and fluidsynth, and downloads Whisper and three of Piper's voices.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from tonguereenact.assets import VOICE_NETWORK
from tonguereenact.cli.console import exit_status
from tonguereenact.cli.training_options import add_training_options, open_processes
from tonguereenact.lab.training.dataset.stored import load_arrays, make_once, save_arrays
from tonguereenact.lab.training.voice import band, voices
from tonguereenact.lab.training.voice.corpus import Corpus, labelled
from tonguereenact.lab.training.voice.filmed import lips_of, mesh_of
from tonguereenact.lab.training.voice.fitting import train_voice
from tonguereenact.lab.training.voice.listener import Heard, listen_once
from tonguereenact.lab.training.voice.rooms import Rooms
from tonguereenact.lab.training.voice.teacher import Teacher
from tonguereenact.tracking.search.photo_tracker import PhotoTracker

HELD_OUT = 12  # every such clip of the filmed speaker is left out, to check on
FLITE_SENTENCES, PIPER_SENTENCES, RECORDED_SECONDS = 45, 70, 480  # of each voice
MUSIC_SECONDS, TUNES = 100, 600  # of each recording, and that the band plays


def filmed(speaker: Path, meshes: Path) -> Iterator[voices.Utterance]:
    tracker, spans = PhotoTracker(), voices.word_spans(speaker / "words.csv")
    for number, clip in enumerate(sorted(speaker.glob("*.mp4")), 1):
        times, shapes = mesh_of(clip, tracker, meshes)
        if number % HELD_OUT and np.isfinite(shapes).all():
            lips = np.column_stack([times, lips_of(shapes)])
            yield voices.Utterance("filmed", voices.decoded(clip), words=spans[clip.stem], lips=lips)


def hear_everyone(args: argparse.Namespace) -> list[Heard]:
    """Each source is kept in a file of its own, so a run that is stopped loses little."""

    def kept(name: str, source: Callable[[np.random.Generator], Iterable[voices.Utterance]]) -> list[Heard]:
        random = np.random.default_rng(list(name.encode()))
        return listen_once(args.output / "heard" / f"{name}.npz", partial(source, random))

    sentences = voices.sentences_in((Path(__file__).parents[1] / "docs").glob("*/*.md"))
    seen = kept("filmed", lambda _: filmed(args.speaker, args.output / "meshes"))
    heard = seen + kept("disguised", lambda random: (voices.disguised(each, random) for each, _ in seen))
    heard += kept("flite", partial(voices.by_flite, sentences, FLITE_SENTENCES))
    heard += kept("piper", partial(voices.by_piper, sentences, PIPER_SENTENCES))
    for folder in args.recorded:
        heard += kept(f"recorded-{folder.name}", partial(voices.recorded, folder, RECORDED_SECONDS))
    return heard


def make_corpus(args: argparse.Namespace, path: Path) -> None:
    torch.manual_seed(0)
    heard = hear_everyone(args)
    save_arrays(path, labelled(heard, Teacher(heard))._asdict())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "speaker",
        type=Path,
        help="a folder of one person's clips, with words.csv; each ends with the mouth at rest",
    )
    add("--recorded", type=Path, nargs="*", default=[], help="folders of sound files, one for each person")
    add("--music", type=Path, nargs="+", required=True, help="sound files with no voice in them")
    add("--soundfont", type=Path, required=True, help="General MIDI's instruments, such as FluidR3_GM.sf2")
    add("-o", "--output", type=Path, required=True, help="for the labelled sound and the weights")
    add("--steps", type=int, default=8000)
    add("--start", type=Path, help="weights to go on from, such as the shipped ones")
    add_training_options(parser)
    args = parser.parse_args()
    with open_processes(args) as processes:
        random = np.random.default_rng(0)
        music = [voices.decoded(path, MUSIC_SECONDS) for path in args.music]
        tunes = band.played(args.soundfont, TUNES, random)
        corpus = Corpus(**load_arrays(make_once(args.output / "corpus.npz", partial(make_corpus, args))))
        rooms = Rooms(corpus, music, tunes, random)
        train_voice(rooms, args.output / VOICE_NETWORK.name, args.steps, args.start, processes)


if __name__ == "__main__":
    raise SystemExit(exit_status(main))
