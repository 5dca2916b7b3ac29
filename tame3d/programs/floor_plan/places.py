"""The operations that say what is in a place, and where an object is."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import shapely

from tame3d.programs.draws import WorldDraws
from tame3d.programs.floor_plan.cases import Case, Finding, as_sentence, for_each_draw, outcome_of
from tame3d.programs.floor_plan.layout import Layout
from tame3d.programs.graph import ListObjects
from tame3d.programs.labels import count_in_words
from tame3d.programs.relations import NEAR_M
from tame3d.programs.values import Objects, Outcome

_LEAST_LANDMARK_M = 0.5  # a smaller object is no help in finding another


def list_objects(node: ListObjects, draws: WorldDraws, source: Objects) -> Outcome:
    def find(case: Case) -> Finding:
        layout, [members] = case.layout, case.sets
        kept = [i for i in members if not (node.skip_resting and layout.supports[i] in members)]
        text = in_prose(layout, members) if len(members) < 6 else f"{len(members)} objects"
        return Finding(in_words(layout, kept), as_sentence(f"the scan lists {text} there"))

    return outcome_of(for_each_draw(find, draws, [source]), source.whole)


def locate(draws: WorldDraws, source: Objects) -> Outcome:
    def find(case: Case) -> Finding:
        layout, [members] = case.layout, case.sets
        places = Counter(place_of(layout, index) for index in members)
        if "" in places:
            return Finding(None, f"Nothing near {layout.name(members[0])} says where it is.")
        if len(members) == 1:
            [place] = places
            sentence = as_sentence(f"{layout.name(members[0])} is {place}")
            return Finding(place, sentence, final=layout.supports[members[0]] >= 0)
        counted = ", ".join(f"{count} {place}" for place, count in sorted(places.items()))
        return Finding(", ".join(sorted(places)), f"The scan lists {counted}.")

    return outcome_of(for_each_draw(find, draws, [source]), source.whole)


def in_words(layout: Layout, members: Iterable[int]) -> str:
    """Write objects in alphabetical order with their counts: `2 books, lamp`."""
    counts = Counter(layout.labels[index] for index in members)
    return ", ".join(count_in_words(*each) for each in sorted(counts.items()))


def in_prose(layout: Layout, members: Iterable[int]) -> str:
    """Write objects for a sentence: `2 books and 1 lamp`."""
    items = in_words(layout, members).split(", ")
    *others, last = (item if item[:1].isdigit() else f"1 {item}" for item in items)
    return f"{', '.join(others)} and {last}" if others else last


def place_of(layout: Layout, index: int) -> str:
    """Say what an object is on or beside, and in which room. It is empty if nothing tells."""
    section, support = layout.objects[index].section, layout.supports[index]
    place = f"on {layout.name(support)}" if support >= 0 else _beside(layout, index)
    return " ".join(filter(None, (place, section and f"in the {section}")))


def _beside(layout: Layout, index: int) -> str:
    boxes = layout.boxes
    large = np.maximum(boxes.longer_side_m, boxes.height_m) >= _LEAST_LANDMARK_M
    other_kind = np.array(layout.labels) != layout.labels[index]
    overhead = layout.is_hung & (boxes.bottom > boxes.top[index])  # a picture over a sofa
    useful = large & other_kind & ~overhead
    landmarks = np.flatnonzero(useful & ~layout.is_structure & (layout.supports < 0))
    gaps_m = shapely.distance(layout.footprints[index], layout.footprints[landmarks]).round(3)
    # Among objects that touch it, the largest is the most useful.
    for rank in np.lexsort((-boxes.volume[landmarks], gaps_m)):
        other = landmarks[rank]
        if layout.parted(boxes.center[[index]], boxes.center[[other]])[0]:
            continue
        word = "next to" if gaps_m[rank] <= NEAR_M else "near"
        overlaps = layout.footprints[other].dwithin(layout.centers[index], 0.1)
        if overlaps and boxes.bottom[index] >= boxes.top[other] - 0.1:
            word = "above"
        elif overlaps and layout.in_group("legged")[other]:
            word = "under" if boxes.top[index] < boxes.top[other] else "at"
        return f"{word} {layout.name(other)}" if gaps_m[rank] <= 4 * NEAR_M else ""
    return ""
