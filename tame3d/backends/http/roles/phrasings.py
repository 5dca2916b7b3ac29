"""Candidates grouped by meaning, and how the development answers phrase each meaning.

An answer counts only in the dataset's own words, which a model cannot know: SQA3D mostly says
`backward` for `behind`. So experts vote on meanings, and each meaning's score is then divided
among its phrasings. A ballot shows the manager's phrasing, so runs with other fits can share it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tame3d.agents.manager import MAX_CANDIDATES
from tame3d.backends.source import Development
from tame3d.language.meanings import meaning
from tame3d.records.matching import Matching, canonical, labels_for
from tame3d.records.questions import Question
from tame3d.records.record import Record
from tame3d.records.storage import read_record, stamped, write_json

FILE_NAME = "wordings.json"
MIN_SHARE = 0.1  # of its meaning, for a phrasing to become a candidate
_BACKOFF = 4.0  # how many answers to questions of one opening the overall shares are worth
_REPHRASE_RATIO = 6.0  # chosen on SQA3D validation: a model trained on it loses almost nothing
_NEGLIGIBLE = 1e-6
_TRAINING_ROOMS = ""  # one key for all the rooms in which no episode is scored


class PhrasingCounts(Record):
    """The counts that a fit stores."""

    room_of_scene: dict[str, str] = {}
    counts: dict[str, dict[str, dict[str, int]]] = {}  # by room, question's opening and answer


@dataclass(frozen=True)
class SynonymGroup:
    """The labels that mean the same. The first is the one that a ballot shows."""

    indices: tuple[int, ...]
    shares: tuple[float, ...]  # they sum to 1


def count_phrasings(development: Development) -> PhrasingCounts:
    """Count the development answers by room, so that a room's own can be left out."""
    scenes = {question.scene_id for question in development.questions}
    rooms = {scene: development.room_of(scene) for scene in sorted(scenes)}
    rooms = {s: room for s, room in rooms.items() if room not in development.training_rooms}
    counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for question in (*development.questions, *development.texts):
        if not question.options:
            answer = canonical(development.answers[question.question_id], development.matching)
            counts[rooms.get(question.scene_id, _TRAINING_ROOMS)][_first_words(question)][
                answer
            ] += 1
    return PhrasingCounts.model_validate({"room_of_scene": rooms, "counts": counts})


def fit_phrasings(development: Development, policy_dir: Path, config_hash: str) -> None:
    write_json(policy_dir / FILE_NAME, stamped(count_phrasings(development), config_hash))


def read_phrasings(policy_dir: Path | None) -> "Phrasings":
    """Load a fit. Without one, each meaning keeps the manager's own phrasing."""
    if policy_dir is None or not (policy_dir / FILE_NAME).exists():
        return Phrasings(PhrasingCounts())
    return Phrasings(read_record(policy_dir / FILE_NAME, PhrasingCounts))


class Phrasings:
    """Estimates how each meaning is phrased, from the rooms other than a question's own."""

    def __init__(self, fit: PhrasingCounts) -> None:
        self._room_of_scene = fit.room_of_scene
        self._by_meaning: dict[str, list[tuple[str, str, str, int]]] = defaultdict(list)
        for room, openings in fit.counts.items():
            for opening, answers in openings.items():
                for answer, count in answers.items():
                    self._by_meaning[meaning(answer)].append((room, opening, answer, count))

    def candidates(
        self, proposed: Iterable[str], question: Question, matching: Matching
    ) -> tuple[str, ...]:
        """Return the proposed candidates, then the other common phrasings of their meanings."""
        labels = labels_for(proposed, matching)[:-1]
        shares: dict[str, float] = {}
        for indices in group_by_meaning(labels, question):
            shares |= self._shares([labels[index] for index in indices], question, matching)
        common = [w for w in sorted(shares, key=lambda w: -shares[w]) if shares[w] >= MIN_SHARE]
        widened = labels_for([*labels, *common], matching)[:-1]
        return tuple(widened[: max(len(labels), MAX_CANDIDATES)])

    def groups(
        self, labels: Sequence[str], question: Question, matching: Matching
    ) -> list[SynonymGroup]:
        """Group a round's labels by meaning. The last, `<OTHER>`, stays last and alone."""
        groups = []
        for indices in group_by_meaning(labels[:-1], question):
            phrasings = [labels[index] for index in indices]
            shares = self._shares(phrasings, question, matching)
            weights = [shares[canonical(phrasing, matching)] for phrasing in phrasings]
            groups.append(SynonymGroup(indices, tuple(weight / sum(weights) for weight in weights)))
        return [*groups, SynonymGroup((len(labels) - 1,), (1.0,))]

    def rephrase(self, answer: str, question: Question, matching: Matching) -> str:
        """Return the answer, or another phrasing of it if that is far more common."""
        shares = self._shares([answer], question, matching)
        usual = max(shares, key=shares.__getitem__)
        return (
            usual
            if shares[usual] > _REPHRASE_RATIO * shares[canonical(answer, matching)]
            else answer
        )

    def _shares(
        self, phrasings: Sequence[str], question: Question, matching: Matching
    ) -> Mapping[str, float]:
        """Estimate how the meaning of `phrasings` is phrased in answers to such a question."""
        own_room, own_opening = self._room_of_scene.get(question.scene_id), _first_words(question)
        overall = Counter(canonical(phrasing, matching) for phrasing in phrasings)
        overall[canonical(phrasings[0], matching)] += 1  # unfitted, the first leads
        alike: Counter[str] = Counter()
        for room, opening, answer, count in self._by_meaning.get(meaning(phrasings[0]), ()):
            if room != own_room:
                overall[answer] += count
                alike[answer] += count * (opening == own_opening)
        # "True or false?" is answered by "true", however often other questions get "yes".
        if offered := [phrasing for phrasing in overall if _is_offered(phrasing, question)]:
            return {w: 1 / len(offered) if w in offered else _NEGLIGIBLE for w in overall}
        total, evidence = overall.total(), alike.total() + _BACKOFF
        return {w: (alike[w] + _BACKOFF * n / total) / evidence for w, n in overall.items()}


def group_by_meaning(candidates: Sequence[str], question: Question) -> list[tuple[int, ...]]:
    """Partition the candidates' indices by meaning, in the order of their first members.

    Options stay apart, and so do alternatives that the question spells out, as in "is it grey or
    silver?", since whoever asks tells them apart.
    """
    groups: dict[object, list[int]] = defaultdict(list)
    spelled_out: set[str] = set()
    for index, candidate in enumerate(candidates):
        meant = meaning(candidate)
        offered = _is_offered(candidate, question)
        apart = question.options or (offered and meant in spelled_out)
        groups[index if apart else meant].append(index)
        if offered:
            spelled_out.add(meant)
    return [tuple(indices) for indices in groups.values()]


def _is_offered(answer: str, question: Question) -> bool:
    """Return whether the question lists alternatives, and contains this answer's words."""
    asked = f" {' '.join(_words(question.text))} "
    return " or " in asked and f" {' '.join(_words(answer))} " in asked


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _first_words(question: Question) -> str:
    """Return the first two words, which tell "where is" from "which way" and "true or"."""
    return " ".join(_words(question.text)[:2])
