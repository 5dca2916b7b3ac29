"""Questions about where things are, and about everything that is in a place."""

from tame3d.backends.offline.grammar.builder import Match, ProgramBuilder
from tame3d.backends.offline.grammar.mentions import Mention
from tame3d.backends.offline.grammar.rules.objects import sought
from tame3d.backends.offline.grammar.sentence import Sentence
from tame3d.language.tokens import span_of
from tame3d.programs import graph
from tame3d.programs.labels import is_in_group

_LISTED_RELATIONS = ("on", "above", "under", "between")
_BUILT_IN = frozenset({"door", "window", "opening"})  # no part of a room's contents


def where_is(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Where is my mug? With a pose, `where is the sofa` asks for a direction instead."""
    if not s.asks("where") or s.options or s.choices or s.moves or not s.named:
        return None
    if s.word_span("from", "should"):  # where it comes from, or belongs
        return None
    subject = s.named[0]
    mislaid = subject.mark("determiner") == "my" and not is_in_group(
        "always_listed", subject.labels[0]
    )
    if s.context.has_pose and not mislaid:
        return None
    objects = builder.all_of(subject) if subject.plural else builder.one(subject)
    builder.read_words("where")
    builder.add(graph.Locate, source=objects)
    return Match(subject, objects)


def what_is_it_on(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """What is the TV standing on?"""
    ending = [token for token in s.tokens if token.tag not in ("boundary", "filler")][-1:]
    if not (s.asks("what") and s.named and ending and ending[0].text in ("on", "on top")):
        return None
    if s.uses or s.cues("property") or len(s.mentions) != 2 or s.mentions[0].restrictions:
        return None
    objects = builder.one(s.named[0])
    builder.read(ending[0].span)
    builder.add(graph.Describe, source=objects, attribute="support")
    return Match(s.named[0], objects)


def list_all(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """What is on the desk? List everything in the kitchen. Which things are on my left?"""
    requested = s.words[:1] == ("list",)
    if s.options or s.choices or "one" in s.framing:
        return None
    subject = next(iter(s.mentions), None) if requested else _listed(s)
    if subject is None or subject.graded or "number" in subject.marks:
        return None
    objects = builder.every(subject, presumed=bool(subject.labels))
    if subject.relation in ("above", "near") and (anchor := vars(builder.nodes[-1]).get("anchor")):
        # The lamp on the desk is not what is above the desk, or next to it.
        resting = builder.add(graph.Relate, source=objects, relation="on", anchor=anchor)
        objects = builder.add(graph.Select, source=objects, without=resting, or_any=True)
    is_inventory = not subject.labels and all(r.kind == "room" for r in subject.restrictions)
    if is_inventory and (built_in := tuple(sorted(_BUILT_IN & s.context.labels))):
        openings = builder.add(graph.Detect, labels=built_in)
        objects = builder.add(graph.Select, source=objects, without=openings)
    builder.read(span_of(token for token in s.tagged("thing") if token.text == "what"))
    builder.read_words("list")
    builder.read_marks(subject, *(["quantifier"] if subject.mark("quantifier") == "all" else []))
    skip_resting = subject.relation in ("under", "between") and not (requested or subject.plural)
    builder.add(graph.ListObjects, source=objects, skip_resting=skip_resting)
    return Match(subject, objects)


def _listed(s: Sentence) -> Mention | None:
    """Return what a what-question seeks, if it seeks all of them."""
    if not (s.asks("what") or s.asks("which")) or s.comparative or s.cues("way"):
        return None
    if any(map(s.cues, ("color", "shape", "count", "distance", "which_room", "clock"))):
        return None
    subject = sought(s)
    if subject is None or (s.uses and s.unknown_words):
        return None
    is_in_a_room = subject.of_kind("room", "support") and not subject.placed
    several = subject.plural or subject.mark("quantifier") == "all"
    several = several or bool(subject.relation == "near" and s.word_span("around", "surrounding"))
    return subject if several or is_in_a_room or subject.relation in _LISTED_RELATIONS else None
