"""Questions about whether something fits. Paraphrases have given them all the verb `fit`."""

from collections.abc import Sequence
from typing import Any

from tame3d.backends.offline.grammar.builder import Match, ProgramBuilder
from tame3d.backends.offline.grammar.mentions import Mention
from tame3d.backends.offline.grammar.noun_phrases import NounPhraseReader, find_mentions
from tame3d.backends.offline.grammar.sentence import Sentence
from tame3d.backends.offline.grammar.stated_sizes import StatedSize, describing_span, find_sizes
from tame3d.language.tokens import Token
from tame3d.language.vocabulary import phrase_group, vocabulary
from tame3d.programs import graph
from tame3d.programs.graph import BODY_WIDTH_M

_WHERE = {"between": "between", "under": "under", "on": "on", "near": "beside"}
_TALL_M = 1.5  # from here on, the one stated size of a tree or a bookcase is its height
_BESIDE = ("next to", "beside", "by", "against", "along", "near")


def does_it_fit(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Will a 90 cm wide washing machine fit through every door? Do the stools fit under it?"""
    verb = next((i for i, token in enumerate(s.tokens) if token.value == "fit"), None)
    if verb is None:
        return None
    end = next((i for i, t in enumerate(s.tokens) if i > verb and t.tag == "boundary"), None)
    clause = range(verb + 1, end or len(s.tokens))
    sizes = [size for size in find_sizes(s.tokens) if size.start not in clause]
    place = _place(builder, [s.tokens[index] for index in clause])
    if not (s.polar and place) or any(size.size_m <= 0 for size in sizes):
        return Match(answered=False)
    subject, arguments = place
    is_too_big = s.tokens[verb - 1].text == "oversize"
    if sizes:
        builder.read(describing_span(s.tokens, sizes, verb))
        thing = _stated(s, sizes, arguments["where"])
    else:
        thing = _from_the_room(s, builder, s.tokens[:verb], arguments["where"])
    builder.read(s.tokens[verb].span)
    builder.read_words("can", "could", "will", "lying", "okay", "ok", "oversize")
    if not thing:
        return Match(answered=False, hint="State its size, such as 80 cm wide.")
    builder.read_cues("upright")
    test = builder.add(graph.Fit, upright=s.cues("upright"), **arguments, **thing)
    builder.say(test, negated=is_too_big)
    return Match(subject, arguments.get("place") or test)


def _place(
    builder: ProgramBuilder, tokens: Sequence[Token]
) -> tuple[Mention, dict[str, Any]] | None:
    """Write the nodes that find the place, and return it with the arguments that name them."""
    reader = NounPhraseReader(tokens)
    reader.take_text(("lying",))
    first = reader.peek()
    if not any(token.tag in ("noun", "room") for token in tokens):
        return (Mention(), {"where": "floor"}) if "room" in builder.sentence.words else None
    if reader.take_text(("through", "into")) and (anchor := reader.anchor()):
        builder.read(first.span)
        return _one_or_all(builder, anchor, "through" if first.text == "through" else "in")
    if not (place := reader.restriction()) or place.negated:
        return None
    if place.kind == "room":
        room = Mention(restrictions=(place,))
        return room, {"where": "floor", "place": builder.every(room)}
    if place.kind not in ("anchor", "support") or place.value not in _WHERE:
        return None
    builder.read(place.span, first.span)
    if place.value == "between":
        ends = [builder.all_of(m) if m.plural else builder.one(m) for m in place.anchors]
        return place.anchors[0], {"where": "between", "place": ends[0], "second_anchor": ends[-1]}
    if place.value == "near" and first.text not in _BESIDE:
        return None
    if (place.anchors[0].labels, place.value) in ((("floor",), "on"), (("ceiling",), "under")):
        builder.read_marks(place.anchors[0], "head")
        return Mention(), {"where": "floor"}
    if place.kind == "support" and place.value != "near":  # on the wall
        return None
    where = "in" if first.text in ("in", "inside") else _WHERE[place.value]
    return _one_or_all(builder, place.anchors[0], where)


def _one_or_all(
    builder: ProgramBuilder, place: Mention, where: str
) -> tuple[Mention, dict[str, Any]]:
    any_place = place.mark("determiner") in ("a", "an", "any") or "number" in place.marks
    any_place = (any_place and place.mark("number") in (None, "1")) or place.labels == ("wall",)
    if any_place:
        builder.read_marks(place, "number")
        objects = builder.every(place, presumed=True)
    elif place.plural or place.mark("quantifier"):
        objects = builder.all_of(place)
    else:
        objects = builder.one(place)
    return place, {"where": where, "place": objects, "any_place": any_place}


def _stated(s: Sentence, sizes: Sequence[StatedSize], where: str) -> dict[str, Any]:
    named = {size.side: size.size_m for size in sizes if size.side}
    others = [size.size_m for size in sizes if not size.side]
    if len(named) + len(others) != len(sizes) or len(sizes) > 3:
        return {}
    if depth_m := named.pop("depth_m", None):
        others.append(depth_m)
    tall_m = (named.get("height_m") or next(iter(others), 0)) if len(sizes) == 1 else 0
    if tall_m > 1 and not phrase_group("people").isdisjoint(_subject_words(s)):
        return {"length_m" if where == "on" else "height_m": tall_m}  # it lies along a bed
    if tall_m >= _TALL_M and where == "floor" and s.word_span(*vocabulary()["tall_things"]):
        return {"height_m": tall_m}
    return {**named, "size_m": tuple(others)}


def _subject_words(s: Sentence) -> list[str]:
    """Return the words, without the `I` of `I have a box`, which is not what is to fit."""
    pairs = zip(s.words, [*s.words[1:], ""], strict=True)
    return [word for word, after in pairs if word != "i" or after == "fit"]


def _from_the_room(
    s: Sentence, builder: ProgramBuilder, tokens: Sequence[Token], where: str
) -> dict[str, Any]:
    mentions = find_mentions(tokens)
    if not mentions and tokens[-1:] and tokens[-1].tag == "me" and where in ("through", "between"):
        return {"width_m": BODY_WIDTH_M}
    if len(mentions) != 1 or not (item := mentions[0]).labels:
        return {}
    if item.plural or item.mark("quantifier") == "all":
        # Each is tried alone, which says too little of whether they all find room at once.
        together = where not in ("through", "under")
        return {} if together else {"item": builder.all_of(item)}
    return {"item": builder.one(item)} if item.definite else {}
