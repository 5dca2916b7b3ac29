"""`task=probe`: check a model server in a few requests, and estimate what the run needs."""

from rich.console import Console

from tame3d.backends.http.probe import probe
from tame3d.backends.http.source import HttpSource
from tame3d.errors import InputError
from tame3d.pipeline.inputs import Inputs, stamped
from tame3d.records.hashes import config_hash
from tame3d.records.record import JsonObject
from tame3d.records.storage import write_json
from tame3d.tasks.request import Request, build_job


def main(request: Request) -> None:
    if request.values["backend"]["name"] != "http":
        raise InputError("task=probe checks a model server; add backend=http and its settings")
    job = build_job(request.values)
    assert isinstance(job.backend, HttpSource)
    inputs = Inputs.load(job)
    dataset = inputs.dataset
    question = (inputs.questions("development") or dataset.questions)[0]
    # A server's words are never read as markup.
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    introduced: set[str] = set()

    def announce(finding: JsonObject) -> None:
        roles, status = ", ".join(finding["roles"]), finding["status"]
        if roles not in introduced or finding["check"] == "round":
            introduced.add(roles)
            console.print(f"As {roles}:", style="bold")
        style = {"warning": "yellow", "failed": "red"}.get(status)
        console.print(f"  {status:8}{finding['check']:11}{finding['detail']}", style=style)

    with console.status("Probing"):
        found = probe(
            job.backend,
            questions=len(dataset.questions),
            rounds=job.rounds,
            sample=(dataset.scenes.load(question.scene_id), question),
            policy=job.policy(dataset.answer_key.matching),
            announce=announce,
        )
    path = request.output_dir / "probe.json"
    write_json(path, stamped(found, config_hash(job.model_dump(mode="json"))))
    if not found["ok"]:
        raise InputError(f"the server cannot run this config as it is; see {path}")
    console.print(_estimate_in_words(found["estimate"]))
    console.print(f"Results: {path}")


def _estimate_in_words(estimate: JsonObject) -> str:
    amounts = ", ".join(
        f"{estimate[key]:,} {key.replace('_', ' ')}"
        for key in ("requests", "prompt_tokens", "completion_tokens")
        if estimate[key] is not None
    )
    return f"{estimate['questions']:,} questions need about {amounts} ({estimate['basis']})."
