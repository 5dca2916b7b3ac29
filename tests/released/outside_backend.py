"""A backend written from "Adding a backend" in the released manual.

The tests copy it into a package outside the checkout. Its "server" is a file of requests, and
refuses to serve more than `REQUEST_LIMIT`.
"""

import os
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

import numpy as np

from tame3d.agents.backend import Backend, Plan, RoleFailedError, Votes
from tame3d.backends.offline.grammar import read
from tame3d.backends.source import BackendSource
from tame3d.errors import RunStoppedError
from tame3d.records.trajectory import Claim


def ask_server(key, response):
    log = Path(os.environ["REQUEST_LOG"])
    if len(log.read_text(encoding="utf-8").splitlines()) >= int(os.environ["REQUEST_LIMIT"]):
        raise RunStoppedError("the quota is spent")
    with log.open("a", encoding="utf-8") as file:
        print(key, file=file)
    return response


class Trusting(Backend):
    """Believes its program, and otherwise guesses the commonest development answer."""

    def __init__(self, source, guess, responses):
        self.source, self.guess, self.responses = source, guess, responses

    def plan(self, request):
        program = read(request.question.text, request.question.situation).program
        candidates = (self.guess, "yes", "no", "left", "right", "one", "two")
        if program is None:
            return Plan(candidates, unplanned="the grammar cannot read it")
        return Plan(candidates, dict.fromkeys(request.worlds, program))

    def claim(self, request):
        evidence = request.evidence
        if evidence is None:
            raise RoleFailedError("there is no program to believe")
        result = evidence.result
        return Claim(
            statement=result, program_result=result, cited=evidence.cited, frame=evidence.frame
        )

    def review(self, request, claim):
        return []

    def choose(self, request, claim):
        chances = np.ones(len(request.labels))
        believed = claim.statement or self.guess
        index = request.labels.index(believed) if believed in request.labels else -1
        chances[index] += self.source.trust
        rng = np.random.default_rng(request.seed)
        counts = rng.multinomial(self.source.samples, chances / chances.sum()).tolist()
        key = f"{request.question.question_id}/{request.round}/{request.expert}"
        response = self.responses.fetch(
            request.question.scene_id, key, lambda: ask_server(key, {"counts": counts})
        )
        return Votes(tuple(response["counts"]), "I believe my program.")

    def note(self, played):
        assert set(played.scores) == {"egocentric", "global"}

    def baselines(self, last):
        return {"commonest": self.guess}


class LocalSource(BackendSource):
    trust: float = 5.0

    @property
    def learns(self):
        return True

    def fit(self, development, policy_dir, config_hash):
        answers = [development.answers[each.question_id] for each in development.questions]
        policy_dir.mkdir(parents=True, exist_ok=True)
        (policy_dir / "guess.txt").write_text(max(answers, key=answers.count), encoding="utf-8")

    @contextmanager
    def open(self, policy_dir, responses):
        guess = (policy_dir / "guess.txt").read_text(encoding="utf-8") if policy_dir else "yes"
        yield Trusting(self, guess, responses)


class RemoteSource(LocalSource):
    remote: ClassVar[bool] = True
