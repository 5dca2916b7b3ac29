"""`task=probe`: check a model server in a few requests, and estimate what the run needs."""

from rich.console import Console

from tame3d.backends.http.probe import probe
from tame3d.backends.http.source import HttpSource
from tame3d.errors import InputError
from tame3d.pipeline.inputs import Inputs, stamped
from tame3d.records.hashes import config_hash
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
    findings = probe(
        job.backend,
        questions=len(dataset.questions),
        rounds=job.rounds,
        sample=(dataset.scenes.load(question.scene_id), question),
        policy=job.policy(dataset.answer_key.matching),
    )
    path = request.output_dir / "probe.json"
    write_json(path, stamped(findings, config_hash(job.model_dump(mode="json"))))
    Console().print_json(data=findings)
    if not findings["ok"]:
        raise InputError(f"the server cannot run this config as it is; see {path}")
