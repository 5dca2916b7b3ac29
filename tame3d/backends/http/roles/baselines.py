"""Baselines: the egocentric expert's model answers directly, with no programs or candidates."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tame3d.agents.backend import ExpertRequest, RoleFailedError
from tame3d.backends.http.client.call import Call
from tame3d.backends.http.client.chat import Chat
from tame3d.backends.http.client.monitors import FailureMonitor
from tame3d.backends.http.client.prompts import Prompt, render
from tame3d.backends.http.client.schemas import AnswerReply
from tame3d.backends.http.client.settings import BASELINES_ROLE
from tame3d.backends.http.roles.expert_prompts import caption_pictures, direct_prompt
from tame3d.records.matching import Matching, canonical
from tame3d.records.seeds import derive_seed
from tame3d.records.trajectory import Expert


@dataclass(frozen=True)
class Baselines:
    chat: Chat
    failures: Mapping[str, FailureMonitor]

    def answers(self, last: Mapping[Expert, ExpertRequest]) -> dict[str, str | None]:
        request = last["egocentric"]
        question = request.question
        place = (question.scene_id, question.question_id)
        episode_requests = self.chat.requests[place]
        blind = Prompt(
            render("direct_system", sighted=False, reasoning=True),
            (),
            render("direct", question=question, tables=()),
        )
        pictures = (picture for each in last.values() for picture in caption_pictures(each))
        max_images = self.chat.endpoints[BASELINES_ROLE].profile.max_images
        worlds = request.world, last["global"].world
        sighted = direct_prompt(question, *worlds, pictures, max_images, reasoning=True)

        def call(name: str, prompt: Prompt) -> Call[AnswerReply]:
            seed = derive_seed(request.seed, name)
            return replace(
                self.chat.make_call(BASELINES_ROLE, question, prompt, AnswerReply, seed), role=name
            )

        answers = {
            "model_blind": self._answer(call("model_blind", blind)),
            "single_vlm": self._answer(call("single_vlm", sighted)),
        }
        sampled = replace(
            call("self_consistency", sighted), temperature=self.chat.sampling.vote_temperature
        )
        samples: list[str | None] = []
        end = self.chat.requests[place] + episode_requests
        while self.chat.requests[place] < end:  # repairs count, as they do in the episode
            samples.append(self._answer(sampled.from_sample(len(samples))))
        return answers | {"self_consistency": majority(samples, request.matching)}

    def _answer(self, call: Call[AnswerReply]) -> str | None:
        try:
            answer = self.chat.reply(call).answer.strip()
        except RoleFailedError as error:
            self.failures[call.role].count(str(error))
            return None
        self.failures[call.role].count(None if answer else f"{call.role}: the answer was empty")
        return answer or None


def majority(answers: Sequence[str | None], matching: Matching) -> str | None:
    """Return the most common answer, in its first spelling. A tie goes to the one given first."""
    given = [answer for answer in answers if answer]
    votes = Counter(canonical(answer, matching) for answer in given)
    return max(given, key=lambda answer: votes[canonical(answer, matching)], default=None)
