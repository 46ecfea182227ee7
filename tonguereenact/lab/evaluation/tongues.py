"""The paper's tongue metrics (sections 5.2, 5.4 and 5.5), from the driver's and the output's windows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import SupportsFloat

import cv2
import numpy as np
import torch

from tonguereenact.avatar.renderer import Drawing
from tonguereenact.lab.evaluation.features import PATCH, distance
from tonguereenact.lab.evaluation.judge import Judge, Judged
from tonguereenact.lab.evaluation.replay import Drawn, TrackedFrame
from tonguereenact.tongue.layout import LIP_AT, SIDE
from tonguereenact.tracking import topology
from tonguereenact.tracking.signals import Figures

JUDGED_FRAMES = 45  # of a take, evenly spread
PAIR_EVERY = 3  # of the judged frames, one in so many is also compared with the frame before it
IDENTITY_EVERY = 15
CROSSING = 0.002  # of the window, plainly changed outside the lips
ROOT = LIP_AT[0], LIP_AT[1] - 0.1  # in the window: a tongue swings about a place behind the upper lip
_CHEEKS = np.s_[SIDE // 20 : SIDE // 4, np.r_[SIDE // 6 : SIDE * 3 // 10, SIDE * 7 // 10 : SIDE * 5 // 6]]
_FACE_SIDE = 12 * PATCH


@dataclass
class Tally:
    """Each figure's values, frame by frame. Tallies pool by adding, so that every frame counts once."""

    values: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def add(self, **values: SupportsFloat) -> None:
        for name, value in values.items():
            self.values[name].append(float(value))

    def __iadd__(self, other: "Tally") -> "Tally":
        for name, values in other.values.items():
            self.values[name] += values
        return self

    def figures(self) -> Figures:
        """Means; a figure named frames_... is a count, and the two tips' angles give their correlation."""
        totals = dict(self.values)
        tips = np.array([totals.pop(name, []) for name in ("driver_tip", "output_tip")])
        figures: Figures = {
            name: sum(each) if name.startswith("frames_") else float(np.mean(each))
            for name, each in totals.items()
        }
        if tips.size and tips.std(1).all():
            figures["tip_correlation"] = float(np.corrcoef(tips)[0, 1])
        return figures


def judge_driver(take: Sequence[TrackedFrame], judge: Judge) -> dict[int, Judged]:
    """By place in the take."""
    places = np.unique(np.linspace(0, len(take) - 1, min(JUDGED_FRAMES, len(take))).astype(int))
    return {int(place): judge(take[place].window) for place in places}


def tongue_tally(driver: dict[int, Judged], drawn: Iterable[Drawn], rest: Drawing, judge: Judge) -> Tally:
    tally, before, flows = Tally(), None, []
    identity = _face_features(rest, judge)
    order = {place: rank for rank, place in enumerate(driver)}
    for place, frame in enumerate(drawn):
        tally.add(frames_with_tongue_past_lips=crosses_lips(frame))
        if place in driver:
            output = judge(frame.window)
            _compare(tally, driver[place], output)
            if order[place] % IDENTITY_EVERY == 0:
                tally.add(identity_dino=float(identity @ _face_features(frame.render, judge)))
            mouth = driver[place].tongue | driver[place].inside
            if before is not None and mouth.any():
                flows.append(_flow(before, frame.window)[mouth].mean())
                if order[place] % PAIR_EVERY == 0:
                    tally.add(
                        temporal_dino=distance(judge(before).patches, output.patches, torch.from_numpy(mouth))
                    )
        before = frame.window
    if flows:
        tally.add(flow_magnitude=np.mean(flows), flow_jitter=np.var(flows))
    return tally


def crosses_lips(frame: Drawn) -> bool:
    outline = (np.concatenate([frame.lips[0], frame.lips[1, ::-1]]) * SIDE).astype(np.int32)
    between = cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [outline], 1)
    outside = cv2.dilate(between, np.ones((9, 9))) == 0
    return bool(((cv2.absdiff(frame.window, frame.bare).max(2) > 20) & outside).mean() > CROSSING)


def _compare(tally: Tally, driver: Judged, output: Judged) -> None:
    lightness = cv2.cvtColor(output.window / np.float32(255), cv2.COLOR_RGB2Lab)[..., 0]
    if output.tongue.any():
        tally.add(tongue_lightness=lightness[output.tongue].mean())
    if output.inside.mean() > 0.01 and not driver.tongue.any():
        tally.add(teeth_lightness=np.quantile(lightness[output.inside], 0.9))
    if not driver.tongue.any():
        tally.add(false_presence=output.tongue.any())
        return
    areas = driver.tongue.sum(), output.tongue.sum()
    tally.add(
        frames_judged_with_tongue=1,
        tongue_presence=output.tongue.any(),
        tongue_iou=(driver.tongue & output.tongue).sum() / (driver.tongue | output.tongue).sum(),
        area_similarity=min(areas) / max(areas),
        tongue_dino=distance(driver.patches, output.patches, torch.from_numpy(driver.tongue)),
        driver_against_cheeks=against_cheeks(driver.window, driver.tongue),
    )
    if output.tongue.any():
        tally.add(
            output_against_cheeks=against_cheeks(output.window, output.tongue),
            driver_tip=tip_angle(driver.tongue),
            output_tip=tip_angle(output.tongue),
        )


def against_cheeks(window: np.ndarray, tongue: np.ndarray) -> float:
    """How many times as bright as the cheeks the tongue is."""
    grey = cv2.cvtColor(window, cv2.COLOR_RGB2GRAY)
    return float(grey[tongue].mean() / max(grey[_CHEEKS].mean(), 1))


def tip_angle(tongue: np.ndarray) -> float:
    """In radians from straight down, toward the picture's right. Pixels far from the ROOT count most."""
    places = np.argwhere(tongue)[:, ::-1] + 0.5 - np.multiply(ROOT, SIDE)
    return float(np.arctan2(*np.average(places, 0, np.linalg.norm(places, axis=1) ** 4)))


def _flow(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """How far each pixel of the window moved."""
    greys = [cv2.cvtColor(window, cv2.COLOR_RGB2GRAY) for window in (before, after)]
    return np.linalg.norm(cv2.calcOpticalFlowFarneback(*greys, None, 0.5, 3, 15, 3, 5, 1.2, 0), axis=2)


def _face_features(render: Drawing, judge: Judge) -> torch.Tensor:
    """Of the face, with the mouth and all that a tongue can reach painted over."""
    picture, points = render.picture.copy(), render.landmarks
    side = 1.2 * np.ptp(points, axis=0).max()
    x, y = points[topology.OUTER_UPPER_LIP[5]]
    corners = np.array([[x - 0.25 * side, y - 0.03 * side], [x + 0.25 * side, y + side]]).astype(int).tolist()
    cv2.rectangle(picture, *corners, (128, 128, 128), -1)
    face = cv2.getRectSubPix(picture, (int(side), int(side)), points.mean(0).tolist())
    face = cv2.resize(face, (_FACE_SIDE, _FACE_SIDE), interpolation=cv2.INTER_AREA)
    return judge.dino.of_pictures(torch.from_numpy(face).permute(2, 0, 1)[None] / 255).whole[0]
