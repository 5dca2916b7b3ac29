"""Checks the configured servers in a few requests, and estimates what a run would need."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tame3d.agents.backend import Backend, Plan, PlanRequest, RoleFailedError
from tame3d.agents.episode import Episode, Policy
from tame3d.backends.http.client.budget import Cost
from tame3d.backends.http.client.exchange import read_exchanges
from tame3d.backends.http.client.settings import MODEL_ROLE, RoleOverride
from tame3d.backends.http.client.usage import usage
from tame3d.backends.http.probe.checks import CheckResult, Checks
from tame3d.backends.http.server import ServerSource
from tame3d.backends.recording import Responses
from tame3d.errors import RunStoppedError
from tame3d.geometry.scene import Scene
from tame3d.records.questions import Question
from tame3d.records.record import JsonObject
from tame3d.records.trajectory import EXPERTS


def probe(
    source: ServerSource,
    *,
    sample: tuple[Scene, Question],
    policy: Policy,
    estimate_cost: Callable[[ServerSource], Cost],
    announce: Callable[[JsonObject], None] = lambda finding: None,
) -> JsonObject:
    """Check each model, try the question in `sample`, and estimate the run on this server.

    In the result, `ok` is false if a run would stop or mean nothing; `estimate` is then None.
    """
    source = source.model_copy(update={"retries": min(source.retries, 2)})
    findings: list[JsonObject] = []
    max_n: dict[str, JsonObject] = {}

    def add(roles: list[str], finding: CheckResult) -> None:
        findings.append({"roles": roles, **asdict(finding)})
        announce(findings[-1])

    for roles in _roles_by_model(source):
        with source.connect(Responses()) as chat:
            checks = Checks(chat, roles[0], sample[1])
            for finding in _run_checks(checks, source, roles):
                add(roles, finding)
        if checks.choices_per_request:
            max_n |= {role: {"max_n": checks.choices_per_request} for role in roles}

    estimate = None
    if all(finding["status"] != "failed" for finding in findings):
        with TemporaryDirectory() as folder:
            outcome = _try_question(source, sample, policy, Path(folder))
            token_ratio = _measure_token_ratio(Path(folder))
        add(list(source.endpoints()), outcome)
        if outcome.status != "failed":
            cost = estimate_cost(_with_profiles(source, max_n))
            estimate = {"requests": cost.requests, "tokens": round(cost.tokens * token_ratio)}
    return {
        "ok": estimate is not None,
        "findings": findings,
        "warnings": [f"{f['check']}: {f['detail']}" for f in findings if f["status"] != "ok"],
        "estimate": estimate,
    }


def _roles_by_model(source: ServerSource) -> list[list[str]]:
    groups: dict[str, list[str]] = {}
    for role, endpoint in source.endpoints().items():
        groups.setdefault(repr(replace(endpoint, role="critic")), []).append(role)
    return list(groups.values())


def _run_checks(checks: Checks, source: ServerSource, roles: list[str]) -> Iterator[CheckResult]:
    of_scores = {"logprobs": [checks.logprobs], "samples": [checks.n, checks.diversity]}
    of_experts = [*of_scores.get(source.scoring, []), checks.image, checks.two_images]
    is_expert = any(role in (*EXPERTS, MODEL_ROLE) for role in roles)
    for check in (checks.model, checks.schema, checks.seed, *(of_experts if is_expert else [])):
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


def _try_question(
    source: ServerSource, sample: tuple[Scene, Question], policy: Policy, folder: Path
) -> CheckResult:
    """Send a real question's longest prompts, and test each for truncation."""
    padding: dict[str, JsonObject] = {
        role: {"context_check": "padding"}
        for role, endpoint in source.endpoints().items()
        if endpoint.profile.context_check == "usage"
    }
    source = _with_profiles(source, padding).model_copy(update={"max_failure_share": 1.0})
    trial = _try_model_expert if source.independent_experts else _try_all_roles
    try:
        return trial(source, sample, policy, folder)
    except RunStoppedError as error:
        return CheckResult("round", "failed", str(error))


def _try_model_expert(
    source: ServerSource, sample: tuple[Scene, Question], policy: Policy, folder: Path
) -> CheckResult:
    with source.open(None, Responses(folder)) as backend:
        *_, last_round = Episode(*sample, backend, policy, seed=0)
    if failure := last_round.failures.get(MODEL_ROLE):
        return CheckResult("round", "failed", f"no answer to a real question: {failure}")
    form = last_round.forms[MODEL_ROLE]
    return CheckResult("round", "ok", f"a real question was answered, with scoring={form}")


def _try_all_roles(
    source: ServerSource, sample: tuple[Scene, Question], policy: Policy, folder: Path
) -> CheckResult:
    """Run only the last round, with one vote for each expert."""
    once = source.sampling.model_copy(update={"logprob_rotations": 1})
    source = source.model_copy(update={"samples": 1, "sampling": once})
    with source.open(None, Responses(folder)) as backend:
        actor = _LastRoundOnly(backend, policy.acquisition.budget)
        episode = Episode(*sample, actor, replace(policy, samples=1), seed=0)
        *_, last_round = episode
        spent = usage(folder).get("roles", {})
        # The baselines send the most pictures, and a run reaches them only after much is spent.
        baselines = backend.baselines(episode.last_requests)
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


def _measure_token_ratio(folder: Path) -> float:
    """Return how many tokens the server counted for each one that was estimated."""
    exchanges = [exchange for _, exchange in read_exchanges(folder) if exchange.estimated_tokens]
    estimated = sum(exchange.estimated_tokens for exchange in exchanges)
    return sum(exchange.tokens for exchange in exchanges) / estimated if estimated else 1.0


def _with_profiles(source: ServerSource, changes: Mapping[str, JsonObject]) -> ServerSource:
    """Return the source with some roles' profiles changed."""
    roles = {}
    for role, endpoint in source.endpoints().items():
        profile = endpoint.profile.model_copy(update=changes.get(role, {}))
        own = source.roles.get(endpoint.role, RoleOverride())
        roles[role] = own.model_copy(update={"profile": profile})
    return source.model_copy(update={"roles": roles})
