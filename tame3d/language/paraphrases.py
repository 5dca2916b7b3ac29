"""Rewrites everyday phrasings into those that the grammar reads, by `paraphrases.yaml`."""

import re
from collections.abc import Sequence, Set
from functools import cache
from pathlib import Path

import yaml

from tame3d.programs.labels import kind_of, singular

_MOST_WORDS = 40  # a longer text is no everyday question, and patterns would be slow on it


def paraphrase(words: Sequence[str], labels: Set[str]) -> list[str]:
    """Apply each rewrite in turn. `labels` are the room's, as `kind_of` spells them."""
    if len(words) > _MOST_WORDS:
        return list(words)
    text = " ".join(words)
    for pattern, replacement in _rewrites():
        for match in reversed(list(pattern.finditer(text))):
            label = match.groupdict().get("label")
            if label is None or kind_of(label) not in labels:
                rewritten = (
                    f"{text[: match.start()]} {match.expand(replacement)} {text[match.end() :]}"
                )
                text = " ".join(rewritten.split())
    return text.split()


@cache
def paraphrased_words() -> frozenset[str]:
    """Return the stems of the words that the rewrites know, which are therefore no typos."""
    patterns = " ".join(pattern.pattern for pattern, _ in _rewrites())
    return frozenset(map(singular, re.findall(r"(?<!\\)[a-z]{3,}", patterns)))


@cache
def _rewrites() -> list[tuple[re.Pattern[str], str]]:
    table = yaml.load(Path(__file__).with_suffix(".yaml").read_bytes(), yaml.CSafeLoader)
    parts = re.compile("|".join(sorted(table["parts"], key=len, reverse=True)))
    return [
        # A match may neither begin nor end inside a word.
        (
            re.compile(
                rf"(?<!\w)(?:{parts.sub(lambda n: table['parts'][n[0]], pattern)})(?!(?<=\w)\w)"
            ),
            text,
        )
        for pattern, text in table["rewrites"]
    ]
