"""Write the manual's list of the evaluation's figures: python -m scripts.make_figures_page"""

from pathlib import Path

from tonguereenact.lab.evaluation.figures import TOPICS

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "figures.md"
OPENING = """# The evaluation's figures

These are the tables and keys of `evaluate --report`. [Evaluation](../internals/evaluation.md) gives
the results. This page is written by `python -m scripts.make_figures_page`, from the definitions
that the command itself uses.
"""


def text() -> str:
    lines, listed = [OPENING], set()
    for key, topic in TOPICS.items():
        fresh = {name: each for name, each in topic.figures.items() if (name, each) not in listed}
        above = " It has figures that are listed above." * (len(fresh) < len(topic.figures))
        lines += [f"## {topic.title}", "", f"This is the table `{key}`. {topic.about}{above}", ""]
        if fresh:
            lines += ["| Key | Figure | Meaning | Unit | Better | Target |", "|---" * 6 + "|"]
            for name, each in fresh.items():
                cells = f"`{name}`", each.name, each.meaning, each.unit, each.direction, each.target
                lines.append(f"| {' | '.join(cells)} |")
            lines.append("")
        listed |= set(fresh.items())
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")
