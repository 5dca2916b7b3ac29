"""An expert's scores: its ballots, sampled or read from log-probabilities."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tame3d.agents.backend import ExpertRequest, Probabilities, Votes
from tame3d.backends.http.client.call import Call
from tame3d.backends.http.client.chat import Chat
from tame3d.backends.http.client.logprobs import LEAST_PROBABILITY
from tame3d.backends.http.client.monitors import BallotWatch
from tame3d.backends.http.client.prompts import Prompt
from tame3d.backends.http.client.schemas import VoteReply, vote_reply
from tame3d.backends.http.roles.ballot import Ballot, Scoring, orders_of
from tame3d.backends.http.roles.phrasings import SynonymGroup, Wordings
from tame3d.backends.http.roles.role_models import RoleModels
from tame3d.records.seeds import derive_seed
from tame3d.records.trajectory import Claim, Expert


@dataclass(frozen=True)
class BallotScorer:
    """Puts one option for each meaning to an expert, and divides its score among the wordings."""

    chat: Chat
    models: RoleModels
    wordings: Wordings
    scoring: Scoring
    samples: int
    watches: Mapping[Expert, BallotWatch]

    def scores(self, request: ExpertRequest, brief: Prompt, claim: Claim) -> Votes | Probabilities:
        groups = self.wordings.groups(request.labels, request.question, request.matching)
        options = [request.labels[group.indices[0]] for group in groups]
        seed = derive_seed(request.seed, "votes")
        calls = []
        for ballot in orders_of(
            len(options), self.scoring, self.samples, self.models.sampling, seed
        ):
            prompt = brief.followed_by("ballot", claim=claim, labels=options, ballot=ballot)
            reply = vote_reply(ballot.letters)
            call = self.models.call(request.expert, request.question, prompt, reply, seed)
            calls.append((ballot, call.from_sample(ballot.first_sample)))
        watch = self.watches[request.expert]
        source = f"{self.models.endpoints[request.expert].model}, over {len(calls)} orders"
        if self.scoring == "logprobs":
            values = _divided(self._read(calls, watch), groups)
            return Probabilities(values, f"log-probabilities of {source} of the options")
        counts = _apportioned(self._sample(calls, watch), groups)
        return Votes(counts, f"{self.samples} choices by {source} of the options")

    def _sample(
        self, calls: Sequence[tuple[Ballot, Call[VoteReply]]], watch: BallotWatch
    ) -> Counter[int]:
        counts: Counter[int] = Counter()
        orders = []
        for ballot, call in calls:
            letters = Counter(vote.choice for vote in self.chat.replies(call, ballot.samples))
            counts.update({ballot.labels[letter]: count for letter, count in letters.items()})
            orders.append(letters)
        for letters in orders:
            # An order with one sample cannot disagree with itself, only with the other orders.
            compared = letters if letters.total() > 1 else counts
            unanimous = len(compared) == 1 if compared.total() > 1 else None
            watch.count(letters, unanimous)
        return counts

    def _read(
        self, calls: Sequence[tuple[Ballot, Call[VoteReply]]], watch: BallotWatch
    ) -> dict[int, float]:
        """Average over the orders, which is what sampling them without end would give."""
        means = dict.fromkeys(calls[0][0].labels.values(), 0.0)
        for ballot, call in calls:
            letters = self.chat.probabilities(call, ballot.letters)
            for letter, probability in letters.items():
                means[ballot.labels[letter]] += probability / len(calls)
            watch.count(letters, sum(p > LEAST_PROBABILITY for p in letters.values()) == 1)
        return means


def _divided(by_group: Mapping[int, float], groups: Sequence[SynonymGroup]) -> tuple[float, ...]:
    values = {
        index: by_group[number] * share
        for number, group in enumerate(groups)
        for index, share in zip(group.indices, group.shares, strict=True)
    }
    return tuple(values[index] for index in sorted(values))


def _apportioned(by_group: Counter[int], groups: Sequence[SynonymGroup]) -> tuple[int, ...]:
    """Divide each group's votes in whole numbers, each within 1 of its share."""
    counts: dict[int, int] = {}
    for number, group in enumerate(groups):
        edges = np.rint(np.cumsum([0, *group.shares]) * by_group[number]).astype(int)
        counts |= zip(group.indices, np.diff(edges).tolist(), strict=True)
    return tuple(counts[index] for index in sorted(counts))
