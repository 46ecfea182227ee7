"""Fit ICT-FaceKit's expression shapes to the face mesh: python scripts/make_face_shapes.py ict-head.npz

The scanned head is bent until its 68 landmarks lie on our mean face. Each of our points then takes the
movement of the skin around it.
"""

import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy.interpolate import RBFInterpolator
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from tonguereenact.assets import FACE_SHAPES
from tonguereenact.tracking import anatomy, topology
from tonguereenact.tracking.shapes import SHAPES, SIDES, weights

CREDIT = "Fitted from ICT-FaceKit, USC Institute for Creative Technologies (MIT licence)"
OFFSET_CM = 0.002
# Our points for the usual 68, without the jaw's sides, which lie wherever the silhouette does.
LANDMARKS = {8: topology.CHIN} | dict(
    enumerate(
        [
            *(70, 63, 105, 66, 107, 336, 296, 334, 293, 300),
            *(168, 197, 5, 4, 98, 97, 2, 326, 327),
            *(33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380),
            *(61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, 78, 82, 13, 312, 308, 317, 14, 87),
        ],
        17,
    )
)
UPPER_LIP, LOWER_LIP = [49, 50, 51, 52, 53, 61, 62, 63], [55, 56, 57, 58, 59, 65, 66, 67]  # of the 68
# The scanned shapes stop short of what lively people do, by about this much in x, y and z.
FULL_REACH = {
    "mouthPucker": (1.8, 1, 1),
    "mouthFunnel": (0.4, 1, 1),  # it comes with a pucker, which does the narrowing
    "browDown": (0.9, 1.35, 1),
    "browInnerUp": 1.3,
    "eyeSquint": 1.3,
    "mouthFrown": 1.6,
    "mouthSmile": 1.15,
    "mouthUpperUp": 1.3,
}
SKIN_RADIUS = 0.012  # in face widths


def skin_shares(head: np.lib.npyio.NpzFile) -> tuple[np.ndarray, float]:
    """(468, the scanned face's vertices), with rows that add up to 1; and face widths to a centimetre."""
    skin = head["neutral"][: head["part_starts"][1]] * (1, -1, -1)
    ours = anatomy.mean_face()[: topology.MESH_POINTS]
    source, target = skin[head["landmarks68"][list(LANDMARKS)]], ours[list(LANDMARKS.values())]
    scale = target[:, :2].std(0).sum() / source[:, :2].std(0).sum()
    # The mesh's depth is only a guess, so depth counts for little in what is near.
    bend = RBFInterpolator(source * scale, target - source * scale, smoothing=1e-4)
    bent = skin * scale + bend(skin * scale)
    squared = cdist(ours * (1, 1, 0.4), bent * (1, 1, 0.4), "sqeuclidean")

    # Shut lips touch, so each point takes only from its own lip, as reached along the skin.
    triangles = head["triangles"][(head["triangles"] < len(skin)).all(1)]
    start, end = triangles.ravel(), np.roll(triangles, 1, 1).ravel()
    links = coo_matrix((np.linalg.norm(skin[start] - skin[end], axis=1), (start, end)), (len(skin),) * 2)
    upper, lower = (
        dijkstra(links, False, head["landmarks68"][lip], min_only=True) for lip in (UPPER_LIP, LOWER_LIP)
    )
    for rows, other_lip in (
        (topology.UPPER_LIP_ROWS, upper > lower),
        (topology.LOWER_LIP_ROWS, upper < lower),
    ):
        squared[np.ix_([point for row in rows for point in row[1:-1]], other_lip)] = np.inf
    shares = np.exp((squared.min(1, keepdims=True) - squared) / (2 * SKIN_RADIUS**2))
    return shares / shares.sum(1, keepdims=True), scale


def main(path: Path) -> None:
    head = np.load(path)
    shares, scale = skin_shares(head)
    moves = shares @ head["expressions"][:, : shares.shape[1]] * OFFSET_CM * scale * (1, -1, -1)
    names = [name.replace("_L", "Left").replace("_R", "Right") for name in head["expression_names"]]
    scanned = dict(zip(names, moves, strict=True))
    for name in ("browInnerUp", "cheekPuff"):
        scanned[name] = scanned[name + "Left"] + scanned[name + "Right"]
    # The scan's sneer also pulls the inner brows down. That belongs to a frown, which has too little of it.
    on_brows = np.interp(anatomy.mean_face()[: topology.MESH_POINTS, 1:2], (-0.19, -0.12), (1, 0))
    for side in SIDES:
        scanned["browDown" + side] = scanned["browDown" + side] + on_brows * scanned["noseSneer" + side]
        scanned["noseSneer" + side] = (1 - on_brows) * scanned["noseSneer" + side]
    shapes = np.array([scanned.get(name, 0 * moves[0]) for name in SHAPES])
    for stem, reach in FULL_REACH.items():
        shapes[weights({stem: 1}) > 0] *= reach

    # A brow slides as one piece, and takes the skin just under it along: the lid's fold does the stretching.
    for brow, under in zip(topology.BROWS, topology.UNDER_BROWS, strict=True):
        lower, upper = brow[:5], brow[5:]
        shapes[:, lower] = shapes[:, upper] = (shapes[:, lower] + shapes[:, upper]) / 2
        shapes[:, under] += 0.5 * (shapes[:, lower] - shapes[:, under])
    save_file({"shapes": shapes.astype(np.float16)}, FACE_SHAPES, {"version": "1", "credit": CREDIT})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
