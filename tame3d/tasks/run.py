"""`task=run`: episodes, calibration, decisions and metrics, into one folder."""

from tame3d.errors import InputError
from tame3d.pipeline import runs
from tame3d.pipeline.inputs import open_calibrated
from tame3d.pipeline.job import Conclusion, checked
from tame3d.records.run_folder import RunFolder
from tame3d.tasks import inheritance
from tame3d.tasks.console import print_results
from tame3d.tasks.options import Replay
from tame3d.tasks.request import Request, build_job
from tame3d.tasks.resume import announce_resume_command


def main(request: Request) -> None:
    values = request.values
    replaying = values["backend"]["name"] == "replay"
    if values["reuse"] is not None and replaying:
        raise InputError("reuse= and backend=replay exclude each other; choose one")
    if values["reuse"] is not None:
        _reuse(request, RunFolder.finished(str(values["reuse"])))
    elif replaying:
        _replay(request, RunFolder.finished(request.settings(Replay, "backend").source))
    else:
        _play(request)
    print_results(RunFolder(request.output_dir), briefly=request.sweep_dir is not None)


def _play(request: Request) -> None:
    values = request.values
    if values["calibration"] is not None:
        values = inheritance.for_calibration(request, open_calibrated(values["calibration"]))
    job = build_job(values)
    if job.backend.remote:
        announce_resume_command()  # now, since nothing can be printed after `kill -9`
    runs.run(job, request.launch(job.model_dump(mode="json")))


def _reuse(request: Request, source: RunFolder) -> None:
    config = inheritance.for_reuse(request, source)
    settings = checked(Conclusion, {key: config[key] for key in Conclusion.model_fields})
    runs.reuse(settings, source, request.launch(config))


def _replay(request: Request, source: RunFolder) -> None:
    config, values = inheritance.for_replay(request, source)
    runs.replay(build_job(values), source, request.launch(config))
