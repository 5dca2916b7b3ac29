"""Turns described poses into examples to train on."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from tame3d.geometry.frames import Pose
from tame3d.records.questions import Question
from tame3d.regimes.localisation.grid import Grid
from tame3d.regimes.localisation.mentions import mirrored, sentence_features
from tame3d.regimes.localisation.network import FeatureRows
from tame3d.regimes.localisation.referents import Clue, ClueReader, EncodedClues
from tame3d.regimes.localisation.vocabulary import Vocabulary

_COMMON_IN_SCENES = 10  # a rarer feature would only serve to memorise


@dataclass(frozen=True)
class Example:
    """One description of a pose."""

    scene_id: str
    grid: Grid
    place: int
    heading_deg: int
    sentence: FeatureRows
    clues: EncodedClues
    questions: list[EncodedClues]  # those asked from this pose, under any description


def examples_of(
    posed: Sequence[Question], grids: Mapping[str, Grid], vocabulary: Vocabulary
) -> tuple[Vocabulary, list[Example]]:
    """Add these questions' features to `vocabulary`, and make an example of each situation."""
    readers = {scene_id: ClueReader(grid, vocabulary) for scene_id, grid in grids.items()}
    stated: dict[tuple[str, Pose, str], list[Clue]] = {}
    features_of = cache(sentence_features)
    asked, seen = defaultdict(list), defaultdict[str, set[str]](set)
    for question in posed:
        assert question.pose
        scene_id, situation, clues = question.scene_id, question.situation, []
        pose = Pose(
            round(question.pose.x, 2), round(question.pose.y, 2), round(question.pose.heading_deg)
        )
        if question.text:
            asked[scene_id, pose].append(clues := readers[scene_id].read(question.text, True))
        if (scene_id, pose, situation) not in stated:
            stated[scene_id, pose, situation] = readers[scene_id].read(situation)
            seen[scene_id].update(features_of(situation))
            clues = clues + stated[scene_id, pose, situation]
        for clue in clues:
            seen[scene_id].update(clue.features, *clue.referents.features)

    counts = Counter(feature for features in seen.values() for feature in features)
    enough = min(_COMMON_IN_SCENES, 1 + len(seen) // 8)
    common = {feature for feature, count in counts.items() if count >= enough}
    vocabulary = replace(vocabulary, features=sorted(common | set(map(mirrored, common))))
    questions = {
        key: [EncodedClues.of(clues, vocabulary) for clues in each] for key, each in asked.items()
    }
    return vocabulary, [
        Example(
            scene_id,
            grids[scene_id],
            grids[scene_id].place_at(pose.x, pose.y),
            round(pose.heading_deg),
            FeatureRows.of([vocabulary.ids(features_of(situation))]),
            EncodedClues.of(clues, vocabulary),
            questions.get((scene_id, pose), []),
        )
        for (scene_id, pose, situation), clues in stated.items()
    ]
