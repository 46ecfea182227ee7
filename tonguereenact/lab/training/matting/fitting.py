"""Trains the matting refiner."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tonguereenact.avatar.refiner import Refiner
from tonguereenact.avatar.refining import clues
from tonguereenact.lab.training.loop import Shard, Trainer
from tonguereenact.lab.training.matting.composites import Composites
from tonguereenact.lab.training.method import Method
from tonguereenact.lab.training.processes import ONE_CPU, Processes

BATCH = 8
RATE = 3e-3


def train_refiner(composites: Composites, weights: Path, steps: int, processes: Processes = ONE_CPU) -> None:
    torch.manual_seed(0)
    network = Refiner().to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def loss(shard: Shard) -> Tensor:
        photos, roughs, alphas = zip(
            *(composites.sample(shard.random) for _ in range(shard.size)), strict=True
        )
        given, true = processes.place(
            [torch.from_numpy(np.stack(each)).float() for each in (list(map(clues, photos, roughs)), alphas)]
        )
        error = torch.where(true.isnan(), 0, network(given) - true)
        # Past 0 or 1 is as good as there, and costs nothing.
        error = torch.where(true < 0.002, error.clamp(min=0.0), error)
        error = torch.where(true > 0.998, error.clamp(max=0.0), error)
        error = error * (1 + 1.5 * ((true > 0.03) & (true < 0.9)))  # hairs are few pixels
        slopes = sum(error.diff(dim=axis).abs().mean() for axis in (1, 2))  # single hairs are all slope
        return 10 * (error.abs().mean() + error.square().mean() + slopes)

    Trainer(network, weights, steps, RATE, method=Method(BATCH, shards=1), processes=processes).run(loss)
