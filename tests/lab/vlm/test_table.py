import json
import random
from types import SimpleNamespace

import pytest

from tests.lab.vlm.tiny import blank_study, made_up_verdict
from tonguereenact import InputError
from tonguereenact.cli import main
from tonguereenact.lab.vlm.folder import StudyFolder, Tuning
from tonguereenact.lab.vlm.form import Form
from tonguereenact.lab.vlm.verdicts import parse_verdict

GOOD = (
    '{"tongue_quality": {"A": 5, "B": 0, "C": 2, "D": 3}, "best_tongue": "A", "best_overall": "D",\n'
    '"tongue_positioned": {"A": true, "B": false, "C": false, "D": true}}\n'
)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("5", "6"),
        ("5", "4.5"),
        ("5", '"5"'),
        ("5", "true"),
        ("true", "1"),
        (', "D": 3', ""),
        ('"D": 3', '"D": 3, "E": 1'),
        ('"D": 3', '"D": 3, "A": 1'),
        ('"D",', '"full",'),
        ("}}", "}"),
        ("}}", "}} I hope this helps"),
        pytest.param(GOOD, "[" * 5000, id="endless"),
    ],
)
def test_a_malformed_answer_is_not_mended(old, new):
    assert parse_verdict(GOOD).tongue_quality["A"] == 5
    assert parse_verdict(GOOD.replace(old, new, 1)) is None


def test_the_table_undoes_the_shuffle_and_leaves_malformed_answers_out(tmp_path, capsys):
    study = blank_study(tmp_path, 7)
    verdicts = [made_up_verdict(lineup) for lineup in study.lineups()]
    tuning = Tuning(name="0", model="m", training=[0], validation=[1], losses=[], validation_loss=1.0)
    study.save_tuning(tuning)
    for number in (0, 1):
        study.save_rating(number, verdicts[number])
    other_best = verdicts[1].model_copy(update={"best_tongue": study.lineups()[1].letter_of("no dilation")})
    answers = [
        other_best.model_dump_json(),
        *(each.model_dump_json() for each in verdicts[2:4]),
        GOOD[:-9],
        "",
    ]
    for number, text in enumerate(answers, 1):
        study.save_answer(tuning, number, text)

    assert main(["vlm-table", str(tmp_path), "--report", str(tmp_path / "table.json")]) == 0
    report = json.loads((tmp_path / "table.json").read_text())
    assert report["frames"] == {"rated": 2, "model_labelled": 2, "malformed": 2, "not_judged": 1}
    assert report["malformed"] == [4, 5]
    assert {name: list(row.values()) for name, row in report["all"].items()} == {
        "full": [4, 100, 75, 100],
        "no tongue conditioning": [0, 0, 0, 0],
        "no dilation": [3, 0, 25, 100],
        "no reenactment": [1, 0, 0, 0],
    }
    assert (report["validation"]["same_best_tongue"], report["validation"]["same_best_overall"]) == (0, 1)
    assert "full 4.00 100.0 75.0 100.0" in " ".join(capsys.readouterr().out.split())


def test_version_1_is_read_and_another_is_refused_by_name(tmp_path):
    order = ["no dilation", "full", "no reenactment", "no tongue conditioning"]
    lineup = {"number": 3, "portrait": "p.jpg", "clip": "c.mp4", "frame": 8, "order": order}
    (tmp_path / "lineups.json").write_text(json.dumps({"version": 1, "lineups": [lineup]}))
    (tmp_path / "ratings").mkdir()
    rating = tmp_path / "ratings" / "00003.json"
    rating.write_text(f'{{"version": 1, "verdict": {GOOD}}}', encoding="utf-8-sig")
    assert StudyFolder(tmp_path).ratings() == {3: parse_verdict(GOOD)}
    for text, cause in [('{"version": 2}', "another format version"), ('{"version": 1, "ver', "damaged")]:
        rating.write_text(text)
        with pytest.raises(InputError, match=f"00003.json is (of )?{cause}"):
            StudyFolder(tmp_path).ratings()


def test_the_judge_stands_beside_its_untuned_self_and_chance_and_a_models_ratings_say_so(tmp_path, capsys):
    study, rating = blank_study(tmp_path, 2), parse_verdict(GOOD)
    tuning = Tuning(name="0", model="m", training=[0], validation=[1], losses=[], validation_loss=1.0)
    study.save_tuning(tuning)
    for number in (0, 1):
        study.save_rating(number, rating, "a rating model")
    study.save_answer(tuning, 1, GOOD)
    study.save_answer(tuning, 1, GOOD.replace("5", "1"), tuned=False)

    assert main(["vlm-table", str(tmp_path), "--report", str(tmp_path / "table.json")]) == 0
    report = json.loads((tmp_path / "table.json").read_text())
    errors = [report[judge]["rating_error"] for judge in ("validation", "untuned", "commonest", "chance")]
    assert errors == pytest.approx([0, 1, 1.5, 2])
    assert "2 of the ratings are model-labelled too, by a rating model" in capsys.readouterr().out


def test_whatever_is_chosen_within_the_form_is_a_verdict():
    texts = ["<end>", "Sure", '":', "true", "tongue", *map(chr, range(32, 127))]

    class Tokenizer(SimpleNamespace):
        def __len__(self):
            return len(texts)

    form = Form(Tokenizer(eos_token_id=0, batch_decode=lambda rows: [texts[token] for (token,) in rows]))
    for seed in range(10):
        tokens, chooser = [], random.Random(seed)
        while token := chooser.choice(form.next_tokens(tokens)):
            tokens.append(token)
        assert parse_verdict("".join(texts[token] for token in tokens))
