"""Speech to learn from: recorded, and spoken by Flite's and Piper's synthetic voices."""

import csv
import json
import math
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from scipy.signal import resample_poly

from tonguereenact.core.errors import InputError, quoted

RATE = 16_000
FLITE_VOICES = {"slt": 180, "rms": 105, "awb": 125, "kal16": 100}  # with each one's usual pitch, in hertz
PIPER_VOICES = {  # with each one's share of the sentences: the last is slow to run
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium": 1.0,
    "en/en_US/john/medium/en_US-john-medium": 1.0,
    "en/en_GB/cori/high/en_GB-cori-high": 0.25,
}
_PAUSE = np.zeros(RATE // 3, np.float32)
_SHORTEST_PROMPT_S, _LONGEST_PROMPT_S = 1.5, 12


class Utterance(NamedTuple):
    voice: str
    samples: np.ndarray  # float32, at RATE
    phones: Sequence[str] = ()  # if they are known
    ends: Sequence[float] = ()  # of those phones, in seconds
    words: tuple[float, float] = 0, math.inf  # when the first begins and the last ends, if that is known
    lips: np.ndarray = np.zeros((0, 4))  # if it was filmed: each frame's time, and its lengths


def decoded(path: Path, most_seconds: float = math.inf) -> np.ndarray:
    resampler = av.AudioResampler("flt", "mono", RATE)
    try:
        with av.open(str(path.absolute())) as container:
            wanted = takewhile(lambda frame: (frame.time or 0) < most_seconds, container.decode(audio=0))
            frames = [part for frame in wanted for part in resampler.resample(frame)]
        return np.concatenate([frame.to_ndarray()[0] for frame in frames])
    except (IndexError, ValueError, EOFError) as error:  # no sound track, no samples, or not media
        raise InputError(f"{quoted(path)} holds no sound that can be read; leave it out") from error


def sentences_in(texts: Iterable[Path]) -> list[str]:
    """The plain ones, of a length that is spoken in one breath."""
    parts = re.split(r"(?<=[.:])\s", " ".join(" ".join(text.read_text("utf-8").split()) for text in texts))
    return sorted({part for part in parts if re.fullmatch(r"[A-Za-z ,']{25,95}[.:]", part)})


def word_spans(table: Path) -> dict[str, tuple[float, float]]:
    """By clip, from the columns clip, start_s, end_s and word. A silence is the word "sil"."""
    spans: dict[str, tuple[float, float]] = {}
    for row in csv.DictReader(table.read_text("utf-8").splitlines()):
        if row["word"] != "sil":
            spans[row["clip"]] = spans.get(row["clip"], [float(row["start_s"])])[0], float(row["end_s"])
    return spans


def recorded(folder: Path, seconds: float, random: np.random.Generator) -> Iterator[Utterance]:
    """About so much of one person's prompts."""
    files = sorted(path for path in folder.glob("*.*") if path.stat().st_size)
    for index in random.permutation(len(files)):
        if seconds <= 0:
            return
        samples = decoded(files[index])
        if _SHORTEST_PROMPT_S < len(samples) / RATE < _LONGEST_PROMPT_S:
            seconds -= len(samples) / RATE
            yield Utterance(folder.name, np.concatenate([_PAUSE, samples, _PAUSE]))


def disguised(utterance: Utterance, random: np.random.Generator) -> Utterance:
    """A filmed one at another speed, and so from another throat, over some hiss."""
    slower = int(random.choice([16, 17, 18, 22]))  # twentieths
    samples = resample_poly(utterance.samples, slower, 20)
    hiss = random.normal(0, samples.std() * 10 ** random.uniform(-3, -1.3), len(samples))
    first, last = np.multiply(utterance.words, slower / 20)
    lips = utterance.lips * [slower / 20, 1, 1, 1]
    return Utterance("disguised", (samples + hiss).astype(np.float32), words=(first, last), lips=lips)


def by_flite(sentences: list[str], count: int, random: np.random.Generator) -> Iterator[Utterance]:
    """`count` for each voice, at many speeds and pitches, as if from throats of many sizes."""
    with tempfile.TemporaryDirectory() as folder:
        spoken = Path(folder) / "spoken.wav"
        for voice, pitch in FLITE_VOICES.items():
            for sentence in random.choice(sentences, count):
                settings = {"duration_stretch": random.uniform(0.8, 1.3)}
                settings["int_f0_target_mean"] = pitch * random.uniform(0.8, 1.4)
                options = [word for each in settings.items() for word in ("--setf", "{}={}".format(*each))]
                listed = _run("flite", "-voice", voice, *options, "-psdur", "-t", sentence, "-o", str(spoken))
                slower = int(random.integers(17, 23))  # twentieths
                phones, ends = zip(*(each.split(":") for each in listed.split()), strict=True)
                samples = resample_poly(decoded(spoken), slower, 20)
                yield Utterance(voice, samples, phones, [float(end) * slower / 20 for end in ends])


def by_piper(sentences: list[str], count: int, random: np.random.Generator) -> Iterator[Utterance]:
    import onnxruntime
    from huggingface_hub import hf_hub_download

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for voice, share in PIPER_VOICES.items():
        model, about = (
            hf_hub_download("rhasspy/piper-voices", voice + end) for end in (".onnx", ".onnx.json")
        )
        session = onnxruntime.InferenceSession(model, options)
        config = json.loads(Path(about).read_text("utf-8"))
        known = config["phoneme_id_map"]
        for sentence in random.choice(sentences, round(count * share)):
            phonemes = _run("espeak-ng", "-q", "--ipa", "-v", config["espeak"]["voice"], sentence)
            spaced = "_".join("^" + ", ".join(phonemes.strip().splitlines()) + ".$")
            ids = [known[each][0] for each in spaced if each in known]
            scales = np.array([0.667, random.uniform(0.8, 1.2), 0.8], np.float32)
            given = {"input": np.array([ids]), "input_lengths": np.array([len(ids)]), "scales": scales}
            samples = resample_poly(session.run(None, given)[0].ravel(), RATE, config["audio"]["sample_rate"])
            yield Utterance(Path(voice).name, np.concatenate([_PAUSE, samples, _PAUSE]))


def _run(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
