"""The model as an expert: it sees the pictures, objects and question, and no offline result."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from tame3d.agents.backend import ExpertRequest
from tame3d.backends.http.client.call import Call
from tame3d.backends.http.client.chat import Chat, longer_call, repair_call
from tame3d.backends.http.client.exchange import Choice
from tame3d.backends.http.client.parsing import UnusableReplyError
from tame3d.backends.http.client.schemas import BareAnswerReply
from tame3d.backends.http.client.settings import MODEL_ROLE
from tame3d.backends.http.roles.expert_prompts import caption_map, caption_pictures, direct_prompt
from tame3d.backends.http.roles.phrasings import Phrasings
from tame3d.backends.hybrid.answers import AnswerReader
from tame3d.geometry.overhead import is_shell
from tame3d.records.seeds import derive_seed
from tame3d.records.trajectory import Expert

AnswerScoring: TypeAlias = Literal["auto", "logprobs", "samples", "answer"]

MAX_REQUESTS = 3  # for one question, over all its rounds, with any plan and repairs


@dataclass
class Consultation:
    """What the model has been asked about one question, and its latest answer."""

    requests_left: int = MAX_REQUESTS
    shown: frozenset[str] = frozenset()  # ids of the objects in the views that it answered from
    answers: dict[str, float] = field(default_factory=dict)  # `<OTHER>` last; empty if it has none
    form: str = ""
    round: int = 0  # in which it answered
    failure: str = "no request was left"  # why it has no answer


@dataclass(frozen=True)
class ModelExpert:
    """Asks the model in a question's first round, and again when a look shows a new object."""

    chat: Chat
    phrasings: Phrasings
    scoring: AnswerScoring
    samples: int

    def update(
        self, state: Consultation, last: Mapping[Expert, ExpertRequest], is_last: bool
    ) -> None:
        """Ask the model if this round calls for it, and put its answer in `state`."""
        seen = last["egocentric"]
        shown = frozenset(item.id for item in seen.world.objects if not is_shell(item))
        # The last request is kept for the last round, which has the most to show.
        reserved = 0 if is_last or not state.answers else 1
        if (state.answers and shown <= state.shown) or state.requests_left <= reserved:
            return
        reader = AnswerReader(seen.question, seen.matching, self.phrasings)
        call = first_call = self._make_call(seen, last["global"])
        while state.requests_left > reserved:
            state.requests_left -= 1
            choices, form = self._ask(call)
            usable = []
            for choice in choices:
                try:
                    usable.append((reader.read(choice), choice))
                except UnusableReplyError as error:
                    state.failure = str(error)
            if usable:
                state.answers, state.form = reader.distribution(usable, form), form
                state.shown, state.round = shown, seen.round
                return
            if choices[-1].cut_off_thinking:
                call = longer_call(call)
            else:
                call = repair_call(first_call, choices[-1], state.failure, state.requests_left)

    def _make_call(self, seen: ExpertRequest, room: ExpertRequest) -> Call[BareAnswerReply]:
        # The closer maps are left out, since they are centred on what the program found.
        assert room.overview
        pictures = (*caption_pictures(seen), caption_map(room.overview))
        max_images = self.chat.endpoints[MODEL_ROLE].profile.max_images
        prompt = direct_prompt(
            seen.question, seen.world, room.world, pictures, max_images, reasoning=False
        )
        seed = derive_seed(seen.seed, MODEL_ROLE)
        return self.chat.make_call(MODEL_ROLE, seen.question, prompt, BareAnswerReply, seed)

    def _ask(self, call: Call[BareAnswerReply]) -> tuple[list[Choice], str]:
        """Return the model's choices, and the form in which they are scored."""
        sampled = replace(call, temperature=self.chat.sampling.vote_temperature)
        n = min(self.samples, call.endpoint.profile.max_n)
        if self.scoring == "samples":
            choices: list[Choice] = []
            while (done := len(choices)) < self.samples:  # more than once if the server lacks `n`
                more = self.chat.exchange(sampled.from_sample(done), min(n, self.samples - done))
                choices += more.choices
                n = n if more.choices else 1
            return choices[: self.samples], "samples"
        with_logprobs = replace(call, logprobs=True)
        if self.scoring != "auto":
            exchange = self.chat.exchange(with_logprobs if self.scoring == "logprobs" else call)
            return list(exchange.choices[:1]), self.scoring
        variants = [(with_logprobs, 1), (call, 1)]
        if n > 1:  # both are requested at once, since a server may ignore either without an error
            variants = [
                (replace(sampled, logprobs=True), n),
                variants[0],
                (sampled, n),
                variants[1],
            ]
        exchange = self.chat.negotiate(variants)
        return list(exchange.choices), exchange.form
