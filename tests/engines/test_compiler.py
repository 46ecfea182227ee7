"""Compiled code against torch. Odd sizes leave every loop a remainder."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from llvmlite import binding as llvm
from torch import nn
from torch.nn import functional as F

from tonguereenact.tongue.resample import Resample
from tonguereenact_engines import Spec, Stage
from tonguereenact_engines.exports import exported
from tonguereenact_engines.llvm.compiler import compile_tensors
from tonguereenact_engines.llvm.executable import Executable
from tonguereenact_engines.llvm.lowering import lower
from tonguereenact_engines.llvm.processor import Processor

pytestmark = pytest.mark.slow

HERE = Processor.here()
INPUTS = {"image": Spec((22, 38, 3), "uint8"), "grid": Spec((1, 9, 21, 2)), "row": Spec((101,))}


class Everything(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.wide, self.norm = nn.Conv2d(3, 64, 3, 2, 1), nn.GroupNorm(4, 64)
        self.each, self.narrow = nn.Conv2d(64, 64, 3, 1, 1, groups=64), nn.Conv2d(64, 21, 3, 1, 1)
        self.single, self.grow = nn.Conv2d(64, 1, 1), nn.ConvTranspose2d(21, 2, 2, 2)
        self.linear, self.resample = nn.Linear(101, 37), Resample(22, 45)
        self.deep = nn.Conv2d(64, 64, 3, 2)
        self.blocks, self.more_blocks = nn.Conv2d(16, 48, 3, 1, 1), nn.Conv2d(48, 32, 3, 1, 1)
        self.half().float()  # as our weights are stored

    def forward(self, image, grid, row):
        planes = image.permute(2, 0, 1)[None].float() / 255
        wide = F.silu(self.norm(self.wide(planes)))
        narrow = F.leaky_relu(self.narrow(F.hardswish(self.each(wide)) + wide), 0.1)
        return (
            narrow.softmax(1),
            self.single(wide),
            self.grow(narrow),
            F.pixel_shuffle(wide, 2)[..., 1::3, 2:],
            F.interpolate(narrow, scale_factor=2.0, mode="bilinear"),
            F.interpolate(narrow, scale_factor=2.0),
            F.interpolate(planes, scale_factor=0.5, mode="bilinear").flatten(2).transpose(1, 2),
            F.pad(F.max_pool2d(wide, 3, 2, 1), (1, 0, 0, 2, 0, 5)),
            F.grid_sample(planes, grid, align_corners=False),
            F.grid_sample(wide, grid, align_corners=False),
            self.resample(planes[..., :22]),
            planes[0] @ planes[0].transpose(1, 2),
            planes.amax(2) - planes.amin((1, 2)) + planes.mean(3).norm(),
            self.linear(row[None]),
            row[(row * 9).long().clamp(-50, 50)],
            torch.where((row > 0) & ~(row >= 1), row.floor(), row.abs().sqrt()),
            torch.stack([(row * 40).sin(), (row * 40).cos(), (row * 5).atan(), row.tanh().asin()], 1),
            torch.stack([row.exp(), row.abs().log(), row.abs().pow(0.7), row.pow(3), row.sigmoid()]),
            self.deep(wide),
            self.more_blocks(F.relu(self.blocks(F.pixel_shuffle(wide, 2)[..., :20, :36]))),
            row,
        )


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return onnx.load(exported(Stage("everything", Everything, INPUTS, []), tmp_path_factory.mktemp("onnx")))


def arguments(seed):
    random = np.random.default_rng(seed)
    image, *others = (spec.shape for spec in INPUTS.values())
    return [random.integers(0, 256, image, np.uint8), *(random.standard_normal(each, "f") for each in others)]


def without(*prefixes):
    """This processor, less some of its instructions."""
    features = (
        f"-{name[1:]}" if name[1:].startswith(prefixes) else name for name in HERE.features.split(",")
    )
    return replace(HERE, features=",".join(features))


@pytest.mark.parametrize(
    "lacking", [(), ("avx512", "avx10"), ("avx", "fma", "f16c", "vaes", "vpclmul")], ids=str
)
def test_every_operator_matches_torch_at_every_vector_width(model, lacking):
    processor = without(*lacking)
    run = Executable(compile_tensors(lower(model), processor), processor)
    for seed in range(2):  # the second run meets what the first left in the scratch memory
        with torch.no_grad():
            expected = Everything()(*map(torch.tensor, arguments(seed)))
        for number, (result, truth) in enumerate(zip(run(arguments(seed)), expected, strict=True)):
            np.testing.assert_allclose(result, truth, rtol=1e-4, atol=3e-5, err_msg=f"output {number}")

    image, grid, row = arguments(0)
    for wild in (np.nan, np.inf, -1e30):  # a wild index reads nothing outside its tensor
        sampled = run([image, grid * 0 + np.float32(wild), row * 0 + np.float32(wild)])[8]
        assert not sampled.any()


def test_code_in_a_cycle_is_freed_before_its_context(model, monkeypatch):
    program, order = compile_tensors(lower(model)[-1:], HERE), []
    for kind in (llvm.ExecutionEngine, llvm.ContextRef):

        def dispose(self, real=kind._dispose):
            order.append(type(self))
            real(self)

        monkeypatch.setattr(kind, "_dispose", dispose)
    gc.collect()
    order.clear()
    run = Executable(program, HERE)
    run.cycle, alive = run, weakref.ref(run)
    del run
    gc.collect()
    assert alive() is None and order == [llvm.ExecutionEngine, llvm.ContextRef]


def test_it_compiles_for_arm(model):
    program = compile_tensors(lower(model), Processor("aarch64-unknown-linux-gnu", "cortex-a76", "+neon"))
    assert program.machine_code[:4] == b"\x7fELF" and program.machine_code[18] == 183  # ELF's number for Arm
