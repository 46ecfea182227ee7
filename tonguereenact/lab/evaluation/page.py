"""The evaluation as one HTML file, with its pictures inside it."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import jinja2
import numpy as np

from tonguereenact.lab.evaluation.run import Table


class Gallery:
    def __init__(self) -> None:
        self.sections: dict[str, dict[str, bytes]] = defaultdict(dict)  # each row is a JPEG

    def add(self, section: str, row: str, windows: Sequence[np.ndarray]) -> None:
        if windows:
            self.sections[section][row] = cv2.imencode(".jpg", np.hstack(windows)[..., ::-1])[1].tobytes()


def page(hardware: str, tables: Mapping[str, Table], gallery: Gallery) -> str:
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    columns = {
        title: list(dict.fromkeys(name for row in table.values() for name in row))
        for title, table in tables.items()
    }
    return environment.get_template("page.html").render(
        hardware=hardware, tables=tables, columns=columns, sections=gallery.sections
    )
