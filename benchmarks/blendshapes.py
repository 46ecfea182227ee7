"""The judge of expression: `python blendshapes.py MODEL VIDEO` prints each frame's blendshapes as JSON.

With --time after those, it prints the mean milliseconds that it takes to track a frame.
It needs mediapipe 0.10.21, which cannot be installed beside this project, so it imports nothing of ours.
"""

import json
import sys
import time

import cv2
import mediapipe
from mediapipe.tasks.python import BaseOptions, vision

model, video, *timed = sys.argv[1:]
options = vision.FaceLandmarkerOptions(
    BaseOptions(model_asset_path=model), vision.RunningMode.VIDEO, output_face_blendshapes=True
)
capture, frames, seconds = cv2.VideoCapture(video), [], 0.0
with vision.FaceLandmarker.create_from_options(options) as landmarker:
    while (bgr := capture.read()[1]) is not None:
        image = mediapipe.Image(mediapipe.ImageFormat.SRGB, cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
        milliseconds = round(1000 * len(frames) / capture.get(cv2.CAP_PROP_FPS))
        started = time.perf_counter()
        faces = landmarker.detect_for_video(image, milliseconds).face_blendshapes
        seconds += time.perf_counter() - started
        frames.append({shape.category_name: shape.score for shape in faces[0]} if faces else {})
json.dump(1000 * seconds / len(frames) if timed else frames, sys.stdout)
