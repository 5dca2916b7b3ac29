"""What a request of `task=run` comes to. A sweep works it out for each job before any starts."""

from dataclasses import dataclass

from tame3d.errors import InputError
from tame3d.pipeline.inputs import open_calibrated
from tame3d.pipeline.job import Conclusion
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.tasks import inheritance
from tame3d.tasks.options import Replay
from tame3d.tasks.request import Request, build_job


@dataclass(frozen=True)
class Intent:
    config: JsonObject  # as the manifest will hold it
    settings: Conclusion  # a whole `Job`, unless it is a reuse
    source: RunFolder | None = None  # the run that is reused or replayed


def intent_of(request: Request) -> Intent:
    values = request.values
    replaying = values["backend"]["name"] == "replay"
    if values["reuse"] is not None:
        if replaying:
            raise InputError("reuse= and backend=replay exclude each other; choose one")
        source = RunFolder.finished(str(values["reuse"]))
        config = inheritance.for_reuse(request, source)
        return Intent(config, Conclusion.of(config), source)
    if replaying:
        source = RunFolder.finished(request.settings(Replay, "backend").source)
        config, values = inheritance.for_replay(request, source)
        return Intent(config, build_job(values), source)
    if values["calibration"] is not None:
        values = inheritance.for_calibration(request, open_calibrated(values["calibration"]))
    job = build_job(values)
    return Intent(job.model_dump(mode="json"), job)
