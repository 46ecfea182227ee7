"""Photographed tongues: their masks, model-labelled by SAM from a box (Eq. 2), and their textures."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional as F
from tqdm import tqdm

from tonguereenact.tongue.bisenet import BiSeNet
from tonguereenact.tongue.layout import LIP_AT, NET_SIDE, SPAN, TONGUE
from tonguereenact.training.faces import CUTOUT_CORNER, CUTOUT_SPAN, Face
from tonguereenact.training.mouths.canvas import Canvas
from tonguereenact.training.stored import load_arrays

LABELS = "tongue-labels.npz"
SAM = "facebook/sam-vit-base"
SAM_SIDE = 1024
TILES = 3  # windows across one SAM image: they share its slow encoder pass
TILE = SAM_SIDE // TILES
MIN_AGREEMENT = 0.6  # IoU of SAM's mask with the segmenter's, under which it is rejected
MIN_AREA = 0.004  # of the window
MIN_RED = 45  # of 255: a darker mask has caught the cavity
IMAGENET_MEAN, IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
TEXTURE_SIDE = 32


@torch.no_grad()
def label_tongues(faces: Sequence[Face], segmenter: BiSeNet) -> np.ndarray:
    """uint8 (N, S, S) masks on the faces' cutouts. A rejected mask is empty."""
    from transformers import SamModel

    sam = SamModel.from_pretrained(SAM).eval()
    masks = []
    for start in tqdm(range(0, len(faces), TILES**2), desc="Labelling tongues", unit="sheet"):
        group = faces[start : start + TILES**2]
        corners = [(TILE * (index % TILES), TILE * (index // TILES)) for index in range(len(group))]
        sheet = np.zeros((SAM_SIDE, SAM_SIDE, 3), np.float32)
        for face, (left, top) in zip(group, corners, strict=True):
            sheet[top : top + TILE, left : left + TILE] = (
                _window(face, TILE) - IMAGENET_MEAN
            ) / IMAGENET_SPREAD
        embedding = sam.get_image_embeddings(torch.from_numpy(sheet).permute(2, 0, 1)[None])
        for face, (left, top) in zip(group, corners, strict=True):
            guess = _guess(face, segmenter)
            x, y, width, height = cv2.boundingRect(guess.view(np.uint8))
            box = torch.tensor([[[left + x, top + y, left + x + width, top + y + height]]]).float()
            logits = sam(image_embeddings=embedding, input_boxes=box).pred_masks[0]
            options = F.interpolate(logits, SAM_SIDE, mode="bilinear")[
                0, :, top : top + TILE, left : left + TILE
            ]
            masks.append(_on_cutout(accept(options.numpy() > 0, guess), len(face.pixels)))
    return np.stack(masks)


def attach_labels(faces: Sequence[Face], folder: Path) -> None:
    """Give the faces that show a tongue the masks saved in `folder`, if there are any."""
    if (folder / LABELS).exists():
        masks = load_arrays(folder / LABELS)["masks"]
        for face, mask in zip((face for face in faces if face.shows_tongue), masks, strict=True):
            mask = cv2.resize(mask, face.pixels.shape[:2])
            face.tongue = mask if cv2.mean(face.pixels, mask)[0] >= MIN_RED else None


def accept(options: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """Of (N, S, S) boolean masks the one most like `guess`, or an empty one if none is like it."""
    agreement = (options & guess).sum((1, 2)) / np.maximum((options | guess).sum((1, 2)), 1)
    return options[agreement.argmax()] & (agreement.max() >= MIN_AGREEMENT) & (guess.mean() >= MIN_AREA)


def tongue_textures(faces: Sequence[Face]) -> list[np.ndarray]:
    return [texture for face in faces if (texture := _texture(face)) is not None]


def _texture(face: Face) -> np.ndarray | None:
    """A hanging tongue stretched to a square of mean colour 1, root at the top. None if too little shows."""
    assert face.tongue is not None
    rim = len(face.pixels) // 88 + 1
    mask = cv2.erode(face.tongue, np.ones((rim, rim), np.uint8)) > 0
    filled = np.flatnonzero(mask.any(1))
    if len(filled) < 0.3 * len(mask) / CUTOUT_SPAN:
        return None
    rows = filled[np.linspace(1, len(filled) - 2, TEXTURE_SIDE).astype(int)]
    first, last = mask[rows].argmax(1), len(mask) - 1 - mask[rows, ::-1].argmax(1)
    columns = np.linspace(first, last, TEXTURE_SIDE, axis=1).round().astype(int)
    texture = cv2.GaussianBlur(face.pixels[rows[:, None], columns].astype(np.float32) + 10, (0, 0), 0.6)
    return (texture / texture.mean((0, 1))) ** 0.7


def _window(face: Face, side: int) -> np.ndarray:
    canvas = Canvas.window(side)
    return face.sample(face.pixels, canvas.x, canvas.y)


def _guess(face: Face, segmenter: BiSeNet) -> np.ndarray:
    logits = segmenter(torch.from_numpy(_window(face, NET_SIDE)).permute(2, 0, 1)[None])
    return (F.interpolate(logits, TILE, mode="bilinear")[0].argmax(0) == TONGUE).numpy()


def _on_cutout(mask: np.ndarray, side: int) -> np.ndarray:
    scale = SPAN / CUTOUT_SPAN * side / len(mask)
    left, top = (-np.multiply(LIP_AT, SPAN) - CUTOUT_CORNER) / CUTOUT_SPAN * side + (scale - 1) / 2
    return cv2.warpAffine(
        mask.astype(np.uint8) * 255, np.array([[scale, 0, left], [0, scale, top]]), (side, side)
    )
