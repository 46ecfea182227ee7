"""A tiny Qwen3-VL with random weights, of the real classes, and a study with made-up ratings."""

import json
import re

import numpy as np
import torch
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    PreTrainedTokenizerFast,
    Qwen3VLConfig,
    Qwen3VLForConditionalGeneration,
)

from tonguereenact.core.images import save_image
from tonguereenact.lab.vlm.folder import ABLATIONS, PICTURES, Lineup, StudyFolder
from tonguereenact.lab.vlm.verdicts import LETTERS, Verdict

QUALITY = dict(zip(ABLATIONS, (4, 0, 3, 1), strict=True))
MARKS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>"]
CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{% for part in message.content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
# A verdict's values, and whole runs of the text between them, so that answers are short.
VALUE = r'(?<=:)(?:\d|true|false|"[A-D]")'


def made_up_verdict(lineup):
    quality = {letter: QUALITY[name] for letter, name in zip(LETTERS, lineup.order, strict=True)}
    return Verdict(
        tongue_quality=quality,
        tongue_positioned={letter: grade > 2 for letter, grade in quality.items()},
        best_tongue=lineup.letter_of("full"),
        best_overall=lineup.letter_of("no dilation" if lineup.number == 0 else "full"),
    )


def blank_study(path, frames, portrait="p.jpg"):
    """Each picture is one colour."""
    study, random = StudyFolder(path), np.random.default_rng(0)
    lineups = [
        Lineup(number=number, portrait=portrait, clip="c.mp4", frame=number, order=tuple(order))
        for number in range(frames)
        for order in [random.permutation(ABLATIONS).tolist()]
    ]
    study.save_lineups(lineups)
    study.picture(0, "A").parent.mkdir()
    for number in range(frames):
        for name in PICTURES:
            save_image(
                study.picture(number, name), np.full((32, 32, 3), random.integers(256, size=3), np.uint8)
            )
    return study


def save_tiny_qwen(folder):
    """Laid out as the published ones are."""
    lineup = Lineup(number=0, portrait="", clip="", frame=0, order=ABLATIONS)
    values = [*"012345", "true", "false", *(f'"{letter}"' for letter in LETTERS)]
    words = dict.fromkeys([*MARKS, "?", *values, *re.split(VALUE, made_up_verdict(lineup).model_dump_json())])
    words = {word: index for index, word in enumerate(words)}
    core = Tokenizer(models.WordLevel(words, unk_token="?"))
    core.pre_tokenizer, core.decoder = pre_tokenizers.Split(Regex(VALUE), "isolated"), decoders.Fuse()
    core.add_special_tokens(MARKS)
    PreTrainedTokenizerFast(tokenizer_object=core, pad_token=MARKS[0], eos_token=MARKS[2]).save_pretrained(
        folder
    )
    pictures = {
        "processor_class": "Qwen3VLProcessor",
        "image_processor_type": "Qwen2VLImageProcessorFast",
        "patch_size": 16,
        "size": {"shortest_edge": 32**2, "longest_edge": 32**2},
    }
    (folder / "preprocessor_config.json").write_text(json.dumps(pictures))
    (folder / "chat_template.json").write_text(json.dumps({"chat_template": CHAT_TEMPLATE}))
    shape = {"hidden_size": 32, "intermediate_size": 64}
    config = Qwen3VLConfig(
        text_config={
            **shape,
            "vocab_size": len(words),
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "num_key_value_heads": 1,
            "head_dim": 16,
            "initializer_range": 0.1,
            "rope_parameters": {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [4, 2, 2]},
        },
        vision_config={
            **shape,
            "depth": 1,
            "num_heads": 2,
            "out_hidden_size": 32,
            "num_position_embeddings": 16,
            "deepstack_visual_indexes": [0],
        },
        vision_start_token_id=words["<|vision_start|>"],
        vision_end_token_id=words["<|vision_end|>"],
        image_token_id=words["<|image_pad|>"],
    )
    torch.manual_seed(0)
    model = Qwen3VLForConditionalGeneration(config)
    model.generation_config.update(do_sample=True, temperature=100.0)  # judging must not heed these
    model.save_pretrained(folder)
    return folder
