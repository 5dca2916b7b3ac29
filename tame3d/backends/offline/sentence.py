"""A question taken apart: its mentions, its alternatives, and what it supposes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from tame3d.backends.offline.mentions import Mention, combined, find_mentions
from tame3d.backends.offline.words import (
    Token,
    phrases_in,
    split_words,
    stemmed_table,
    stems,
    tokenise,
    vocabulary,
)
from tame3d.programs.labels import SUBKIND, affinity
from tame3d.programs.relations import DIRECTION_TURNS_DEG

_ASKING = ("what", "which", "where", "how", "who")
_POLAR = ("is", "are", "am", "can", "could", "do", "does", "did", "will", "would", "should", "has")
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
    uses: tuple[str, ...]  # labels of what would serve the purpose that it names

    def cues(self, name: str) -> bool:
        return not self.phrases.isdisjoint(stemmed_table("cues")[name])

    @property
    def comparative(self) -> str | None:
        table = stemmed_table("comparatives")
        return next((name for name, phrases in table.items() if self.phrases & phrases), None)

    @property
    def named(self) -> list[Mention]:
        return [mention for mention in self.mentions if mention.labels]

    @property
    def direction(self) -> str | None:
        return combined([token.value for token in self.tokens if token.tag == "direction"])

    @property
    def numbers(self) -> list[int]:
        values = (
            "1" if t.tag == "one" else t.value for t in self.tokens if t.tag in ("number", "one")
        )
        return [int(value) for value in values]

    @property
    def unknown_words(self) -> list[str]:
        return [token.value for token in self.tokens if token.tag == "word"]

    @property
    def polar(self) -> bool:
        """Whether it asks for yes or no."""
        if self.options:
            return {option.text for option in self.options} <= {"true", "false", "yes", "no"}
        starts = [0, *(i + 1 for i, word in enumerate(self.words[:-1]) if word in ",.;")]
        openers = [self.words[start] for start in starts if self.words]
        if any(word in _POLAR for word in openers) and not any(w in _ASKING for w in openers):
            return True
        return not any(word in _ASKING for word in self.words)


def read_sentence(text: str) -> Sentence:
    words = split_words(text)
    tokens = _with_unknown_nouns(tokenise(words))
    options = _options(tokens)
    turn_left_deg = None
    if not any(option.tag == "direction" for option in options):
        tokens, turn_left_deg = _without_turn(tokens)
    tokens, facing = _without_facing(tokens)
    phrases = phrases_in(words)
    return Sentence(
        words=tuple(words),
        tokens=tuple(tokens),
        phrases=phrases,
        mentions=tuple(find_mentions(tokens)),
        options=options,
        turn_left_deg=turn_left_deg,
        facing=facing,
        uses=_uses(phrases),
    )


@lru_cache(maxsize=1024)
def situated(situation: str) -> tuple[Mention, ...]:
    """The objects that a situation names, each with what it says of their place."""
    tokens = tokenise(split_words(situation))
    mentions = []
    for index, token in enumerate(tokens):
        if token.tag == "noun":
            mentions.append(_statement(tokens, index))
    return tuple(mentions)


def stated(labels: Sequence[str], situation: Sequence[Mention]) -> Mention | None:
    """What the situation says about where such an object is."""
    for mention in situation:
        if mention.placed and any(
            affinity(label, mention.labels[0]) >= SUBKIND for label in labels
        ):
            return mention
    return None


def _statement(tokens: Sequence[Token], index: int) -> Mention:
    mention = Mention(labels=(tokens[index].value,), text=tokens[index].text)
    ends = ("noun", "boundary", "and")
    start = max((i + 1 for i in range(index) if tokens[i].tag in ends), default=0)
    end = next((i for i in range(index + 1, len(tokens)) if tokens[i].tag in ends), len(tokens))
    before, after = tokens[start:index], tokens[index + 1 : end]
    said = {word for token in before for word in token.text.split()}
    to_me = end == len(tokens) or tokens[end].tag != "noun" or any(t.tag == "me" for t in after)
    if said & {"facing", "looking", "watching"}:
        mention.directions = ["front"]
    elif to_me and any(token.tag in ("direction", "hour") for token in after):
        mention.directions = [token.value for token in after if token.tag == "direction"]
        mention.hour = next((int(token.value) for token in after if token.tag == "hour"), None)
    elif said & {"sitting", "standing", "lying", "leaning", "seated"}:
        mention.to_observer = "near"
    elif said & {"my", "me"}:
        mention.directions = [token.value for token in before if token.tag == "direction"]
    return mention


def _with_unknown_nouns(tokens: Sequence[Token]) -> list[Token]:
    """With no known noun in the question, the words after `the` or `many` are taken for one."""
    cue_words = {
        word for cues in stemmed_table("cues").values() for c in cues for word in c.split()
    }
    result = list(tokens)
    if any(token.tag == "noun" for token in tokens):
        return result
    for index, token in enumerate(tokens[1:], start=1):
        before = result[index - 1]
        due = before.text in ("the", "many", "a", "an", "any", "of") or before.tag == "rank"
        if token.tag == "word" and due and token.value not in cue_words:
            result[index] = Token("noun", token.value, token.text)
            break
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


def _without_turn(tokens: list[Token]) -> tuple[list[Token], float | None]:
    """Take out `turn around`, `look to my left`, `turn 90 degrees right` and the like."""
    for start in (i for i, token in enumerate(tokens) if token.tag == "turn"):
        degrees = None
        for end, token in enumerate(tokens[start + 1 :], start=start + 1):
            if token.tag == "number":
                degrees = min(float(token.value), 360.0)
                continue
            if token.text == "around":
                turn_deg = 180.0
            elif token.tag == "hour":
                turn_deg = -30.0 * int(token.value)
            elif token.tag == "direction":
                turn_deg = DIRECTION_TURNS_DEG[token.value]
                following = tokens[end + 1] if end + 1 < len(tokens) else token
                degrees = float(following.value) if following.tag == "number" else degrees
                if degrees is not None and abs(turn_deg) == 90:
                    turn_deg *= min(degrees, 360.0) / 90
            elif token.tag in _SKIPPED or token.value in ("degree", "head"):
                continue
            elif degrees == 180:
                return tokens[:start] + tokens[end:], 180.0
            else:
                break
            return tokens[:start] + tokens[end + 1 :], turn_deg
    return tokens, None


def _without_facing(tokens: list[Token]) -> tuple[list[Token], Mention | None]:
    """Take out `if I face the door`."""
    for index, token in enumerate(tokens):
        opens = index > 0 and tokens[index - 1].text in ("if", "when", "while")
        rest = tokens[index + 1 : index + 3]
        if opens and token.text in ("i face", "i am facing") and rest and rest[-1].tag == "noun":
            door = Mention(labels=(rest[-1].value,), text=rest[-1].text)
            return tokens[:index] + tokens[index + 3 :], door
    return tokens, None


@cache
def _use_labels() -> list[tuple[str, tuple[str, ...]]]:
    pairs = [(stems(p), tuple(use["labels"])) for use in vocabulary()["uses"] for p in use["for"]]
    return sorted(pairs, key=lambda pair: -len(pair[0].split()))


def _uses(phrases: frozenset[str]) -> tuple[str, ...]:
    """The longest phrase decides: `rest my head` is no wish to sit."""
    return next((labels for phrase, labels in _use_labels() if phrase in phrases), ())
