"""Score an expert's candidates with ballots, by sampling or from log-probabilities."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tame3d.agents.backend import ExpertRequest, Probabilities, Votes
from tame3d.backends.http.client.call import Call
from tame3d.backends.http.client.chat import Chat
from tame3d.backends.http.client.logprobs import MIN_PROBABILITY
from tame3d.backends.http.client.prompts import Prompt
from tame3d.backends.http.client.schemas import VoteReply, vote_reply
from tame3d.backends.http.roles.ballot import Ballot, BallotMonitor, Scoring, make_ballots
from tame3d.backends.http.roles.phrasings import Phrasings, SynonymGroup
from tame3d.records.seeds import derive_seed
from tame3d.records.trajectory import Claim, Expert


@dataclass(frozen=True)
class BallotScorer:
    """Shows an expert one option per meaning, and splits each score among its phrasings."""

    chat: Chat
    phrasings: Phrasings
    scoring: Scoring
    samples: int
    monitors: Mapping[Expert, BallotMonitor]

    def scores(self, request: ExpertRequest, prefix: Prompt, claim: Claim) -> Votes | Probabilities:
        groups = self.phrasings.groups(request.labels, request.question, request.matching)
        options = [request.labels[group.indices[0]] for group in groups]
        seed = derive_seed(request.seed, "votes")
        calls = []
        for ballot in make_ballots(
            len(options), self.scoring, self.samples, self.chat.sampling, seed
        ):
            prompt = prefix.followed_by("ballot", claim=claim, labels=options, ballot=ballot)
            reply = vote_reply(ballot.letters)
            call = self.chat.make_call(request.expert, request.question, prompt, reply, seed)
            calls.append((ballot, call.from_sample(ballot.first_sample)))
        monitor = self.monitors[request.expert]
        source = f"{self.chat.endpoints[request.expert].model}, over {len(calls)} orders"
        if self.scoring == "logprobs":
            values = _split_scores(self._read(calls, monitor), groups, whole_votes=False)
            return Probabilities(tuple(values), f"log-probabilities of {source} of the options")
        counts = _split_scores(self._sample(calls, monitor), groups, whole_votes=True)
        return Votes(tuple(map(int, counts)), f"{self.samples} choices by {source} of the options")

    def _sample(
        self, calls: Sequence[tuple[Ballot, Call[VoteReply]]], monitor: BallotMonitor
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
            monitor.count(letters, unanimous)
        return counts

    def _read(
        self, calls: Sequence[tuple[Ballot, Call[VoteReply]]], monitor: BallotMonitor
    ) -> dict[int, float]:
        """Average over the orders, which is what infinitely many samples would give."""
        means = dict.fromkeys(calls[0][0].labels.values(), 0.0)
        for ballot, call in calls:
            letters = self.chat.probabilities(call, ballot.letters)
            for letter, probability in letters.items():
                means[ballot.labels[letter]] += probability / len(calls)
            monitor.count(letters, sum(p > MIN_PROBABILITY for p in letters.values()) == 1)
        return means


def _split_scores(
    by_group: Mapping[int, float], groups: Sequence[SynonymGroup], whole_votes: bool
) -> list[float]:
    """Split each group's score among its labels. Whole votes are each within 1 of their share."""
    scores = np.zeros(sum(len(group.indices) for group in groups))
    for number, group in enumerate(groups):
        edges = np.cumsum([0, *group.shares]) * by_group[number]
        scores[list(group.indices)] = np.diff(np.rint(edges) if whole_votes else edges)
    return [float(score) for score in scores]
