"""Made-up trajectories, and rooms whose questions are as awkward as real ones."""

from dataclasses import replace

import numpy as np

from tame3d.calibration.calibrate import calibrate
from tame3d.calibration.deciding import decide
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.grading import grade
from tame3d.calibration.rules import Rule
from tame3d.records.matching import OTHER
from tame3d.records.questions import AnswerKey
from tame3d.records.scores import BARE_ANSWER, Scores, texts
from tame3d.records.trajectory import EXPERTS, Round, Trajectory

LABELS = "abcdefghijklmnopqrstuvwxyz"


def round_of(scores, global_scores=None, failed=(), withheld=None):
    """The candidates are a, b, ... and the last score is that of `<OTHER>`."""
    return Round(
        candidates=[*LABELS[: len(scores) - 1], OTHER],
        scores={"egocentric": list(scores), "global": list(global_scores or scores)},
        failures=dict.fromkeys(failed, "made up"),
        withheld=withheld,
    )


def question(name, *rounds, scene=None, **fields):
    """Each round is a `Round`, or the scores that both experts give."""
    steps = [step if isinstance(step, Round) else round_of(step) for step in rounds]
    return Trajectory(question_id=name, scene_id=scene or name, rounds=steps, **fields)


def key_of(trajectories, **answers):
    """The answer is `a`, unless given by question id."""
    usual = {each.question_id: "a" for each in trajectories}
    return AnswerKey(matching="plain", answers=usual | answers)


def graded(trajectories, key=None, rounds=None):
    rounds = rounds or max(len(each.rounds) for each in trajectories)
    return grade(Scores.from_trajectories(trajectories, rounds, EXPERTS), key)


def judged(answers, verdicts, name="q"):
    """One model's bare answers, a list of rounds for each question, with the judge's scores."""
    ids = [f"{name}{n}" for n in range(len(answers))]
    labels = texts([[[answer, OTHER] for answer in rounds] for rounds in answers])
    probabilities = np.broadcast_to([1.0, 0.0], labels.shape)[:, :, None]
    scores = Scores.from_arrays(["model"], ids, ids, labels, probabilities)
    by_id = {
        q: dict(zip(a, v, strict=True)) for q, a, v in zip(ids, answers, verdicts, strict=True)
    }
    key = AnswerKey(matching="plain", answers={}, verdicts=by_id)
    return grade(replace(scores, forms={"model": BARE_ANSWER}), key)


def calibrated(calibration, key=None, development=(), fusion="aligned", options=None, **rule):
    key, rounds = key or key_of([*development, *calibration]), len(calibration[0].rounds)
    splits = (graded(each, key, rounds) for each in (development, calibration))
    return calibrate(*splits, Rule(**rule), Fusion(name=fusion), seed=0, **options or {})


def fused_under(calibration, trajectories, key=None):
    return calibration.fused(graded(trajectories, key, calibration.rounds))


def decisions(calibration, trajectories):
    return list(decide(calibration, graded(trajectories, rounds=calibration.rounds)))


def alike(count, *rounds):
    """Scenes of one question each, all with the same scores."""
    return [question(f"alike {n}", *rounds) for n in range(count)]


def rooms(name, count, seed, largest=12, votes=16):
    """Trajectories of three rounds, and their answers.

    Rooms differ in size, a room's questions share its difficulty, and small rooms are harder. Few
    votes make scores tie. Some answers are unlisted, some experts fail, and some questions are not
    understood.
    """
    rng, trajectories, answers = np.random.default_rng(seed), [], {}
    for room in range(count):
        size = int(rng.choice([1, 2, largest // 2, largest]))
        ease = rng.normal(0.4 if size <= 2 else 2.2, 0.5)
        for n in range(size):
            width = int(rng.integers(3, 6))
            truth = width - 1 if rng.random() < 0.02 else rng.integers(width - 1)
            leaning = rng.normal(size=width) - 1.5 * (np.arange(width) == width - 1)
            leaning[truth] += ease
            withheld = "not understood" if (room + n) % 7 == 6 else None
            steps = [_voted(leaning * (0.8 + 0.2 * r), votes, withheld, rng) for r in range(3)]
            trajectories.append(question(f"{name} {room}.{n}", *steps, scene=f"{name} {room}"))
            answers[trajectories[-1].question_id] = LABELS[truth]
    return trajectories, answers


def _voted(leaning, votes, withheld, rng):
    failed, scores = [expert for expert in EXPERTS if rng.random() < 0.02], []
    for expert in EXPERTS:
        odds = np.exp(leaning + rng.normal(0, 0.4, len(leaning)))
        counts = rng.multinomial(0 if expert in failed else votes, odds / odds.sum()) + 0.25
        scores.append((counts / counts.sum()).tolist())
    return round_of(*scores, failed=failed, withheld=withheld)
