"""The optimiser loop that both trainers use: a schedule, a running average, progress and checkpoints."""

import math
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from tonguereenact.errors import InputError
from tonguereenact.tongue.weights import completed, save_weights
from tonguereenact.training.stored import FORMAT_VERSION
from tonguereenact_engines.files import replacing

Loss = Callable[[np.random.Generator], Tensor]  # draws a batch and scores the network on it
CHECKPOINT_EVERY = 200
WARM_UP = 50


class Trainer:
    """Trains `network` for `steps` steps into `weights`, going on from any checkpoint beside it."""

    def __init__(
        self, network: nn.Module, weights: Path, steps: int, rate: float, checkpoint: Path | None = None
    ) -> None:
        self._network, self._weights, self._steps, self._rate = network, weights, steps, rate
        self._checkpoint = checkpoint or weights.with_suffix(".checkpoint")
        self._learning = {name: each for name, each in network.named_parameters() if each.requires_grad}
        self._optimiser = torch.optim.AdamW(self._learning.values(), rate, weight_decay=0.02, fused=True)
        averaging = get_ema_multi_avg_fn(1 - 1 / min(100, 1 + steps / 10))
        self._average = AveragedModel(network, multi_avg_fn=averaging, use_buffers=True)
        self.losses: list[float] = []
        if self._checkpoint.exists():
            self._resume()

    def run(self, loss: Loss, until: int | None = None) -> None:
        self._network.train()
        first, last = len(self.losses), until or self._steps
        with tqdm(
            desc=f"Training {self._weights.stem}", initial=first, total=self._steps, unit="step"
        ) as bar:
            for step in range(first, last):
                self._step(loss, step)
                bar.set_postfix(loss=f"{np.mean(self.losses[-100:]):.4f}", refresh=False)
                bar.update()
                if (step + 1) % CHECKPOINT_EVERY == 0:
                    self._save()
        self._save()

    def _step(self, loss: Loss, step: int) -> None:
        # Seeded by the step, so that a resumed run draws the batches an unbroken one would.
        torch.manual_seed(step)
        value = loss(np.random.default_rng(step))
        self._optimiser.zero_grad()
        value.backward()
        nn.utils.clip_grad_norm_(self._network.parameters(), 2)
        warm = min(1, (step + 1) / min(WARM_UP, self._steps / 10))
        self._optimiser.param_groups[0]["lr"] = (
            self._rate * warm * (1 + math.cos(math.pi * step / self._steps)) / 2
        )
        self._optimiser.step()
        self._average.update_parameters(self._network)
        self.losses.append(value.item())

    def _parts(self) -> dict[str, nn.Module | torch.optim.Optimizer]:
        return {"network": self._network, "average": self._average, "optimiser": self._optimiser}

    def _save(self) -> None:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        with replacing(self._checkpoint) as draft, draft.open("wb") as file:
            torch.save({**state, "version": FORMAT_VERSION, "losses": self.losses}, file)
        save_weights(self._average.module, self._weights)

    def _resume(self) -> None:
        try:
            state = torch.load(self._checkpoint, weights_only=True)
            if state["version"] != FORMAT_VERSION:
                raise ValueError("another format")
            self._network.load_state_dict(completed(state["network"], self._network))
            self._average.load_state_dict(completed(state["average"], self._average))
            self._optimiser.load_state_dict(self._renumbered(state["optimiser"], state["network"]))
            self.losses = state["losses"]
        except Exception as error:  # unpickling a damaged file can raise nearly anything
            raise InputError(
                f"cannot resume from {str(self._checkpoint)!r}: delete it to start again"
            ) from error

    def _renumbered(self, saved: dict[str, Any], known: Container[str]) -> dict[str, Any]:
        """An optimiser's state from when only the `known` tensors existed. The others start afresh."""
        places = [place for place, name in enumerate(self._learning) if name in known]
        return {
            "state": {places[index]: moments for index, moments in saved["state"].items()},
            "param_groups": [saved["param_groups"][0] | {"params": list(range(len(self._learning)))}],
        }
