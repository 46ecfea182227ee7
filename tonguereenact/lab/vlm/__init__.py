"""The VLM judge (section 5.6): a person rates some frames, and a tuned Qwen3-VL rates the rest."""
