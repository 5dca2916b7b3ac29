"""`data=scores`: a model's predictions with their truths or verdicts, and no scenes to look at."""

from pathlib import Path
from typing import Literal

from tame3d.datasets.dataset import Dataset
from tame3d.datasets.outside import unused_name
from tame3d.datasets.splitting import SplitByRoom
from tame3d.errors import InputError
from tame3d.readers.predictions.checks import check_answers
from tame3d.readers.predictions.settings import Columns, PredictionFile, Source, describe_source
from tame3d.records.matching import Matching

# Toolkits give every model's file such a name, and tell the models apart by folder.
_GENERIC_NAMES = ("predictions", "preds", "results", "outputs", "samples", "merge", "chunks")


class ScoredQuestions(SplitByRoom, PredictionFile):
    """One model's predictions, as a dataset whose one expert is that model.

    Args:
        path: A file, a glob of chunks or a pandas DataFrame.
        preset: The toolkit that wrote it: `lmms_eval`, `llava` or `vlmevalkit`.
        columns: Its names for our columns, as names or dotted paths.
        rows: The JSON key or Excel sheet that holds the rows, if there are several.
        model: The model's name in tables. By default it is the file's.
        join: A second file or DataFrame, with the truths, scenes or kinds by question id.
        join_columns: That file's names for our columns.
        matching: `plain`, or `sqa3d` for that benchmark's normaliser.

    Raises:
        ValueError: A file does not exist, or a setting is invalid.

    Example:
        >>> data = ScoredQuestions(path="examples/answers.jsonl", columns={"kind": False})
        >>> len(data.load(seed=0).scores)
        600
    """

    name: Literal["scores"] = "scores"
    join: Source | None = None
    join_columns: Columns = Columns()
    matching: Matching = "plain"

    def load(self, seed: int) -> Dataset:
        from tame3d.readers.predictions.reading import read_predictions, source_checksum

        files: dict[str, PredictionFile] = {"scores": self}
        if self.join is not None:
            files["join"] = PredictionFile(path=self.join, columns=self.join_columns)
        elif self.join_columns.stated():
            raise InputError("data.join_columns needs data.join=FILE")
        read = read_predictions(self, self.matching, files.get("join"), not self.test_only)
        scores, key = read.scores, read.key
        scores = scores.subset(scores.scene_ids.argsort(kind="stable"))  # as episodes are stored
        scores = scores.renamed([unused_name(self.model_name, set())])

        graded = key.graded_mask(scores.question_ids)
        scene_ids, where = sorted(set(scores.scene_ids)), Path(describe_source(self.path))
        splits = self.split(scene_ids, set(scores.scene_ids[graded]), where)
        check_answers(scores, key)
        ungraded = zip(scores.question_ids[~graded], scores.scene_ids[~graded], strict=True)
        self.warn_of_undecided(splits, dict(ungraded))
        checksums = {name: source_checksum(file) for name, file in files.items()}
        return Dataset(read.questions, key, splits, checksums=checksums, scores=scores)

    @property
    def model_name(self) -> str:
        name = super().model_name
        if name in _GENERIC_NAMES and not self.model:
            return f"{self.path.parent.name}/{name}"
        return name
