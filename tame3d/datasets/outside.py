"""`outside=[...]`: other models' scores on a dataset's questions, from files or other runs."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from tame3d.datasets.dataset import Dataset
from tame3d.errors import InputError, MismatchError, warn
from tame3d.readers.score_checks import warn_of_odd_answers
from tame3d.records.hashes import digest, file_checksum
from tame3d.records.history import RUN_FORM
from tame3d.records.questions import AnswerKey
from tame3d.records.run_folder import RunFolder
from tame3d.records.scores import Scores

# Names that a run's tables and `fusion.name` give another meaning.
_RESERVED_NAMES = frozenset(
    {
        "auto",
        "aligned",
        "unscaled",
        "log_pool",
        "fused",
        "auroc",
        "rounds",
        "unplanned",
        "not_understood",
    }
    | {"candidate", "round", "split", "run", "label", "seed", "question_id", "scene_id"}
)


def with_outside(dataset: Dataset, paths: Sequence[Path], own_experts: Sequence[str]) -> Dataset:
    """The dataset with each path's experts added. Each must cover every question."""
    if not paths:
        return dataset
    if dataset.answer_key.accepted is not None:
        raise InputError("that run's data has its own scorer; add outside= to its own command")
    asked = {question.question_id: question.scene_id for question in dataset.questions}
    if dataset.scores is not None:
        if not dataset.scores.reached.all():
            raise InputError("that run stopped its episodes at acceptance, so no expert can join")
        asked = dict(zip(dataset.scores.question_ids, dataset.scores.scene_ids, strict=True))
    parts, checksums = list(dataset.outside), dict(dataset.checksums)
    key, caveats = dataset.answer_key, list(dataset.caveats)
    taken = {*own_experts, *(expert for part in parts for expert in part.experts)}
    for path, name in zip(paths, _distinct_names(paths, taken), strict=True):
        if path.is_dir():
            scores, checksum = _from_run(folder := RunFolder.finished(path), dataset, asked)
            theirs = (each for each in folder.manifest().caveats if each not in dataset.caveats)
            caveats += (f"Of {folder.path.name}: {caveat}" for caveat in theirs)
        else:
            scores = _from_file(path, name, asked, key)
            checksum = file_checksum(path)
        if checksum in checksums.values():
            raise InputError(f"outside: {path} is in this run already")
        scores = _on_questions(scores, list(asked), path)
        if path.is_file() and dataset.scorer is None:
            warn_of_odd_answers(scores, key)
        parts.append(scores.renamed([unused_name(expert, taken) for expert in scores.experts]))
        checksums[f"outside/{len(parts)}"] = checksum
    return replace(dataset, outside=tuple(parts), checksums=checksums, caveats=tuple(caveats))


def _distinct_names(paths: Sequence[Path], taken: set[str]) -> list[str]:
    """Name each file by its stem, after as many of its folders as tell it from the others."""
    stems = [path.with_suffix("").parts for path in paths]

    def name(stem: tuple[str, ...]) -> str:
        for depth in range(1, len(stem)):
            is_shared = any(other != stem and other[-depth:] == stem[-depth:] for other in stems)
            if not is_shared and "/".join(stem[-depth:]) not in taken:
                return "/".join(stem[-depth:])
        return stem[-1]

    return [name(stem) for stem in stems]


def _from_file(path: Path, name: str, asked: dict[str, str], key: AnswerKey) -> Scores:
    from tame3d.readers.score_files import read_answers  # imports pandas

    scores = read_answers(path, name, key.matching)
    for question_id, scene_id in zip(scores.question_ids, scores.scene_ids, strict=True):
        if scene_id:
            _require_same_scene(question_id, scene_id, path, asked)
    return replace(scores, scene_ids=scores.question_ids)


def _from_run(folder: RunFolder, dataset: Dataset, asked: dict[str, str]) -> tuple[Scores, str]:
    """Read each of a run's experts, unscaled, so that none of its calibration is taken over."""
    scores, manifest = folder.scores(), folder.manifest()
    if not scores.reached.all():
        raise InputError(f"outside: {folder.path} stopped its episodes at acceptance")
    for question_id, scene_id in zip(scores.question_ids, scores.scene_ids, strict=True):
        _require_same_scene(question_id, scene_id, folder.path, asked)
    _warn_of_other_truths(folder, dataset.answer_key)
    forms = dict.fromkeys(scores.experts, RUN_FORM + manifest.fingerprint) | dict(scores.forms)
    names = [f"{folder.path.name}/{expert}" for expert in scores.experts]
    files = manifest.files.items()
    episodes = [checksum for name, checksum in files if name.startswith(("scores", "trajectories"))]
    return replace(scores, forms=forms).renamed(names), digest(episodes)


def _require_same_scene(question_id: str, scene_id: str, path: Path, asked: dict[str, str]) -> None:
    if asked.get(question_id, scene_id) != scene_id:
        raise MismatchError(
            f"outside: question {question_id} is about {scene_id} in {path}, "
            f"but about {asked[question_id]} here"
        )


def _warn_of_other_truths(folder: RunFolder, key: AnswerKey) -> None:
    """Only warn, since a true answer may have been corrected since that run."""
    differing = [
        question_id
        for question_id, truth in folder.answer_key().answers.items()
        if key.answers.get(question_id, truth) != truth and not key.is_correct(question_id, truth)
    ]
    if differing:
        warn(
            f"{folder.path.name} has another true answer to {len(differing):,} question(s), such "
            f"as {differing[0]}. Do its ids name the same questions?"
        )


def _on_questions(scores: Scores, question_ids: list[str], path: Path) -> Scores:
    rows = {question_id: row for row, question_id in enumerate(scores.question_ids)}
    missing = [question_id for question_id in question_ids if question_id not in rows]
    if len(missing) == len(question_ids):
        raise InputError(
            f"{path}: no question_id matches this data's; "
            f"it has {scores.question_ids[0]}, where the data has ids such as {missing[0]}"
        )
    if missing:
        raise InputError(
            f"{path} has no row for question_id {missing[0]} ({len(missing):,} of "
            f"{len(question_ids):,} lack one); development and held-out questions all need one"
        )
    return scores.subset(np.array([rows[question_id] for question_id in question_ids]))


def unused_name(expert: str, taken: set[str]) -> str:
    """Return a free name like `expert`, and add it to `taken`. Dots part a summary's keys."""
    stem = expert.replace(".", "_")
    names = (f"{stem}_{n}" if n > 1 else stem for n in count(1))
    name = next(name for name in names if name not in taken | _RESERVED_NAMES)
    taken.add(name)
    return name
