"""Has numba compile the kernels before a picture needs them, in two jobs that share no kernel."""

import numpy as np

from tonguereenact_kernels.cpu import windows
from tonguereenact_kernels.cpu.canvas import Canvas
from tonguereenact_kernels.cpu.lanes import WIDTH
from tonguereenact_kernels.cpu.raster import rasterise
from tonguereenact_kernels.cpu.recolour import recolour
from tonguereenact_kernels.cpu.video import in_420
from tonguereenact_kernels.gaussians import FIELDS, LANES, WEIGHT, Gaussians
from tonguereenact_kernels.recolouring import Colours, Part

_WHOLE, _REAL = np.int32, np.float32


def compile_splatting() -> None:
    none = Gaussians(
        corners=np.zeros((0, 3), _WHOLE),
        layer=np.zeros(0, _WHOLE),
        per_cell=np.zeros((0, 2, 2), _REAL),
        on_sheet=np.zeros((0, 2), _REAL),
        first=np.zeros(1, _WHOLE),
        triangle=np.zeros(0, _WHOLE),
        barycentric=np.zeros((0, 2), _REAL),
        values=np.zeros((0, LANES), _REAL),
        creases=np.zeros((0, 2), _REAL),
    )
    Canvas().draw(none, np.zeros((0, FIELDS), _REAL), np.zeros((8, 8, 3), np.uint8))


def compile_the_rest() -> None:
    picture, matrix = np.zeros((8, 8, 3), np.uint8), np.eye(2, 3)
    windows.blend(windows.crop(picture, matrix, 8), np.zeros((8, 8, 4)), matrix)
    in_420(np.zeros((2, WIDTH, 3), np.uint8), np.zeros((3, 4)))
    rasterise(np.zeros((0, 3, 3)), 8, 8)
    part = Part(np.zeros(0, _WHOLE), np.zeros((0, 0), np.int8))
    colours = Colours(part.among, (part,) * 3)  # the count is compiled in
    recolour(np.zeros((0, LANES), _REAL), np.zeros((0, WEIGHT), _REAL), colours, np.zeros(0, _REAL))
