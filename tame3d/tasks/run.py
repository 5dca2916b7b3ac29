"""`task=run`: episodes, calibration, decisions and metrics, into one folder."""

from tame3d.pipeline import runs
from tame3d.pipeline.job import Job
from tame3d.tasks.console import print_results
from tame3d.tasks.intent import intent_of
from tame3d.tasks.request import Request
from tame3d.tasks.resume import announce_resume_command


def main(request: Request) -> None:
    intent, in_sweep = intent_of(request), request.sweep_dir is not None
    launch = request.launch(intent.config)
    match intent.settings, intent.source:
        case Job() as job, None:
            if job.backend.remote and not in_sweep:
                announce_resume_command()  # now, since nothing can be printed after `kill -9`
            runs.run(job, launch)
        case Job() as job, source if source:
            runs.replay(job, source, launch)
        case settings, source if source:
            runs.reuse(settings, source, launch)
    print_results(launch.folder, briefly=in_sweep)
