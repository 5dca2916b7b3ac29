"""A question taken apart: its mentions, its alternatives, and what it supposes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby, pairwise

from tame3d.backends.offline.mentions import Mention, combined, find_mentions
from tame3d.backends.offline.suppositions import without_place, without_turn
from tame3d.backends.offline.words import (
    Token,
    is_one_of,
    is_unknown,
    phrases_in,
    split_words,
    stemmed_table,
    stems,
    tokenise,
    vocabulary,
)
from tame3d.programs.labels import affinity, is_structure

_ASKING = ("what", "which", "where", "how", "who")
_POLAR = ("is", "are", "am", "can", "could", "do", "does", "did", "will", "would", "should", "has")
_NOT_ARTICLES = ("my", "that", "all", "both")
_DESCRIBED = ("noun", "thing", "one", "color", "extreme")
_SKIPPED = ("determiner", "filler", "me")


@dataclass(frozen=True)
class Sentence:
    words: tuple[str, ...]
    tokens: tuple[Token, ...]
    phrases: frozenset[str]
    mentions: tuple[Mention, ...]
    options: tuple[Token, ...]  # of an either-or question
    turn_left_deg: float | None  # "if I turn around"
    facing: Mention | None  # "if I face the door"
    standing: Mention | None  # "if I stood at the desk"
    uses: tuple[str, ...]  # labels of what would serve the purpose that it names

    def cues(self, name: str) -> bool:
        return not self.phrases.isdisjoint(stemmed_table("cues")[name])

    def asks(self, word: str) -> bool:
        """Whether a question word is the one that asks, unlike `where` in `from where I am`."""
        asking = (w for w, after in pairwise([*self.words, ""]) if w in _ASKING and after != "i")
        return next(asking, None) == word

    def offers(self, tag: str) -> bool:
        """Whether it is an either-or question among tokens of this sort."""
        return bool(self.options) and all(option.tag == tag for option in self.options)

    @cached_property
    def comparative(self) -> str | None:
        table = stemmed_table("comparatives")
        return next((name for name, phrases in table.items() if self.phrases & phrases), None)

    @cached_property
    def named(self) -> list[Mention]:
        return [mention for mention in self.mentions if mention.labels]

    @cached_property
    def directions(self) -> list[str]:
        return [token.value for token in self.tokens if token.tag == "direction"]

    @cached_property
    def direction(self) -> str | None:
        return combined(self.directions)

    @cached_property
    def numbers(self) -> list[tuple[int, int]]:
        """Each number's position among the tokens, and its value."""
        values = [{"one": "1", "number": token.value}.get(token.tag) for token in self.tokens]
        return [(position, int(value)) for position, value in enumerate(values) if value]

    @cached_property
    def yes_and_no(self) -> tuple[str, str]:
        return ("true", "false") if "true" in self.words else ("yes", "no")

    @cached_property
    def destination(self) -> Mention | None:
        """What the asker is after: the object named, or else one that serves the purpose named."""
        anchors = [a for m in self.mentions if not m.labels for a in m.anchors]
        named = [m for m in self.named or anchors if m.labels and not is_structure(m.labels[0])]
        fixed = [mention for mention in named if not is_one_of("carried", mention.labels)]
        serving = [m for m in named if any(affinity(u, m.labels[0]) for u in self.uses)]
        if self.uses and not (serving or fixed):  # "to throw away my paper towels"
            return Mention(self.uses, directions=self.directions)
        if not named:
            return None
        return (serving or fixed or named)[-1 if self.cues("way") else 0]

    @cached_property
    def unknown_words(self) -> list[str]:
        return [token.value for token in self.tokens if token.tag == "word"]

    @cached_property
    def negated(self) -> bool:
        """Whether it turns on a denial, as in `which chair is not at the table`."""
        return self.cues("negation") and not self.uses and not self.cues("way")

    @cached_property
    def polar(self) -> bool:
        """Whether it asks for yes or no."""
        if self.options:
            return {option.text for option in self.options} <= {"true", "false", "yes", "no"}
        starts = [0, *(i + 1 for i, word in enumerate(self.words[:-1]) if word in ",.;")]
        openers = [self.words[start] for start in starts if self.words]
        if any(word in _POLAR for word in openers) and not any(w in _ASKING for w in openers):
            return True
        return not any(map(self.asks, _ASKING)) and "many" not in self.words


def read_sentence(text: str) -> Sentence:
    words = split_words(text)
    phrases, tokens = phrases_in(words), tokenise(words)
    uses = _uses(phrases)
    tokens = _with_unknown_nouns(tokens, named_by_use=bool(uses))
    tokens, turn_left_deg = without_turn(tokens)
    tokens, standing = without_place(tokens, "supposed_at")
    tokens, facing = without_place(tokens, "supposed_facing")
    return Sentence(
        words=tuple(words),
        tokens=tuple(tokens),
        phrases=phrases,
        mentions=tuple(find_mentions(tokens)),
        options=_options(tokens),
        turn_left_deg=turn_left_deg,
        facing=facing,
        standing=standing,
        uses=uses,
    )


def _with_unknown_nouns(tokens: Sequence[Token], named_by_use: bool) -> list[Token]:
    """Take unknown words for a noun where one must stand, since users bring their own labels."""
    edge = Token("boundary", "", "")
    padded = [edge, edge, *tokens, edge]
    result: list[Token] = []
    for unknown, group in groupby(enumerate(tokens), lambda pair: is_unknown(pair[1])):
        indices, run = zip(*group, strict=True)
        earlier, before, after = padded[indices[0]], padded[indices[0] + 1], padded[indices[-1] + 3]
        counted = before.text == "many" or earlier.text in ("number", "amount")
        led = before.tag in ("determiner", "rank", "color") and before.text not in _NOT_ARTICLES
        # Not "the wooden chair", "the edge of the desk" or "in the house".
        aside = after.tag in _DESCRIBED or after.text.startswith("of") or earlier.text == "in"
        if unknown and not aside and (counted or (led and not named_by_use)):
            value, text = " ".join(t.value for t in run[:2]), " ".join(t.text for t in run[:2])
            result += [Token("noun", value, text), *run[2:]]
        else:
            result += run
    return result


def _options(tokens: Sequence[Token]) -> tuple[Token, ...]:
    """The alternatives around `or`: tokens of one sort, or else the words next to it."""
    split = max((i for i, token in enumerate(tokens) if token.tag == "or"), default=0)
    before, after = tokens[:split], tokens[split + 1 :]
    if not before or not after:
        return ()
    if {before[-1].text, after[0].text} in ({"true", "false"}, {"yes", "no"}, {"on", "off"}):
        return before[-1], after[0]
    telling = (t for t in after if t.tag not in (*_SKIPPED, "relation", "one", "turn", "boundary"))
    last = next(telling, after[0])
    like = [token for token in before if token.tag == last.tag and token.value != last.value]
    if last.tag in ("direction", "noun", "number", "color", "hour") and like:
        listed = last.tag in ("direction", "color", "number") and len(like) > 2
        return (*like[-3 if listed else -1 :], last)
    first = next((t for t in reversed(before) if t.tag not in (*_SKIPPED, "boundary")), before[-1])
    position = max(i for i, token in enumerate(before) if token is first)
    if position >= 2 and before[position - 1].text == "," and before[position - 2].tag == first.tag:
        return before[position - 2], first, last
    return first, last


@cache
def _use_labels() -> list[tuple[str, tuple[str, ...]]]:
    pairs = [(stems(p), tuple(use["labels"])) for use in vocabulary()["uses"] for p in use["for"]]
    return sorted(pairs, key=lambda pair: -len(pair[0].split()))


def _uses(phrases: frozenset[str]) -> tuple[str, ...]:
    """The longest phrase decides: `rest my head` is no wish to sit."""
    return next((labels for phrase, labels in _use_labels() if phrase in phrases), ())
