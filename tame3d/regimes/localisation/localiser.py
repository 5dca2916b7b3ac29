"""Loads, saves and queries a trained localiser."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from scipy.special import softmax

from tame3d import nn
from tame3d.errors import InputError, MismatchError
from tame3d.geometry.frames import WeightedPose
from tame3d.geometry.scene import Scene
from tame3d.nn import Array, Weights
from tame3d.regimes.localisation import VERSION
from tame3d.regimes.localisation.grid import grid_of
from tame3d.regimes.localisation.mentions import sentence_features
from tame3d.regimes.localisation.network import (
    FeatureRows,
    mention_scores,
    place_scores,
)
from tame3d.regimes.localisation.posterior import Posterior
from tame3d.regimes.localisation.referents import ClueReader, EncodedClues
from tame3d.regimes.localisation.vocabulary import Vocabulary

FILE_NAME = "localiser.safetensors"


@dataclass(frozen=True, eq=False)
class Localiser:
    """Finds the observer from words and boxes.

    ```python
    localiser = Localiser.load(run_dir / "policy")
    localiser.locate(scene, "I sit on the sofa, facing the TV.", "What is on my left?")
    ```
    """

    vocabulary: Vocabulary
    networks: Sequence[Weights]  # each fitted without one fold of the rooms
    folds: Mapping[str, int]  # by the id of each training scene

    @classmethod
    def load(cls, policy_dir: Path) -> "Localiser":
        path = policy_dir / FILE_NAME
        if not path.is_file():
            raise InputError(
                f"{policy_dir} holds no localiser of this version; to find poses from text, "
                "use the checkpoint or calibration of a run with pose=text"
            )
        networks, header = nn.load_networks(path)
        if header["version"] != VERSION:
            raise MismatchError(f"{path} is from another version of Tame3D; fit it again")
        vocabulary = Vocabulary(header["shapes"], header["features"])
        by_fold = [networks[str(fold)] for fold in range(len(networks))]
        return cls(vocabulary, by_fold, header["folds"])

    def save(self, policy_dir: Path) -> None:
        header = {"version": VERSION, "folds": self.folds}
        header |= {"shapes": self.vocabulary.shapes, "features": self.vocabulary.features}
        networks = {str(fold): network for fold, network in enumerate(self.networks)}
        nn.save_networks(policy_dir / FILE_NAME, networks, header)

    def in_scene(self, scene: Scene) -> "SceneLocaliser":
        """Prepare for many questions about one scene.

        A room that was trained on gets the one network that never saw it; any other gets them all.
        """
        fold = self.folds.get(scene.scene_id)
        networks = self.networks if fold is None else [self.networks[fold]]
        return SceneLocaliser(scene, self.vocabulary, networks)

    def locate(self, scene: Scene, situation: str, question: str = "") -> tuple[WeightedPose, ...]:
        """Return a weighted sample of the poses that fit the words, the heaviest first."""
        return self.in_scene(scene).posterior(situation, question).sample()


class SceneLocaliser:
    """A localiser with one scene's grid laid out."""

    def __init__(self, scene: Scene, vocabulary: Vocabulary, networks: Sequence[Weights]) -> None:
        self._grid, self._vocabulary, self._networks = grid_of(scene), vocabulary, networks
        self._reader = ClueReader(self._grid, vocabulary)
        self._situation_scores = lru_cache(maxsize=64)(self._score_situation)

    def landmarks(self, situation: str) -> tuple[str, ...]:
        """Return the things that the situation names or implies, and that the scene has.

        With none, a pose is little more than a guess at where people tend to stand.
        """
        clues = self._reader.read(situation)
        return tuple(dict.fromkeys(clue.noun for clue in clues if clue.referents.by_label))

    def posterior(self, situation: str, question: str = "") -> Posterior:
        """Compute the probability of every pose, given the words."""
        scores = self._situation_scores(situation) + self._score_mentions(question, True)
        return Posterior(self._grid, softmax(scores))

    def _score_situation(self, situation: str) -> Array:
        sentence = FeatureRows.of([self._vocabulary.ids(sentence_features(situation))])
        rows = sentence.matrix(len(self._vocabulary.features))
        scores = place_scores(self._networks, rows, self._grid.place_cues[None])[0]
        return scores + self._score_mentions(situation, False)

    def _score_mentions(self, text: str, is_question: bool) -> Array:
        clues = EncodedClues.of(self._reader.read(text, is_question), self._vocabulary)
        if not clues.objects:
            return 0
        rows = clues.rows.matrix(len(self._vocabulary.features))
        cues = self._grid.object_cues[clues.objects]
        scores = mention_scores(self._networks, rows, cues, nn.segment_matrix(clues.sizes))
        return scores.sum(axis=0).reshape(len(self._grid.place_cues), -1)
