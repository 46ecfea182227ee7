"""Asks the tuned model about each frame that it was not tuned on (the paper's supplement, section 2.3)."""

from typing import Any

from peft import PeftModel
from safetensors import SafetensorError
from tqdm import tqdm
from transformers import GenerationConfig

from tonguereenact.core.errors import InputError
from tonguereenact.lab.training.processes import Processes
from tonguereenact.lab.vlm.folder import StudyFolder, Tuning
from tonguereenact.lab.vlm.prompt import encode_prompts
from tonguereenact.lab.vlm.qwen import load_qwen

MOST_NEW_TOKENS = 512
BATCH = 4


def judge(study: StudyFolder, processes: Processes, model_name: str | None = None) -> None:
    """Answers are saved as they come, and not asked for again. `model_name` is for one that has moved."""
    tuning = study.tuning()
    if tuning is None:
        raise InputError(f"{study.path} holds no tuned model: run `tonguereenact vlm-tune` to its end")
    settled = {*tuning.training, *study.answers(tuning)}
    waiting = [lineup.number for lineup in study.lineups() if lineup.number not in settled]
    if not waiting:
        return
    model, processor = load_tuned(study, tuning, model_name or tuning.model, processes)
    with tqdm(desc="Judging", total=len(waiting), unit="frame") as bar:
        for start in range(0, len(waiting), BATCH):
            numbers = waiting[start : start + BATCH]
            inputs = processes.place(encode_prompts(processor, study, numbers))
            tokens = model.generate(**inputs)[:, inputs["input_ids"].shape[1] :]
            texts = processor.batch_decode(tokens, skip_special_tokens=True)
            for number, text in zip(numbers, texts, strict=True):
                study.save_answer(tuning, number, text)
            bar.update(len(numbers))


def load_tuned(study: StudyFolder, tuning: Tuning, model_name: str, processes: Processes) -> tuple[Any, Any]:
    adapter = study.adapter(tuning.name)
    refusal = f"{adapter} is damaged, or is not for {model_name}: run `tonguereenact vlm-tune` again"
    # peft would look for a missing file on Hugging Face.
    if not all((adapter / name).is_file() for name in ("adapter_config.json", "adapter_model.safetensors")):
        raise InputError(refusal)
    qwen, processor = load_qwen(model_name, processes.dtype)
    # In place of the model's own settings, which sample.
    qwen.generation_config = GenerationConfig(
        do_sample=False,
        max_new_tokens=MOST_NEW_TOKENS,
        eos_token_id=processor.tokenizer.eos_token_id,
        pad_token_id=processor.tokenizer.pad_token_id,
    )
    try:
        model = PeftModel.from_pretrained(qwen, str(adapter), torch_device="cpu")
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(refusal) from error
    return model.to(processes.device).eval(), processor
