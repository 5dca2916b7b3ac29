"""What a question supposes: `if I walk 2 m to my left`, `at the desk and facing the door`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tame3d.backends.offline.grammar.cursor import Cursor
from tame3d.backends.offline.grammar.mentions import Mention
from tame3d.backends.offline.grammar.noun_phrases import NounPhraseReader
from tame3d.language.meanings import combined
from tame3d.language.tokens import Token
from tame3d.language.vocabulary import phrase_group
from tame3d.language.words import Span
from tame3d.programs.relations import DIRECTION_TURNS_DEG, heading

_FIRST_TAGS = ("boundary", "word", "turn", "relation", "noun", "direction")
_SPINS_DEG = {"around": 180.0, "round": 180.0, "clockwise": -90.0, "counterclockwise": 90.0}


@dataclass(frozen=True)
class Move:
    """One step of imagined movement, as a program's `transform` takes it."""

    stand_at: Mention | None = None
    face: Mention | None = None
    turn_left_deg: float = 0.0
    step: complex = 0j  # forward + i·left, in metres
    span: Span = frozenset()
    seated: Span = frozenset()  # the verb, if it is one of sitting, after which one faces anew


def without_moves(tokens: Sequence[Token]) -> tuple[list[Token], tuple[Move, ...]]:
    """Return the tokens that remain, and the moves in the order in which they are made."""
    cursor, kept, moves = Cursor(tokens), [], list[Move]()
    chained, first, place = False, 0, 0  # where among the moves this chain begins, and goes on
    while not cursor.done:
        start = cursor.index
        if not chained:
            first = place = len(moves)
        elif cursor.peek().text in ("after", "once") and cursor.peek(1).text != "that":
            place = first  # in "turn left after walking 1 m", the walk comes first
        if move := _clause(cursor, chained):
            moves.insert(place, replace(move, span=move.span | _lead_span(cursor, start, move)))
            place += 1
        else:
            kept.append(tokens[start])
            cursor.index = start + 1
        chained = move is not None
    return kept, tuple(moves)


def _lead_span(cursor: Cursor, start: int, move: Move) -> Span:
    """Return the clause's words up to its object, which accounts for its own."""
    target = move.stand_at or move.face
    return Cursor(cursor.tokens, target.start if target else cursor.index).span_from(start)


def _clause(cursor: Cursor, chained: bool) -> Move | None:
    opens = cursor.peek(-1).text in ("", ".", "?", ",")
    if not (opens or chained or cursor.peek().tag in _FIRST_TAGS):
        return None
    negated = any(
        cursor.peek(-back).tag == "negation" or cursor.peek(-back).text == "without"
        for back in (1, 2)
    )
    asked = cursor.peek(-1).text == "i" and cursor.peek(-2).text in phrase_group("auxiliaries")
    if chained:
        cursor.skip("sequence")
    supposed = bool(cursor.take("supposing")) or chained or opens
    before_subject = cursor.index
    for with_subject in (False, True) if supposed else (False,):
        cursor.index = before_subject
        if with_subject:
            cursor.take("supposed_subjects")
            cursor.take_text(("first", "then", "now"))
        start = cursor.index
        readers = (
            [_turn, _face, _walk, _stand] if supposed else [_turn] if asked else [_turn, _walk]
        )
        for read in () if negated else readers:
            if move := read(cursor, chained):
                return move
            cursor.index = start
    return None


def _turn(cursor: Cursor, chained: bool) -> Move | None:
    """`Turn around`, `turn 45 degrees to the right`, `look to my 3 o'clock`."""
    again = any(token.tag == "turn" for token in cursor.tokens[: cursor.index])
    if not cursor.take_tag("turn") or (again and cursor.peek().text == "back"):
        return None  # "and turn back" may undo the turn before
    degrees = _degrees(cursor)
    way_deg = _way_deg(cursor, spins=True)
    degrees = _degrees(cursor) if degrees is None else degrees
    if cursor.peek().tag == "or" or (
        cursor.peek().text == "," and cursor.peek(1).tag == "direction"
    ):
        return None  # "should I turn left or right" supposes nothing
    if degrees is None:
        return None if way_deg is None else Move(turn_left_deg=way_deg)
    if way_deg in (90, -90):
        return Move(turn_left_deg=degrees % 360 * way_deg / 90)
    return Move(turn_left_deg=degrees % 360) if degrees % 180 == 0 else None  # else to which side?


def _walk(cursor: Cursor, chained: bool) -> Move | None:
    """`Walk 2 m to my left`, `step back 3 ft`, `go 1 m towards the door`."""
    backing = cursor.take_text(("back up", "back away"))
    being = cursor.peek(-1).text in ("am", "were", "was") and cursor.peek(-2).text == "i"
    if not (backing or cursor.take("walking") or cursor.take("standing") or being or chained):
        return None
    way_deg = 180.0 if backing else _way_deg(cursor)
    cursor.take_text(("for", "by", "about", "another", "exactly"))
    if not (length := cursor.take_tag("length")):
        return None
    length_m = float(length.value)
    cursor.take_text(("farther",))
    if way_deg is None and (way_deg := _way_deg(cursor)) is None:
        end = cursor.index
        aim = cursor.take_text(("to", "toward", "towards", "closer to", "away from"))
        if aim and (target := _target(cursor)):
            return Move(face=target, turn_left_deg=180.0 * (aim == "away from"), step=length_m)
        cursor.index = end
        if being or cursor.peek().text.startswith(("from", "away", "of", "tall")):
            return None  # "if I am 2 m from the door" does not say where
    anchored = cursor.peek().tag == "determiner" or cursor.peek().text == "of"
    if anchored and cursor.peek(1).tag != "me":
        return None  # "1 m behind the desk" is no step back
    step = length_m * heading(way_deg or 0.0)
    return Move(step=complex(round(step.real, 9), round(step.imag, 9)))


def _stand(cursor: Cursor, chained: bool) -> Move | None:
    """`Stand by the desk`, `walk to the desk`, `from the desk,`."""
    start = cursor.index
    seated = cursor.span_from(start) if cursor.take("sitting") else frozenset()
    if cursor.take("walking"):
        placed = bool(cursor.take_text(("to", "over to", "up to")))
    elif cursor.peek(-1).text == "" and cursor.take_text(("from", "seen from", "as seen from")):
        target = _target(cursor)
        return Move(stand_at=target) if target and cursor.peek().text in (",", "facing") else None
    else:
        posed = seated or cursor.take("standing") or cursor.peek(-1).text in ("am", "were", "was")
        placed = bool(posed and cursor.take("standing_at"))
    target = _target(cursor) if placed else None
    return Move(stand_at=target, seated=seated) if target else None


def _face(cursor: Cursor, chained: bool) -> Move | None:
    """`Face the door`, `face left`, `with my back to the door`."""
    away = cursor.take("facing_away")
    if not (away or cursor.take("facing")):
        return None
    turning = cursor.peek(-1).text in ("to", "toward", "towards")  # `_turn` has refused it
    if not (away or turning) and (way_deg := _way_deg(cursor)) is not None:
        return Move(turn_left_deg=way_deg)
    target = _target(cursor)
    return Move(face=target, turn_left_deg=180.0 if away else 0.0) if target else None


def _target(cursor: Cursor) -> Mention | None:
    """Read the noun phrase that starts here, up to the next move or the question."""
    ahead = Cursor(cursor.tokens, cursor.index + 1)
    while ahead.peek().tag not in ("boundary", "and", "turn") and not _ends_target(ahead):
        ahead.index += 1
    reader = NounPhraseReader(cursor.tokens[: ahead.index], cursor.index)
    target = reader.anchor()
    cursor.index = reader.index
    return target if target and target.labels else None


def _ends_target(cursor: Cursor) -> bool:
    if cursor.peek(-1).text in ("that", "i") or cursor.peek().text == "that":
        return False
    ahead = Cursor(cursor.tokens, cursor.index)
    return any(map(ahead.take, ("facing", "facing_away", "asking", "auxiliaries")))


def _degrees(cursor: Cursor) -> float | None:
    start = cursor.index
    cursor.take_text(("by", "a", "through"))
    number = cursor.take_tag("number")
    if number and (cursor.take_text(("degree", "degrees")) or int(number.value) >= 30):
        return float(number.value)
    cursor.index = start
    return None


def _way_deg(cursor: Cursor, spins: bool = False) -> float | None:
    """Return the left turn that faces the direction which comes next."""
    start = cursor.index
    cursor.skip("ways")
    if spins and (spin := cursor.take_text(tuple(_SPINS_DEG))):
        return _SPINS_DEG[spin]
    if hour := cursor.take_tag("hour"):
        return -30.0 * int(hour.value)
    if first := cursor.take_tag("direction"):
        both = combined([first.value, cursor.peek().value]) or ""
        diagonal = "_" in both and cursor.take_tag("direction")
        return DIRECTION_TURNS_DEG[both if diagonal else first.value]
    cursor.index = start
    return None
