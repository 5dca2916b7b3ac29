"""How the stopping rules fare as a scene holds more questions.

The study has one question to a scene, and grouping its calibration scenes by fifty would leave too
few for a finite threshold. So scenes are composed by drawing questions, with replacement, from all
the clean held-out ones. Calibration and test scenes are then independent draws from one population,
as the guarantees ask. Unlike a real scene's, a composed scene's questions share no errors.
"""

from dataclasses import replace

import numpy as np

from tame3d.analysis.metrics import measure
from tame3d.calibration.fusion import Fused
from tame3d.calibration.rules import RULE_NAMES, Rule
from tame3d.calibration.stopping import stop
from tame3d.calibration.thresholds import gate_sequence
from tame3d.records.record import JsonObject

QUESTIONS_PER_SCENE = (1, 2, 5, 10, 20, 50)
CALIBRATION_SCENES = 200
TEST_SCENES = 500

_METRICS = ("answer_rate", "scene_error", "scene_joint_error", "scene_selective_error")


def by_questions_per_scene(
    development: Fused, held_out: Fused, rule: Rule, rng: np.random.Generator
) -> JsonObject:
    """Measure each rule for each number of questions per scene."""
    # One walk for all sizes: scenes composed of a few hundred questions would overstate its power.
    sequence = gate_sequence(development, CALIBRATION_SCENES, rule.epsilon, rule.delta, rng)
    by_size: JsonObject = {}
    for size in QUESTIONS_PER_SCENE:
        calibration = compose_scenes(held_out, CALIBRATION_SCENES, size, rng)
        test = compose_scenes(held_out, TEST_SCENES, size, rng)
        by_size[str(size)] = {}
        for name in RULE_NAMES:
            stops = stop(name, rule.named(name).thresholds(calibration, sequence), test)
            measured = measure(test, stops)
            by_size[str(size)][name] = {metric: measured[metric] for metric in _METRICS}
    return by_size


def compose_scenes(questions: Fused, scenes: int, size: int, rng: np.random.Generator) -> Fused:
    """Compose `scenes` scenes of `size` questions each, drawn with replacement."""
    drawn = rng.integers(len(questions.room), size=scenes * size)
    return replace(questions.subset(drawn), room=np.arange(scenes).repeat(size))
