"""Render prompts from `templates/`. Text from users and models is inserted as JSON."""

import json
import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tame3d.backends.http.client.pictures import Picture

TEMPLATES = Path(__file__).parents[1] / "templates"

# Tokenisers give about one token to a short word, a digit, or one or two marks.
_TOKEN = re.compile(r"[A-Za-z]{1,9}|[^\w\s]{1,2}|\S")
_PIXELS_PER_TOKEN = 28 * 28  # as for Qwen-VL; OpenAI's and Anthropic's models are close to it


def count_tokens(text: str) -> int:
    """Estimate a text's tokens without the model's tokeniser."""
    return len(_TOKEN.findall(text))


def as_data(value: object) -> str:
    """Write one line of JSON, escaping `<`, which opens chat tokens such as `<|im_end|>`."""
    return json.dumps(value, ensure_ascii=False).replace("<", "\\u003c")


_environment = Environment(
    loader=FileSystemLoader(TEMPLATES, encoding="utf-8"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.filters["data"] = as_data
_environment.filters["number"] = "{:g}".format


def render(template: str, **values: object) -> str:
    return _environment.get_template(f"{template}.j2").render(values).strip()


@dataclass(frozen=True)
class Prompt:
    """What a model is shown. What varies most comes last, so that servers can cache the prefix."""

    system: str
    pictures: tuple[Picture, ...]
    text: str
    padding: str = ""  # goes before the pictures, where servers start to cut

    def followed_by(self, template: str, **values: object) -> "Prompt":
        return replace(self, text=f"{self.text}\n\n{render(template, **values)}")

    def with_padding(self, words: int) -> "Prompt":
        return replace(self, padding=" ".join(["and", "so"] * (words // 2)))

    @cached_property
    def words(self) -> int:
        return len(self._all_text().split())

    @cached_property
    def estimated_tokens(self) -> int:
        pixels = sum(math.prod(picture.png.size) for picture in self.pictures)
        return count_tokens(self._all_text()) + pixels // _PIXELS_PER_TOKEN

    def _all_text(self) -> str:
        return " ".join((self.system, *(picture.caption for picture in self.pictures), self.text))
