"""`task=verify`: check a run, or every run under a folder."""

from tame3d.errors import InputError, MismatchError
from tame3d.pipeline.verification import faults_of
from tame3d.records.run_folder import RunFolder
from tame3d.tasks.options import VerifyTask
from tame3d.tasks.request import Request


def main(request: Request) -> None:
    path = request.settings(VerifyTask, "task").path
    runs = [RunFolder(manifest.parent) for manifest in sorted(path.rglob("manifest.json"))]
    if not runs:
        raise InputError(f"{path} holds no run: there is no manifest.json in or under it")
    faults = [fault for run in runs for fault in faults_of(run)]
    if faults:
        raise MismatchError("\n  ".join(["verification failed:", *faults[:20]]))
    print(f"Verified {len(runs)} run(s) in {path}: checksums, hashes and every metric agree.")
