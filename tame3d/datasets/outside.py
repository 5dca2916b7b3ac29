"""`outside=[...]`: other models' scores on a dataset's questions, from files or other runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TypeAlias

import numpy as np

from tame3d.datasets.dataset import Dataset
from tame3d.errors import InputError, MismatchError, warn
from tame3d.readers.cells import LETTERS
from tame3d.readers.predictions.checks import check_answers
from tame3d.readers.predictions.settings import PredictionFile, describe_source
from tame3d.records.hashes import digest
from tame3d.records.matching import OTHER, option_letter
from tame3d.records.questions import AnswerKey
from tame3d.records.run_folder import RunFolder
from tame3d.records.scores import RUN_FORM, Scores, texts

# Names that a run's tables and `fusion.name` give another meaning.
_RESERVED_NAMES = (
    {"auto", "aligned", "unscaled", "log_pool", "fused", "auroc", "rounds", "unplanned"}
    | {"not_understood", "candidate", "round", "split", "run", "label", "seed"}
    | {"question_id", "scene_id"}
)

Options: TypeAlias = Mapping[str, Sequence[str]]  # of each multiple-choice question, by id


def with_outside(
    dataset: Dataset,
    entries: Sequence[PredictionFile],
    own_experts: Sequence[str],
    options: Options,
) -> Dataset:
    """Return the dataset with each entry's experts added. Each must cover every question."""
    _require_truths(dataset)
    asked = {question.question_id: question.scene_id for question in dataset.questions}
    if dataset.scores is not None:
        asked = dict(zip(dataset.scores.question_ids, dataset.scores.scene_ids, strict=True))
    parts, checksums = list(dataset.outside), dict(dataset.checksums)
    key, caveats = dataset.answer_key, list(dataset.caveats)
    taken = {*own_experts, *(expert for part in parts for expert in part.experts)}
    for entry, name in zip(entries, _distinct_names(entries, taken), strict=True):
        where = describe_source(entry.path)
        if entry.run_folder:
            scores, their_key, checksum = _from_run(run := RunFolder.finished(entry.path), entry)
            theirs = (each for each in run.manifest().caveats if each not in dataset.caveats)
            caveats += (f"Of {run.path.name}: {caveat}" for caveat in theirs)
        else:
            scores, their_key, checksum = _from_file(
                entry.model_copy(update={"model": name}), key, options
            )
        _require_same_scenes(scores, asked, where)
        if checksum in checksums.values():
            raise InputError(f"outside: {where} is in this run already")
        scores = _on_questions(scores, asked, dataset, where)
        _check_truths(their_key, key, Path(where).name)
        if not entry.run_folder and dataset.scorer is None:
            check_answers(scores, key)
        parts.append(scores.renamed([unused_name(expert, taken) for expert in scores.experts]))
        checksums[f"outside/{len(parts)}"] = checksum
    return replace(dataset, outside=tuple(parts), checksums=checksums, caveats=tuple(caveats))


def _require_truths(dataset: Dataset) -> None:
    """Refuse a dataset that cannot grade, or has not recorded, what a new expert needs."""
    if dataset.answer_key.verdicts:
        raise InputError(
            "a verdict grades only that model's own answer, so fusion needs true answers; give "
            "them with data.columns.truth=NAME or data.join=FILE, and data.columns.correct=false"
        )
    if dataset.answer_key.accepted is not None:
        raise InputError("that run's data has its own scorer; add outside= to its own command")
    if dataset.scores is not None and not dataset.scores.reached.all():
        raise InputError("that run stopped its episodes at acceptance, so no expert can join")


def _distinct_names(entries: Sequence[PredictionFile], taken: set[str]) -> list[str]:
    """Name each entry's model, after as many of its folders as tell it from the others."""
    stems = [
        (*Path(describe_source(entry.path)).parent.parts, entry.model_name)
        if entry.model is None
        else (entry.model,)
        for entry in entries
    ]

    def name(stem: tuple[str, ...]) -> str:
        for depth in range(1, len(stem)):
            is_shared = any(other != stem and other[-depth:] == stem[-depth:] for other in stems)
            if not is_shared and "/".join(stem[-depth:]) not in taken:
                return "/".join(stem[-depth:])
        return stem[-1]

    return [name(stem) for stem in stems]


def _from_file(
    file: PredictionFile, key: AnswerKey, options: Options
) -> tuple[Scores, AnswerKey, str]:
    """Read a file. Where the dataset lists a question's options, a letter stands for one."""
    from tame3d.readers.predictions.reading import read_expert, source_checksum

    read = read_expert(file, key)
    scores, truths = read.scores, read.key.answers
    for asked, labels in zip(scores.question_ids, scores.labels, strict=True) if options else ():
        if asked in options:
            labels.flat = [label and _option_text(label, options[asked]) for label in labels.flat]
            if asked in truths:
                truths[asked] = _option_text(truths[asked], options[asked])
    return scores, read.key, source_checksum(file)


def _option_text(answer: str, options: Sequence[str]) -> str:
    """Return the option that `B` or `B. left` names, or else the answer itself."""
    by_letter = dict(zip(LETTERS, options, strict=False))
    return (
        answer
        if answer in options
        else by_letter.get(option_letter(answer) or answer.upper(), answer)
    )


def _from_run(run: RunFolder, entry: PredictionFile) -> tuple[Scores, AnswerKey, str]:
    """Read each of a run's experts, unscaled, so that none of its calibration is taken over."""
    scores, manifest = run.scores(), run.manifest()
    if entry.preset or entry.rows or entry.columns.stated():
        raise InputError(f"outside: {run.path} is a run, which takes no preset, columns or rows")
    if not scores.reached.all():
        raise InputError(f"outside: {run.path} stopped its episodes at acceptance")
    forms = dict.fromkeys(scores.experts, RUN_FORM + manifest.fingerprint) | dict(scores.forms)
    names = [f"{entry.model or run.path.name}/{expert}" for expert in scores.experts]
    files = manifest.files.items()
    episodes = [checksum for name, checksum in files if name.startswith(("scores", "trajectories"))]
    return replace(scores, forms=forms).renamed(names), run.answer_key(), digest(episodes)


def _require_same_scenes(scores: Scores, asked: dict[str, str], where: str) -> None:
    for question_id, scene_id in zip(scores.question_ids, scores.scene_ids, strict=True):
        if scene_id and asked.get(question_id, scene_id) != scene_id:
            raise MismatchError(
                f"outside: question {question_id} is about {scene_id} in {where}, "
                f"but about {asked[question_id]} here"
            )


def _check_truths(theirs: AnswerKey, key: AnswerKey, name: str) -> None:
    """Refuse ids that name other questions. A few truths may just have been corrected since."""
    differing = [
        question_id
        for question_id, truth in theirs.answers.items()
        if truth not in (OTHER, key.answers.get(question_id, truth))
        and not key.is_correct(question_id, truth)
    ]
    if not differing:
        return
    message = (
        f"{name} has another true answer to {len(differing):,} question(s), such "
        f"as {differing[0]}. Do its ids name the same questions?"
    )
    if len(differing) > len(theirs.answers.keys() & key.answers) / 2:
        raise MismatchError(f"outside: {message} If not, map its columns.question_id")
    warn(message)


def _on_questions(scores: Scores, asked: dict[str, str], dataset: Dataset, where: str) -> Scores:
    """Return the scores of the `asked` questions, in their order and with their scenes."""
    rows = {question_id: row for row, question_id in enumerate(scores.question_ids)}
    missing = [question_id for question_id in asked if question_id not in rows]
    if len(missing) == len(asked):
        raise InputError(
            f"{where}: no question_id matches this data's; "
            f"it has {scores.question_ids[0]}, where the data has ids such as {missing[0]}"
        )
    if missing:
        lacks_development = {asked[each] for each in missing} == {
            *dataset.splits.scenes["development"]
        }
        raise InputError(
            f"{where} has no row for question_id {missing[0]} ({len(missing):,} of "
            f"{len(asked):,} lack one); development and held-out questions all need one"
            + (
                ". For the test split alone, add data.protocol=cross_fit"
                if lacks_development
                else ""
            )
        )
    scores = scores.subset(np.array([rows[question_id] for question_id in asked]))
    return replace(scores, scene_ids=texts([*asked.values()]))


def unused_name(expert: str, taken: set[str]) -> str:
    """Return a free name like `expert`, and add it to `taken`. A dot would split a JSON key."""
    stem = expert.replace(".", "_")
    names = (f"{stem}_{n}" if n > 1 else stem for n in count(1))
    name = next(name for name in names if name not in taken | _RESERVED_NAMES)
    taken.add(name)
    return name
