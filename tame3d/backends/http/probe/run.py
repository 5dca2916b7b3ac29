"""Checks the configured servers in a few requests, and estimates what a run would need."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tame3d.agents.backend import Backend, Plan, PlanRequest, RoleFailedError
from tame3d.agents.episode import Episode, Policy
from tame3d.backends.http.client.settings import RoleOverride
from tame3d.backends.http.client.usage import usage
from tame3d.backends.http.probe.checks import CheckResult, Checks
from tame3d.backends.http.roles.ballot import Scoring, make_ballots
from tame3d.backends.http.roles.phrasings import group_by_meaning
from tame3d.backends.http.source import HttpSource
from tame3d.backends.recording import Responses
from tame3d.errors import RunStoppedError
from tame3d.geometry.scene import Scene
from tame3d.records.questions import Question
from tame3d.records.record import JsonObject
from tame3d.records.trajectory import EXPERTS, Round

_TOKENS_PER_VOTE = 10


def probe(
    source: HttpSource,
    *,
    questions: int,
    rounds: int,
    sample: tuple[Scene, Question],
    policy: Policy,
    announce: Callable[[JsonObject], None] = lambda finding: None,
) -> JsonObject:
    """Check each model, then run one round of `sample` and scale its cost to the run.

    In the result, `ok` is false if a run would stop or mean nothing; `estimate` is then None.
    """
    source = source.model_copy(update={"retries": min(source.retries, 2)})
    findings: list[JsonObject] = []
    choices_per_request: dict[str, int] = {}

    def add(roles: list[str], finding: CheckResult) -> None:
        findings.append({"roles": roles, **asdict(finding)})
        announce(findings[-1])

    for roles in _roles_by_model(source):
        with source.connect(Responses()) as chat:
            checks = Checks(chat, roles[0], sample[1])
            for finding in _run_checks(
                checks, source.scoring, any(role in EXPERTS for role in roles)
            ):
                add(roles, finding)
        choices_per_request |= dict.fromkeys(roles, checks.choices_per_request)

    estimate = None
    if all(finding["status"] != "failed" for finding in findings):
        try:
            last_round, spent, baselines = _run_trial_round(source, sample, policy)
            outcome = _check_round(last_round, spent, baselines)
        except RunStoppedError as error:
            outcome = CheckResult("round", "failed", str(error))
        add(list(source.endpoints()), outcome)
        if outcome.status != "failed":
            estimate = _estimate(
                source, sample[1], last_round, spent, choices_per_request, questions, rounds
            )
    return {
        "ok": estimate is not None,
        "findings": findings,
        "warnings": [f"{f['check']}: {f['detail']}" for f in findings if f["status"] != "ok"],
        "estimate": estimate,
    }


def _roles_by_model(source: HttpSource) -> list[list[str]]:
    groups: dict[str, list[str]] = {}
    for role, endpoint in source.endpoints().items():
        groups.setdefault(repr(replace(endpoint, role="critic")), []).append(role)
    return list(groups.values())


def _run_checks(checks: Checks, scoring: Scoring, is_expert: bool) -> Iterator[CheckResult]:
    of_scores = (checks.logprobs,) if scoring == "logprobs" else (checks.n, checks.diversity)
    of_experts = (*of_scores, checks.image, checks.two_images) if is_expert else ()
    for check in (checks.model, checks.schema, checks.seed, *of_experts):
        try:
            yield check()
        except (RoleFailedError, RunStoppedError) as error:
            yield CheckResult(check.__name__, "failed", str(error))
            if isinstance(error, RunStoppedError):
                return


class _LastRoundOnly:
    """Lets the earlier rounds take their looks, but ask nothing."""

    def __init__(self, backend: Backend, last_round: int) -> None:
        self._backend = backend
        self._last_round = last_round
        self.claim, self.review = backend.claim, backend.review
        self.choose, self.note, self.baselines = backend.choose, backend.note, backend.baselines

    def plan(self, request: PlanRequest) -> Plan:
        if len(request.earlier) < self._last_round:
            raise RoleFailedError("skipped")
        return self._backend.plan(replace(request, earlier=()))


def _run_trial_round(
    source: HttpSource, sample: tuple[Scene, Question], policy: Policy
) -> tuple[Round, JsonObject, dict[str, str | None]]:
    """Run the round with the longest prompts, for one vote each and with a test for a cut."""
    roles = {}
    for endpoint in source.endpoints().values():
        role, profile = endpoint.role, endpoint.profile
        if profile.context_check == "usage":
            profile = profile.model_copy(update={"context_check": "padding"})
        roles[role] = source.roles.get(role, RoleOverride()).model_copy(update={"profile": profile})
    once = source.sampling.model_copy(update={"logprob_rotations": 1})
    source = source.model_copy(
        update={"samples": 1, "sampling": once, "roles": roles, "max_failure_share": 1.0}
    )
    with TemporaryDirectory() as folder, source.open(None, Responses(Path(folder))) as backend:
        actor = _LastRoundOnly(backend, policy.acquisition.budget)
        episode = Episode(*sample, actor, replace(policy, samples=1), seed=0)
        *_, last_round = episode
        spent = usage(Path(folder)).get("roles", {})
        # The baselines send the most pictures, and a run reaches them only after much is spent.
        return last_round, spent, backend.baselines(episode.last_requests)


def _check_round(
    last_round: Round, spent: JsonObject, baselines: Mapping[str, str | None]
) -> CheckResult:
    if not last_round.failures and not spent.keys() >= set(EXPERTS):
        return CheckResult("round", "failed", f"no expert was asked. {last_round.withheld}")
    if not last_round.failures:
        if silent := [name for name, answer in baselines.items() if answer is None]:
            return CheckResult("round", "warning", f"no usable answer from {', '.join(silent)}")
        return CheckResult("round", "ok", "the last round of a real question went through")
    reasons = "; ".join(dict.fromkeys(last_round.failures.values()))
    if any(role["server_faults"] for role in spent.values()):
        return CheckResult("round", "failed", reasons)
    if len(last_round.candidates) == 1:
        return CheckResult("round", "failed", f"{reasons}. backend.manager=offline can replace it")
    return CheckResult("round", "warning", f"an expert failed on a real question: {reasons}")


def _estimate(
    source: HttpSource,
    question: Question,
    last_round: Round,
    spent: JsonObject,
    choices_per_request: Mapping[str, int],
    questions: int,
    rounds: int,
) -> JsonObject:
    round_cost = {
        key: sum(role[key] for role in spent.values())
        for key in ("requests", "prompt_tokens", "completion_tokens")
    }
    options = len(group_by_meaning(last_round.candidates[:-1], question)) + 1
    orders = make_ballots(options, source.scoring, source.samples, source.sampling, seed=0)
    both_prompts = 0.0
    for expert in EXPERTS:
        voted = expert not in last_round.failures
        more = sum(math.ceil(b.samples / choices_per_request[expert]) for b in orders) - voted
        prompt_tokens = spent[expert]["prompt_tokens"] / spent[expert]["requests"]
        round_cost["requests"] += more
        round_cost["prompt_tokens"] += more * prompt_tokens
        round_cost["completion_tokens"] += (
            sum(b.samples for b in orders) - voted
        ) * _TOKENS_PER_VOTE
        both_prompts += prompt_tokens
    # A plan that works is not asked for again.
    planning = spent.get("manager", dict.fromkeys(round_cost, 0))
    cost = {key: value * rounds - planning[key] * (rounds - 1) for key, value in round_cost.items()}
    if source.baselines:
        more = cost["requests"] + 2
        cost["requests"] += more
        cost["prompt_tokens"] += more * both_prompts
        cost["completion_tokens"] += more * 6 * _TOKENS_PER_VOTE  # each reasons a little
    counted = both_prompts > 0  # some servers report no tokens
    return {
        "questions": questions,
        "rounds": rounds,
        **{
            k: round(v * questions) if counted or k == "requests" else None for k, v in cost.items()
        },
        "basis": "one question's last round, for every round; before any discount for caching",
    }
