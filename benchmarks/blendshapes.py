"""The judge of expression: `python blendshapes.py MODEL VIDEO` prints each frame's blendshapes as JSON.

With --time after those, it prints the median milliseconds of MediaPipe's face mesh, whose models are ours.
It needs mediapipe 0.10.21, which cannot be installed beside this project, so it imports nothing of ours.
"""

import json
import statistics
import sys
import time

import cv2
import mediapipe
from mediapipe.tasks.python import BaseOptions, vision

model, video, *timed = sys.argv[1:]
capture = cv2.VideoCapture(video)


def pictures():
    while (bgr := capture.read()[1]) is not None:
        yield cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)


def blendshapes():
    options = vision.FaceLandmarkerOptions(
        BaseOptions(model_asset_path=model), vision.RunningMode.VIDEO, output_face_blendshapes=True
    )
    with vision.FaceLandmarker.create_from_options(options) as landmarker:
        for number, rgb in enumerate(pictures()):
            image = mediapipe.Image(mediapipe.ImageFormat.SRGB, rgb)
            milliseconds = round(1000 * number / capture.get(cv2.CAP_PROP_FPS))
            faces = landmarker.detect_for_video(image, milliseconds).face_blendshapes
            yield {shape.category_name: shape.score for shape in faces[0]} if faces else {}


def mesh_times():
    with mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True) as mesh:
        for rgb in pictures():
            started = time.perf_counter()
            mesh.process(rgb)
            yield 1000 * (time.perf_counter() - started)


json.dump(statistics.median(mesh_times()) if timed else list(blendshapes()), sys.stdout)
