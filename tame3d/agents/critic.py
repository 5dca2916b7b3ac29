"""The critic: does an expert's claim stand on its evidence?"""

from typing import Literal

from pydantic import Field

from tame3d.agents.backend import Backend, ExpertRequest
from tame3d.programs.interpreter import execute
from tame3d.records.trajectory import Claim, Verdict
from tame3d.settings import Settings


class Critic(Settings):
    name: Literal["checked", "none"] = "checked"
    repairs: int = Field(1, ge=0, le=5)  # further claims allowed to a rejected expert

    def judge(self, backend: Backend, request: ExpertRequest, claim: Claim) -> Verdict:
        """The backend is asked only about a claim that passes the mechanical checks."""
        reasons = mechanical_faults(request, claim) or backend.review(request, claim)
        return Verdict(claim=claim, accepted=not reasons, reasons=tuple(reasons))


def mechanical_faults(request: ExpertRequest, claim: Claim) -> list[str]:
    faults = []
    reachable = {item.id for item in request.world.objects}
    # One wording for unseen and non-existent objects, or a repair would reveal which exist.
    if strays := [object_id for object_id in claim.cited if object_id not in reachable]:
        faults.append(f"cites objects that it has not observed: {', '.join(strays)}")
    if request.program is not None:
        rerun = execute(request.program, request.world)
        if claim.frame != rerun.frame:
            faults.append(f"speaks in frame {claim.frame!r}, but its program in {rerun.frame!r}")
        if claim.program_result != rerun.result:
            faults.append(
                f"reports that its program gave {claim.program_result!r}, "
                f"but running it again gives {rerun.result!r}"
            )
    return faults
