"""Holds a model to the form of a verdict, so that all it chooses is the values."""

from typing import Any

import regex

from tonguereenact.lab.vlm.verdicts import LETTERS

_GRADE, _TRUTH, _LETTER = "[0-5]", "(true|false)", f'"[{"".join(LETTERS)}]"'


def _by_letter(value: str) -> str:
    return r"\{" + ",".join(f'"{letter}":{value}' for letter in LETTERS) + r"\}"


_VERDICT = regex.compile(
    rf'\{{"tongue_quality":{_by_letter(_GRADE)},"tongue_positioned":{_by_letter(_TRUTH)},'
    rf'"best_tongue":{_LETTER},"best_overall":{_LETTER}\}}'
)


class Form:
    def __init__(self, tokenizer: Any) -> None:
        self._end = tokenizer.eos_token_id
        texts = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
        letters = {*_VERDICT.pattern, *"012345"}
        self._texts = {token: text for token, text in enumerate(texts) if text and letters.issuperset(text)}

    def next_tokens(self, tokens: list[int]) -> list[int]:
        """Those that may follow the answer so far."""
        begun = "".join(self._texts.get(token, "") for token in tokens)
        fitting = (
            each for each, text in self._texts.items() if _VERDICT.fullmatch(begun + text, partial=True)
        )
        return list(fitting) or [self._end]
