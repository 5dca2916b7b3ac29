"""Small requests that show what one model on one server does."""

from dataclasses import dataclass, replace
from typing import Literal

from PIL import Image

from tame3d.backends.http.client.call import Call
from tame3d.backends.http.client.chat import Chat
from tame3d.backends.http.client.logprobs import MIN_PROBABILITY
from tame3d.backends.http.client.monitors import names_agree
from tame3d.backends.http.client.parsing import UnusableReplyError, parse
from tame3d.backends.http.client.pictures import Picture, Png, tile_if_needed
from tame3d.backends.http.client.prompts import Prompt
from tame3d.backends.http.client.schemas import Phrase, R, ReplySchema, vote_reply
from tame3d.records.questions import Question

_SAMPLES = 4
_Color = Literal["yellow", "black", "red", "green", "blue", "white"]


@dataclass(frozen=True)
class CheckResult:
    check: str
    status: Literal["ok", "warning", "failed"]
    detail: str


class _Word(ReplySchema):
    word: Phrase


class _OneColor(ReplySchema):
    color: _Color


class _TwoColors(ReplySchema):
    first: _Color
    second: _Color


@dataclass
class Checks:
    """The checks of one model. Each method makes a few requests, and gives its finding."""

    chat: Chat
    role: str
    question: Question
    choices_per_request: int | None = None  # measured by `n`

    def model(self) -> CheckResult:
        call = self._call("Say hello.", vote_reply("AB"))
        exchange = self.chat.exchange(call)
        asked, reported = exchange.model, exchange.reported_model
        if not self.chat.retry_cut_off_thoughts(call, exchange.choices[0]).content.strip():
            advice = "if it thinks first, raise backend.profile.reasoning_tokens"
            return CheckResult("model", "failed", f"{asked} gave an empty reply; {advice}")
        if reported is None:
            return CheckResult("model", "warning", "not reported, so a change would be missed")
        if not names_agree(asked, reported):
            return CheckResult("model", "warning", f"asked for {asked}, but {reported} answered")
        return CheckResult("model", "ok", f"{reported} answered in {exchange.latency_s:.1f} s")

    def schema(self) -> CheckResult:
        """Ask for a reply that the prompt does not describe: only an enforced schema gives it."""
        call = self._call("Name a fruit.", vote_reply("QZ"))
        try:
            parse(
                self.chat.retry_cut_off_thoughts(call, self.chat.exchange(call).choices[0]),
                call.reply,
            )
        except UnusableReplyError:
            return CheckResult("schema", "warning", "not enforced; bad replies will cost repairs")
        return CheckResult("schema", "ok", "enforced")

    def n(self) -> CheckResult:
        max_n = self.chat.endpoints[self.role].profile.max_n
        if max_n == 1:
            return CheckResult("n", "ok", "not sent; each choice is a request")
        wanted = min(max_n, _SAMPLES)
        given = len(self.chat.exchange(self._word_call(0), wanted).choices)
        self.choices_per_request = max_n if given >= wanted else max(given, 1)
        if given < wanted:
            outcome = f"gave {given} of {wanted} choices" if given else f"n={wanted} is rejected"
            return CheckResult("n", "warning", f"{outcome}; topping up will cost further requests")
        return CheckResult("n", "ok", f"gave {given} choices in one request")

    def diversity(self) -> CheckResult:
        words = {reply.word for reply in self.chat.replies(self._word_call(0), _SAMPLES)}
        if len(words) == 1:
            detail = (
                f"{_SAMPLES} samples were all alike: the server seems greedy, so every vote would "
                "be unanimous. Check its top_k, and backend.sampling.vote_temperature"
            )
            return CheckResult("diversity", "warning", detail)
        return CheckResult("diversity", "ok", f"{len(words)} of {_SAMPLES} samples were distinct")

    def logprobs(self) -> CheckResult:
        text = 'Toss a coin: A is heads, B is tails. Reply as {"choice": "<letter>"}.'
        letters = self.chat.probabilities(self._call(text, vote_reply("AB")), "AB")
        if min(letters.values()) <= MIN_PROBABILITY:
            detail = "it is certain of a coin's toss; they may be taken after a greedy sampler"
            return CheckResult("logprobs", "warning", detail)
        return CheckResult("logprobs", "ok", f"it gave heads {letters['A']:.0%} in a coin's toss")

    def seed(self) -> CheckResult:
        if "seed" in self.chat.endpoints[self.role].profile.omit:
            return CheckResult("seed", "ok", "not sent; only a replay repeats a run")
        if self.chat.reply(self._word_call(99)) != self.chat.reply(self._word_call(99)):
            return CheckResult("seed", "warning", "ignored; only a replay repeats a run")
        return CheckResult("seed", "ok", "the same seed gave the same reply")

    def image(self) -> CheckResult:
        text = 'What colour is the picture? Reply as {"color": "<colour>"}.'
        seen = self.chat.reply(self._call(text, _OneColor, "green")).color
        if seen != "green":
            return CheckResult("image", "failed", f"it calls a green picture {seen}; can it see?")
        return CheckResult("image", "ok", "it named a picture's colour")

    def two_images(self) -> CheckResult:
        if self.chat.endpoints[self.role].profile.max_images == 1:
            return CheckResult("two_images", "ok", "not sent; pictures are tiled into one")
        text = (
            'What colours are the pictures? Reply as {"first": "<colour>", "second": "<colour>"}.'
        )
        seen = self.chat.reply(self._call(text, _TwoColors, "blue", "red"))
        if (seen.first, seen.second) != ("blue", "red"):
            detail = (
                f"it calls a blue and a red picture {seen.first} and {seen.second}; "
                "backend.profile.max_images=1 tiles them"
            )
            return CheckResult("two_images", "warning", detail)
        return CheckResult("two_images", "ok", "it told two pictures apart")

    def _word_call(self, seed: int) -> Call[_Word]:
        text = 'Invent a nonsense word, at random. Reply as {"word": "<word>"}.'
        temperature = self.chat.sampling.vote_temperature
        return replace(self._call(text, _Word), seed=seed, temperature=temperature)

    def _call(self, text: str, reply: type[R], *colors: str) -> Call[R]:
        pictures = tuple(
            Picture(f"Picture {number}.", Png.from_image(Image.new("RGB", (256, 256), color)))
            for number, color in enumerate(colors, start=1)
        )
        max_images = self.chat.endpoints[self.role].profile.max_images
        prompt = Prompt("Answer briefly.", tile_if_needed(pictures, max_images), text)
        return self.chat.make_call(self.role, self.question, prompt, reply, seed=0)
