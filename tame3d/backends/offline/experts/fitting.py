"""Trains the experts: once on all rooms, and once without each fold of the development rooms."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeAlias

from threadpoolctl import threadpool_limits

from tame3d.backends.offline.backend import parse_of
from tame3d.backends.offline.experts.candidates import propose, with_inflections
from tame3d.backends.offline.experts.examples import Observed, observe, observe_truth
from tame3d.backends.offline.experts.features import CandidateFeatures, candidate_features
from tame3d.backends.offline.experts.fits import ALL_ROOMS, UNFITTED, Fit, write_fits
from tame3d.backends.offline.experts.pooling import asks_for_measure
from tame3d.backends.offline.experts.question_types import frequent_types
from tame3d.backends.offline.experts.scorer import Scorer
from tame3d.backends.offline.experts.text_model import TextModel, TextNetwork, TextPrediction, terms
from tame3d.backends.source import Development
from tame3d.errors import warn
from tame3d.records.matching import OTHER, Matching, canonical, label_index
from tame3d.records.questions import Question
from tame3d.records.seeds import derive_seed
from tame3d.records.splits import assign_folds
from tame3d.workers import map_in_processes

MIN_QUESTIONS = 40  # with fewer, the program's draws are a better guide than a fit
_TEXT_FOLDS = 2
_CHUNK = 1000  # questions that a worker parses at once


Example: TypeAlias = tuple[Observed, str]  # with its canonical answer
TextExample: TypeAlias = tuple[tuple[str, ...], str]  # terms, and the canonical answer


def fit_policy(development: Development, folds: int, policy_dir: Path, config_hash: str) -> None:
    """Observe the episodes, fit the experts on them, and write the fits to `policy_dir`."""
    job = partial(observe, development.policy, development.seed)
    observed = list(chain.from_iterable(development.map_scenes(job)))
    for map_scenes in () if development.policy.explored else development.map_true_scenes:
        by_scene = map_scenes(partial(observe_truth, development.policy))
        true = {question_id: (view,) for views in by_scene for question_id, view in views.items()}
        observed = [replace(o, views=o.views + true.get(o.question_id, ())) for o in observed]
    write_fits(policy_dir, *fit_folds(development, observed, folds), config_hash)


def fit_folds(
    development: Development, observed: Sequence[Observed], folds: int
) -> tuple[dict[str, Fit], dict[str, str]]:
    """Return the fits by name, and the name of the one that left out each development scene."""
    matching, room_of = development.matching, development.room_of
    answers = {key: canonical(answer, matching) for key, answer in development.answers.items()}
    by_room: dict[str, list[Example]] = {}
    for each in observed:
        by_room.setdefault(room_of(each.scene_id), []).append((each, answers[each.question_id]))
    fold_of = assign_folds(by_room.keys() - development.training_rooms, folds)
    without = {room: f"without_fold_{fold}" for room, fold in fold_of.items()}
    training_sets = {
        name: [by_room[room] for room in sorted(by_room) if without.get(room) != name]
        for name in [ALL_ROOMS, *sorted(set(without.values()))]
    }
    scenes = sorted({question.scene_id for question in development.questions})
    fit_without = {s: without[room_of(s)] for s in scenes if room_of(s) in without}
    # Train every fit or none, so that the fusion is fitted to experts like those that are tested.
    if (fewest := min(sum(map(len, rooms)) for rooms in training_sets.values())) < MIN_QUESTIONS:
        warn(
            f"Too few questions to fit the experts: a fit would have {fewest} and needs "
            f"{MIN_QUESTIONS}. They vote by their programs' draws alone."
        )
        return dict.fromkeys(training_sets, UNFITTED), fit_without
    roomless = development.texts
    chunks = (roomless[start : start + _CHUNK] for start in range(0, len(roomless), _CHUNK))
    bags = chain.from_iterable(map_in_processes(_terms_of, chunks, development.workers))
    texts = [(bag, answers[each.question_id]) for bag, each in zip(bags, roomless, strict=True)]
    job = partial(fit_experts, texts=texts, matching=matching, seed=development.seed)
    fits = map_in_processes(job, training_sets.values(), development.workers)
    return dict(zip(training_sets, fits, strict=True)), fit_without


def _terms_of(questions: Sequence[Question]) -> list[tuple[str, ...]]:
    return [terms(parse_of(question)) for question in questions]


def fit_experts(
    rooms: Sequence[Sequence[Example]], texts: Sequence[TextExample], matching: Matching, seed: int
) -> Fit:
    """Fit the text model, and then the scorer on its predictions for held-out rooms."""
    parts = [list(chain.from_iterable(rooms[part::_TEXT_FOLDS])) for part in range(_TEXT_FOLDS)]
    examples = list(chain.from_iterable(parts))
    trained = frequent_types([observed.question_types for observed, _ in examples])
    networks, features, truths = [], [], []
    with threadpool_limits(1):  # sums over threads depend on how many there are
        for index, part in enumerate(parts):
            others = (example for other in parts if other is not part for example in other)
            pairs = [*texts, *((observed.cues.terms, answer) for observed, answer in others)]
            bags, answers = [bag for bag, _ in pairs], [answer for _, answer in pairs]
            networks.append(TextNetwork.train(bags, answers, derive_seed(seed, "text", index)))
            model = TextModel((networks[-1],))
            predictions = model.predict([observed.cues.terms for observed, _ in part])
            for (observed, answer), text in zip(part, predictions, strict=True):
                if observed.question_types <= trained and not asks_for_measure(observed.cues.parse):
                    views, truth = _scorer_examples(observed, answer, text, matching)
                    features += views
                    truths += [truth] * len(views)
        scorer = None
        if features:
            scorer = Scorer.train(features, truths, len(examples), derive_seed(seed, "scorer"))
    return Fit(TextModel(tuple(networks)), scorer, trained)


def _scorer_examples(
    observed: Observed, answer: str, text: TextPrediction, matching: Matching
) -> tuple[list[CandidateFeatures], int]:
    """Return each view's features for the labels that an episode scores, and the true label."""
    proposed = propose(observed.cues.parse, observed.views[0], text, matching)
    listed = observed.options or with_inflections(proposed, text.model, matching)
    words = observed.cues.features(listed, text, matching)
    truth = label_index(answer, [*listed, OTHER], matching)
    return [candidate_features(words, view) for view in observed.views], truth
