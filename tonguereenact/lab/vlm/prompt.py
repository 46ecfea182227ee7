"""The six-picture question, which is the same in tuning and in judging."""

from collections.abc import Sequence
from typing import Any

from PIL import Image
from torch import Tensor

from tonguereenact.core.images import load_image
from tonguereenact.lab.vlm.folder import PICTURES, StudyFolder

LONGEST_SIDE = 512  # 256 tokens a picture, so that six leave room in the paper's 2048
CAPTIONS = {"source": "Source portrait:", "driving": "Driving frame:"}
QUESTION = (
    "Each output should be the source portrait with the driving frame's pose, expression and tongue. "
    "Rate each output's tongue from 0 (none is visible) to 5 (natural), and say whether it is positioned as "
    "in the driving frame. Then choose the best tongue, and the best reenactment overall. "
    "Answer with JSON alone, in this form: "
    '{"tongue_quality":{"A":0-5,"B":0-5,"C":0-5,"D":0-5},'
    '"tongue_positioned":{"A":bool,"B":bool,"C":bool,"D":bool},'
    '"best_tongue":"A-D","best_overall":"A-D"}'
)


def encode_prompts(processor: Any, study: StudyFolder, numbers: Sequence[int]) -> dict[str, Tensor]:
    """The model's inputs for these lineups. Every row ends where its answer begins."""
    return dict(
        processor.apply_chat_template(
            [_conversation(study, number) for number in numbers],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={"padding": True, "padding_side": "left"},
        )
    )


def _conversation(study: StudyFolder, number: int) -> list[dict[str, Any]]:
    content: list[dict[str, Any]] = []
    for name in PICTURES:
        picture = Image.fromarray(load_image(study.picture(number, name), LONGEST_SIDE))
        content += [
            {"type": "text", "text": CAPTIONS.get(name, f"Output {name}:")},
            {"type": "image", "image": picture},
        ]
    return [{"role": "user", "content": [*content, {"type": "text", "text": QUESTION}]}]
