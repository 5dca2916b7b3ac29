"""A question taken apart: its mentions, its alternatives, and what it supposes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby, pairwise

from tame3d.backends.offline.grammar.alternatives import alternatives
from tame3d.backends.offline.grammar.cursor import Cursor
from tame3d.backends.offline.grammar.framing import without_framing
from tame3d.backends.offline.grammar.mentions import Mention, Restriction
from tame3d.backends.offline.grammar.noun_phrases import find_mentions
from tame3d.backends.offline.grammar.suppositions import Move, without_moves
from tame3d.language.meanings import combined
from tame3d.language.paraphrases import paraphrase, paraphrased_words
from tame3d.language.tokens import END, Token, is_unknown, span_of, tokenise
from tame3d.language.vocabulary import (
    correct_spelling,
    find_corrections,
    is_one_of,
    phrase_group,
    stemmed_table,
    vocabulary,
)
from tame3d.language.words import Span, phrases_in, split_words, stems
from tame3d.programs.graph import Between
from tame3d.programs.labels import affinity, is_structure, singular

_POLAR = ("is", "are", "am", "can", "could", "do", "does", "did", "will", "would", "should", "has")
_LEADING_A_NOUN = ("determiner", "quantifier", "rank", "color", "number")
_NO_ARTICLES = ("my", "that", "only")
_NAMING = ("noun", "thing", "one", "room")
_CONVENTIONS: tuple[Between, ...] = ("closest_points", "centers")


@dataclass(frozen=True)
class Context:
    """What the grammar knows of the room. Under SQA3D's conventions it knows nothing."""

    everyday: bool = False
    labels: frozenset[str] = frozenset()  # as `kind_of` spells them
    has_pose: bool = True


@dataclass(frozen=True)
class Sentence:
    context: Context
    corrections: tuple[tuple[str, str], ...]  # each typo, and the word that it was read as
    words: tuple[str, ...]  # without its framing
    framing: tuple[str, ...]  # courtesies and the like
    all_tokens: tuple[Token, ...]  # of `words`
    tokens: tuple[Token, ...]  # without the moves, and without what says `between`
    phrases: Mapping[str, Span]
    mentions: tuple[Mention, ...]
    options: tuple[Token, ...]  # of an either-or question
    choices: tuple[str, ...]  # options that came beside the question
    moves: tuple[Move, ...]  # "if I turn around"
    between: Between | None  # how distances are to be measured
    between_span: Span
    uses: tuple[str, ...]  # labels of what would serve the purpose that it names
    uses_span: Span

    def cues(self, name: str) -> bool:
        """Return whether it has one of the vocabulary's cues of that name."""
        return not self._phrase_set.isdisjoint(stemmed_table("cues")[name])

    def cue_span(self, *names: str) -> Span:
        cues = (cue for name in names for cue in stemmed_table("cues")[name] & self._phrase_set)
        return frozenset().union(*(self.phrases[cue] for cue in cues))

    def word_span(self, *words: str) -> Span:
        return frozenset(index for index, word in enumerate(self.words) if word in words)

    def tagged(self, *tags: str) -> list[Token]:
        return [token for token in self.tokens if token.tag in tags]

    def asks(self, word: str) -> bool:
        """Return whether `word` is the question word, unlike `where` in `from where I am`."""
        return self._asking == word

    def offers(self, tag: str) -> bool:
        """Return whether it is an either-or question among tokens of this sort."""
        return bool(self.options) and all(option.tag == tag for option in self.options)

    @cached_property
    def _phrase_set(self) -> frozenset[str]:
        """The phrases of the question itself: the `look at` of a move is no cue."""
        moved = frozenset[int]().union(*(move.span for move in self.moves))
        return frozenset(phrase for phrase, span in self.phrases.items() if not span <= moved)

    @cached_property
    def _asking(self) -> str | None:
        if self.words[:1] in (("what",), ("which",), ("why",)):
            return self.words[0]
        pairs = pairwise([*self.words, ""])
        return next((w for w, after in pairs if w in phrase_group("asking") and after != "i"), None)

    @cached_property
    def options_span(self) -> Span:
        return span_of([*self.options, *self.tagged("or")]) if self.options else frozenset()

    @cached_property
    def turn_left_deg(self) -> float | None:
        """The sum of the turns that it supposes, if any."""
        turns_deg = [move.turn_left_deg for move in self.moves if move.turn_left_deg]
        return sum(turns_deg) if turns_deg else None

    @property
    def facing(self) -> Mention | None:
        return next((move.face for move in reversed(self.moves) if move.face), None)

    @property
    def standing(self) -> Mention | None:
        return next((move.stand_at for move in reversed(self.moves) if move.stand_at), None)

    @cached_property
    def comparative(self) -> str | None:
        table = stemmed_table("comparatives")
        # Not the "closest" of "the closest chair".
        marks = (t for m in self.named for t in m.marks.values() if t in self.tokens[: m.position])
        describing = span_of(marks)
        free = {phrase for phrase, span in self.phrases.items() if not span <= describing}
        return next((name for name in table if table[name] & free), None)

    @cached_property
    def named(self) -> list[Mention]:
        return [mention for mention in self.mentions if mention.labels]

    @cached_property
    def directions(self) -> list[str]:
        return [token.value for token in self.tagged("direction")]

    @cached_property
    def direction(self) -> str | None:
        return combined(self.directions)

    @cached_property
    def towards(self) -> tuple[Restriction, ...]:
        """The restriction to the direction that the sentence names anywhere, if it names one."""
        span = span_of(self.tagged("direction"))
        return (Restriction("direction", self.direction, span=span),) if self.direction else ()

    @cached_property
    def yes_and_no(self) -> tuple[str, str]:
        in_kind = "true" in self.words and "true that" not in self.phrases
        return ("true", "false") if in_kind else ("yes", "no")

    @cached_property
    def destination(self) -> Mention | None:
        """What the asker is after: the object named, or else one that serves the purpose named."""
        anchors = [a for m in self.mentions if not m.labels for a in m.anchors]
        named = [m for m in self.named or anchors if m.labels and not is_structure(m.labels[0])]
        fixed = [mention for mention in named if not is_one_of("carried", mention.labels)]
        serving = [m for m in named if any(affinity(u, m.labels[0]) for u in self.uses)]
        if self.uses and not (serving or fixed):  # "to throw away my paper towels"
            return self.serving.restricted(*self.towards)
        if not named:
            return None
        return (serving or fixed or named)[-1 if self.cues("way") else 0]

    @cached_property
    def serving(self) -> Mention:
        """Whatever serves the purpose that it names."""
        return Mention(self.uses, marks={"head": Token("use", "", "", self.uses_span)})

    @cached_property
    def unknown_words(self) -> list[str]:
        return [token.value for token in self.tagged("word")]

    @cached_property
    def negated(self) -> bool:
        """Whether it turns on a negation, as in `which chair is not at the table`."""
        negations = (t for t in self.tokens if t.tag in ("negation", "except") or t.value == "none")
        return any(t not in self.options for t in negations) and not (self.uses or self.cues("way"))

    @cached_property
    def polar(self) -> bool:
        """Whether it asks for yes or no."""
        if self.options:
            return {option.text for option in self.options} <= {"true", "false", "yes", "no"}
        tokens = [END, *self.tokens]
        openers = [t.text.split()[0] for b, t in pairwise(tokens) if b.text in ("", ",", ".", ";")]
        openers += self.words[:1]
        if any(word in _POLAR for word in openers) and phrase_group("asking").isdisjoint(openers):
            return True
        if self.context.everyday and not self._is_statement:
            return False
        return not (self._asking or self.terse or "many" in self.words)

    @property
    def _is_statement(self) -> bool:
        """Whether it has a main verb, unlike a request such as `all the things on the desk`."""
        verbs = (*_POLAR, "have", "fit", "fits", "any", "anything")
        pairs = pairwise(("", *self.words))
        return self.words[:1] != ("list",) and any(
            word in verbs and before not in ("that", "which") for before, word in pairs
        )

    @cached_property
    def terse(self) -> bool:
        """Whether it only names what it asks for, as in `height of the desk?`."""
        named = phrase_group("attributes").intersection(self.words) or self.cues("count")
        return bool(named) and phrase_group("auxiliaries").isdisjoint(self.words)


def read_sentence(text: str, choices: tuple[str, ...], context: Context) -> Sentence:
    typed = split_words(text)
    known = context.labels | paraphrased_words() if context.everyday else context.labels
    words, framing = without_framing(correct_spelling(typed, known))
    if context.everyday:
        words = correct_spelling(paraphrase(words, context.labels), context.labels)
    if words[:1] in (["which"], ["what"]) and {"than", "or", "and"}.isdisjoint(words):
        words = [vocabulary()["superlatives"].get(word, word) for word in words]
    nouns = context.labels | phrase_group("parts_of_objects") if context.everyday else frozenset()
    phrases = phrases_in([singular(word) for word in words])
    all_tokens = _with_unknown_nouns(
        _without_leading_nt(tokenise(words, nouns)),
        bool(_uses(phrases)[0]),
        context.everyday,
    )
    tokens, between, between_span = _without_convention(all_tokens)
    tokens, moves = without_moves(tokens)
    moved = frozenset[int]().union(*(move.span for move in moves))
    uses, uses_span = _uses({p: span for p, span in phrases.items() if moved.isdisjoint(span)})
    return Sentence(
        context=context,
        corrections=find_corrections(typed, known),
        words=tuple(words),
        framing=tuple(framing),
        all_tokens=tuple(all_tokens),
        tokens=tuple(tokens),
        phrases=phrases,
        mentions=tuple(find_mentions(tokens)),
        options=alternatives(tokens),
        choices=choices,
        moves=moves,
        between=between,
        between_span=between_span,
        uses=uses,
        uses_span=uses_span,
    )


def _without_leading_nt(tokens: Sequence[Token]) -> list[Token]:
    """Untag the `n't` of `isn't the door behind me`, to which yes may mean either."""
    return [
        replace(token, tag="word") if token.text == "n't" and earlier.tag == "boundary" else token
        for earlier, token in zip([END, END, *tokens], tokens, strict=False)
    ]


def _with_unknown_nouns(tokens: Sequence[Token], named_by_use: bool, everyday: bool) -> list[Token]:
    """Take unknown words for a noun where one must stand, since users bring their own labels."""
    result: list[Token] = []
    for unknown, group in groupby(enumerate(tokens), lambda pair: is_unknown(pair[1])):
        indices, run = zip(*group, strict=True)
        if unknown and _noun_due(Cursor(tokens, indices[0]), len(run), named_by_use, everyday):
            value, text = " ".join(t.value for t in run[:2]), " ".join(t.text for t in run[:2])
            result += [Token("noun", value, text, span_of(run[:2]), coined=True), *run[2:]]
        elif unknown and _room_due(Cursor(tokens, indices[0]), len(run)):
            result.append(replace(run[0], tag="room", value=run[0].text))
        else:
            result += run
    return result


def _room_due(at: Cursor, length: int) -> bool:
    """Return whether a word stands as `pantry` does in `in the pantry`."""
    led = (at.peek(-2).text, at.peek(-1).text) == ("in", "the")
    return led and length == 1 and at.peek(1).tag in ("boundary", "filler")


def _noun_due(at: Cursor, length: int, named_by_use: bool, everyday: bool) -> bool:
    earlier, before, after = at.peek(-2), at.peek(-1), at.peek(length)
    described = at.peek(length + 1) if after.tag in ("color", "extreme") else after
    # Not "the wooden chair", "the edge of the desk" or "in the house".
    if described.tag in _NAMING or after.text.startswith("of") or earlier.text == "in":
        return False
    if not all(at.peek(ahead).text.isalpha() for ahead in range(length)):
        return False
    counted = before.text in ("many", "more", "fewer") or earlier.text in ("number", "amount")
    listed = before.text in ("there", "than") and at.peek(length - 1).text.endswith("s")
    led = before.tag in _LEADING_A_NOUN and before.text not in _NO_ARTICLES
    led = led or (everyday and (earlier.text, before.text) in (("is", "my"), ("are", "my")))
    return counted or listed or (led and not named_by_use)


def _without_convention(tokens: Sequence[Token]) -> tuple[list[Token], Between | None, Span]:
    """Take out `measuring from the closest point of each object`, or `centre to centre`."""
    cursor, kept = Cursor(tokens), list[Token]()
    named: dict[Between, Span] = {}
    while not cursor.done:
        start = cursor.index
        cursor.skip("measuring")
        lead_end = cursor.index
        cursor.take_text(("the", "their", "its"))
        between = next((each for each in _CONVENTIONS if cursor.take(each)), None)
        if between is None or named.keys() - {between}:
            kept.append(tokens[start])
            cursor.index = start + 1
            continue
        if not cursor.take("of_both") and cursor.peek().text in ("of", "of the"):
            kept += tokens[start:lead_end]  # "between the centres of the desk and the door"
        named[between] = named.get(between, frozenset()) | cursor.span_from(start)
    return kept, next(iter(named), None), frozenset().union(*named.values())


@cache
def _use_labels() -> dict[str, tuple[int, tuple[str, ...]]]:
    """Return each phrase's precedence and labels."""
    pairs = [(stems(p), tuple(use["labels"])) for use in vocabulary()["uses"] for p in use["for"]]
    ranked = list(enumerate(sorted(pairs, key=lambda pair: -len(pair[0].split()))))
    return {phrase: (rank, labels) for rank, (phrase, labels) in reversed(ranked)}


def fittings_of(room: str) -> tuple[str, ...]:
    """Return the labels that mark a kind of room, such as a toilet for `bathroom`."""
    table = _use_labels()
    return (table.get(stems(room)) or table.get(f"the {room}") or (0, ()))[1]


def _uses(phrases: Mapping[str, Span]) -> tuple[tuple[str, ...], Span]:
    """Return the labels that serve the purpose named. The longest phrase decides."""
    table = _use_labels()
    phrase = min(table.keys() & phrases.keys(), key=table.__getitem__, default=None)
    return (table[phrase][1], phrases[phrase]) if phrase else ((), frozenset())
