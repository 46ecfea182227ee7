"""Loads any of transformers' image-text models, by its name on Hugging Face or from a folder."""

import hashlib
from functools import wraps
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from transformers import (
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForImageTextToText,
    AutoProcessor,
    Qwen3VLProcessor,
)

from tonguereenact.core.errors import InputError

_REMEMBERED = 128


class StillsProcessor(Qwen3VLProcessor):
    """Qwen's own, less its video half. Only that needs torchvision, whose build must match torch's."""

    def __init__(
        self, image_processor: Any = None, tokenizer: Any = None, chat_template: Any = None, **_: Any
    ) -> None:
        super().__init__(image_processor, tokenizer, chat_template=chat_template)


def load_model(name: str, dtype: torch.dtype) -> tuple[Any, Any]:
    """With its processor."""
    transformers.logging.disable_progress_bar()
    refusal = f"cannot load {name}: name a whole image-text chat model, on Hugging Face or in a folder"
    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        if type(config) not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            raise InputError(f"{refusal}; this is a {config.model_type}")
        kind = StillsProcessor if config.model_type.startswith("qwen3_vl") else AutoProcessor
        processor = kind.from_pretrained(name, trust_remote_code=False)
        model, loading = AutoModelForImageTextToText.from_pretrained(
            name, dtype=dtype, output_loading_info=True
        )
    except ImportError as error:
        raise InputError(f"cannot load {name}: {' '.join(str(error).split()).split('. ')[0]}") from error
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{refusal}, and connect to the internet if it is not yet downloaded") from error
    # transformers would fill what is missing with random numbers.
    if loading["missing_keys"] or not getattr(processor, "chat_template", None):
        raise InputError(f"{refusal}; this one lacks some weights or its chat template")
    # The smaller models share their head with the embeddings. We tune a copy of the head alone.
    model.config.tie_word_embeddings = False
    for tiling in ("do_image_splitting", "crop_to_patches"):  # six tiled pictures would not fit a sample
        if getattr(processor.image_processor, tiling, False):
            setattr(processor.image_processor, tiling, False)
    return model, processor


def remember_pictures(model: Any) -> None:
    """The vision tower is frozen, so it need see each input only once. On a CPU it is most of the work."""
    tower = model.base_model
    seen: dict[bytes, Any] = {}
    if not (look := getattr(tower, "get_image_features", None)):
        return

    @wraps(look)  # transformers chooses the arguments by its signature
    def remembering(pixel_values: torch.Tensor, *more: Any, **named: Any) -> Any:
        key = hashlib.sha256(pixel_values.float().numpy().tobytes()).digest()
        if key not in seen:
            if len(seen) >= _REMEMBERED:
                seen.popitem()
            with torch.no_grad():
                seen[key] = look(pixel_values, *more, **named)
        return seen[key]

    tower.get_image_features = remembering
