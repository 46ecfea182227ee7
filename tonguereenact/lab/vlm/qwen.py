"""Loads Qwen3-VL, by its name on Hugging Face or from a folder."""

from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from transformers import AutoConfig, Qwen3VLForConditionalGeneration, Qwen3VLProcessor

from tonguereenact.core.errors import InputError


class StillsProcessor(Qwen3VLProcessor):
    """Qwen's own, less its video half. Only that needs torchvision, whose build must match torch's."""

    def __init__(
        self, image_processor: Any = None, tokenizer: Any = None, chat_template: Any = None, **_: Any
    ) -> None:
        super().__init__(image_processor, tokenizer, chat_template=chat_template)


def load_qwen(name: str, dtype: torch.dtype) -> tuple[Any, StillsProcessor]:
    transformers.logging.disable_progress_bar()
    refusal = f"cannot load {name}: name a whole Qwen3-VL Instruct model, on Hugging Face or in a folder"
    try:
        if (kind := AutoConfig.from_pretrained(name).model_type) != "qwen3_vl":
            raise InputError(f"{refusal}; this is a {kind}")
        processor = StillsProcessor.from_pretrained(name)
        model, loading = Qwen3VLForConditionalGeneration.from_pretrained(
            name, dtype=dtype, output_loading_info=True
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{refusal}, and connect to the internet if it is not yet downloaded") from error
    # transformers would fill what is missing with random numbers.
    if loading["missing_keys"] or not processor.chat_template:
        raise InputError(f"{refusal}; this one lacks some weights or its chat template")
    # The smaller models share their head with the embeddings. We tune a copy of the head alone.
    model.config.tie_word_embeddings = False
    return model, processor
