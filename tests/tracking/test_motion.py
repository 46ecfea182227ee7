"""The motion stage, on landmarks that are made from the mean face."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tonguereenact.core.runtime import CpuRuntime
from tonguereenact.tracking import anatomy, topology
from tonguereenact.tracking.placement import Placement
from tonguereenact.tracking.stages import MOTION, Motion

MIDDLE = anatomy.LIP_MIDDLE


def face(jaw=0.0, smile=0.0, lids=(1, 1), angles=(0, 0, 0), at=(300, 300), width=200, stretch=1.0):
    shape = anatomy.mean_face().astype(float) * (1, stretch, 1)
    mesh = shape[: topology.MESH_POINTS]
    mesh -= anatomy.lip_parting() @ (mesh[anatomy.LOWER_LIP] - mesh[anatomy.UPPER_LIP])
    mesh += jaw * anatomy.jaw_drop() + smile * anatomy.smile()
    heights = mesh[anatomy.LOWER_LID] - mesh[anatomy.UPPER_LID]
    mesh += anatomy.lid_parting() @ (heights * (np.repeat(lids, 7)[:, None] - 1))
    yaw, pitch, roll = angles
    turned = Rotation.from_euler("xyz", [pitch, yaw, roll]).apply(shape)
    return (turned * width + (*at, 0)).astype(np.float32)


@pytest.fixture
def play():
    runner = CpuRuntime().load(MOTION)

    def run(landmarks, frames=1, recalibrate=False, tongue=0.0, covered=False):
        numbers = [np.float32([value]) for value in (1, 1 / 30, recalibrate, tongue, covered)]
        return [Motion(*runner(landmarks, *numbers)[:6]) for _ in range(frames)][-1]

    return run


@pytest.mark.parametrize("seed", range(6))
def test_a_pose_is_read_back_with_no_expression(seed, play):
    random = np.random.default_rng(seed)
    angles = random.uniform(-0.5, 0.5, 3)
    turned = face(angles=angles, at=random.uniform(200, 400, 2), width=random.uniform(80, 400))
    play(face(), recalibrate=True)
    motion = play(turned, 15)
    assert Placement.of(turned).angles == pytest.approx(angles, abs=0.01)
    assert motion.head[:3] == pytest.approx(angles, abs=0.03)
    assert np.abs(motion.expression).max() < 0.005


def test_lips_are_at_most_a_frame_late_and_shut_exactly(play):
    play(face(), 30)
    assert play(face(jaw=0.1), 2).lip_gaps[MIDDLE, 1] == pytest.approx(0.1, rel=0.1)
    assert not play(face(jaw=0.002), 3).lip_gaps.any()


def test_lips_part_for_a_tongue_that_the_mesh_misses(play):
    assert play(face(), 3, tongue=0.05).lip_gaps[MIDDLE, 1] > 0.03


def test_lids_that_read_a_third_open_are_shut(play):
    play(face(), 30)
    assert play(face(lids=(0.3, 0.3)), 2).lids.tolist() == [0, 0]


def test_uneven_lids_move_together_but_a_wink_does_not(play):
    play(face(), 30)
    left, right = play(face(lids=(0.8, 1)), 5).lids
    assert left == right
    left, right = play(face(lids=(0.35, 0.95)), 5).lids
    assert left == 0 and right > 0.9


@pytest.mark.parametrize("start", [{"jaw": 0.25}, {"smile": 0.04}, {"lids": (0.2, 0.2)}])
def test_a_first_frame_need_not_be_neutral(start, play):
    first = play(face(**start), 20)
    assert first.lip_gaps.any() or first.lids.max() < 0.2 or np.abs(first.expression).max() > 0.02
    relaxed = play(face(), 60)
    assert np.abs(relaxed.expression[topology.OUTER_LIPS]).max() < 0.008
    assert relaxed.lids == pytest.approx([1, 1], abs=0.1)


def test_a_held_smile_is_not_learned_as_neutral(play):
    play(face(), 60)
    assert play(face(smile=0.03), 600).expression[61, 1] < -0.025


def test_a_long_face_lends_no_proportions(play):
    assert np.abs(play(face(stretch=1.1), 60).expression).max() < 0.004


def test_recalibration_makes_this_face_and_pose_neutral(play):
    odd = face(smile=0.03, angles=(0.3, 0.2, 0))
    play(face(), 30)
    play(odd, 10)
    play(odd, recalibrate=True)
    motion = play(odd, 5)
    assert np.abs(motion.head).max() < 0.01
    assert np.abs(motion.expression).max() < 0.004


def test_a_lean_is_damped_and_drifts_back(play):
    play(face(), 10)
    assert 0.03 < play(face(at=(340, 300)), 8).head[3] < 0.15
    assert abs(play(face(at=(340, 300)), 450).head[3]) < 0.005


def test_covered_lips_ease_shut_and_open_again(play):
    play(face(), recalibrate=True)
    invented = face(jaw=0.15, smile=0.02)
    wide = play(invented, 10).lip_gaps[MIDDLE, 1]
    closing = [play(invented, covered=True) for _ in range(8)]
    gaps = np.array([wide, *(motion.lip_gaps[MIDDLE, 1] for motion in closing)])
    assert gaps[-1] == 0 and -0.3 * wide < np.diff(gaps).min() <= np.diff(gaps).max() <= 0
    assert np.abs(closing[-1].expression[topology.OUTER_LIPS]).max() < 1e-4
    assert play(invented, 5).lip_gaps[MIDDLE, 1] == pytest.approx(wide, rel=0.02)
