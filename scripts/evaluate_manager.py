"""Score a model's plans on SQA3D's validation split.

    python scripts/evaluate_manager.py DATA --plans FILE
    python scripts/evaluate_manager.py DATA --plans FILE --url URL --model NAME [--questions 30]

DATA holds sqa_task/ and object_tables/. FILE has a `question_id` and a manager's `reply` on each
line. With a server, its model plans for the first of those questions instead, and `--records DIR`
keeps its responses. Phrasings are learnt from the validation rooms other than a question's own.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from tame3d.agents.backend import Plan, PlanRequest, RoleFailedError
from tame3d.agents.episode import Policy
from tame3d.agents.manager import checked_plan
from tame3d.backends.http.client.schemas import PlanReply
from tame3d.backends.http.client.settings import Profile, Sampling
from tame3d.backends.http.roles.manager import read_plan
from tame3d.backends.http.roles.phrasings import Phrasings, count_phrasings
from tame3d.backends.http.source import HttpSource
from tame3d.backends.recording import Responses
from tame3d.backends.source import Development
from tame3d.datasets.dataset import Dataset
from tame3d.datasets.sqa3d.source import Sqa3d
from tame3d.geometry.camera import Camera
from tame3d.language.meanings import meaning
from tame3d.programs.checker import check
from tame3d.programs.interpreter import execute
from tame3d.programs.world import World
from tame3d.records.matching import OTHER
from tame3d.records.questions import AnswerKey, Question

SEED = 17


def plan_request(dataset: Dataset, question: Question) -> PlanRequest:
    objects = dataset.scenes.load(question.scene_id).objects
    room = World(objects, question.pose, Camera(), complete=True)
    return PlanRequest(question, dataset.answer_key.matching, {"global": room}, (), SEED)


def passes(plan: Plan) -> bool:
    return bool(plan.programs) and not any(map(check, plan.programs.values()))


def judge(plan: Plan, request: PlanRequest, phrasings: Phrasings, key: AnswerKey) -> dict[str, int]:
    question = request.question

    def correct(*answers: str | None) -> bool:
        return any(key.is_correct(question.question_id, answer) for answer in answers)

    program = plan.programs.get("global") if passes(plan) else None
    result = program and execute(program, request.worlds["global"]).result
    labels = [*phrasings.candidates(plan.candidates, question, key.matching), OTHER]
    groups = phrasings.groups(labels, question, key.matching)[:-1]
    likeliest = [labels[g.indices[g.shares.index(max(g.shares))]] for g in groups]
    meant = [label for label in likeliest if result and meaning(label) == meaning(result)]
    return {
        "plans": 1,
        "plans whose programs pass the checker": passes(plan),
        "plans without a program": not plan.programs,
        "plans that withhold the answer": plan.withheld is not None,
        "results that are true, as they are worded": correct(result),
        "results that are true, in the likeliest phrasing": correct(*meant or [result]),
        "true answers among the manager's candidates": correct(*plan.candidates),
        "true answers among each meaning's likeliest phrasing": correct(*likeliest),
        "true answers among the round's candidates": correct(*labels[:-1]),
        "candidates of the manager": len(plan.candidates),
        "candidates of the rounds": len(labels) - 1,
    }


def served_plans(requests: list[PlanRequest], options: argparse.Namespace) -> list[Plan]:
    """Ask a server for each plan once, or with `--repair` as often as an episode would."""
    repairs = Sampling().repairs if options.repair else 0
    source = HttpSource(
        base_url=options.url,
        text_model=options.model,
        vision_model=options.model,
        profile=Profile(max_n=1, schema_bounds=True),
        sampling=Sampling(reply_tokens=options.reply_tokens, repairs=repairs),
        timeout_s=1800,
        max_failure_share=1.0,  # failures are what is being counted
    )
    plans, at_once = [], 0
    with source.open(None, Responses(options.records)) as backend:
        for request in requests:
            try:
                plan = backend.plan(request)
            except RoleFailedError as error:
                plan = Plan((), unplanned=str(error))
            at_once += passes(plan)
            if options.repair and plan.programs and not passes(plan):
                plan = checked_plan(backend, request)[0]
            plans.append(plan)
            print(f"{len(plans)} asked, {at_once} passed at the first attempt", flush=True)
    return plans


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--plans", type=Path, required=True)
    parser.add_argument("--url")
    parser.add_argument("--model")
    parser.add_argument("--questions", type=int)
    parser.add_argument("--records", type=Path)
    parser.add_argument("--reply-tokens", type=int, default=Sampling().reply_tokens)
    parser.add_argument("--repair", action="store_true", help="quote the fault, and ask again")
    options = parser.parse_args()
    tables = options.data / "object_tables" / "oracle"
    dataset = Sqa3d(root=options.data / "sqa_task", scenes=tables).load(SEED)
    key, scenes = dataset.answer_key, set(dataset.splits.scenes["development"])
    questions = {q.question_id: q for q in dataset.questions if q.scene_id in scenes}
    development = Development(
        list(questions.values()), key.answers, key.matching, Policy(), SEED, 1, map_scenes=None
    )
    phrasings = Phrasings(count_phrasings(development))

    lines = options.plans.read_text(encoding="utf-8").splitlines()[: options.questions]
    rows = [json.loads(line) for line in lines]
    requests = [plan_request(dataset, questions[str(row["question_id"])]) for row in rows]
    if options.url:
        plans = served_plans(requests, options)
    else:
        replies = (PlanReply.model_validate(row["reply"]) for row in rows)
        plans = list(map(read_plan, replies, requests))
    totals: Counter[str] = Counter()
    for plan, request in zip(plans, requests, strict=True):
        totals.update(judge(plan, request, phrasings, key))
    for name, total in totals.items():
        print(f"{int(total):5}  {name}")


if __name__ == "__main__":
    main()
