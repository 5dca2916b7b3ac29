"""What decides the scores, part by part, so that a refusal can name what differs."""

import inspect
from pathlib import Path

from tame3d.datasets.dataset import Regime
from tame3d.pipeline.job import Agents
from tame3d.records.hashes import code_digest, decisive
from tame3d.records.matching import Matching
from tame3d.records.record import JsonObject
from tame3d.simulation.study import Simulation

_PACKAGE = Path(__file__).parents[1]

_POLICY_CODE = {
    "agents": ["agents"],
    "geometry": ["geometry"],
    "programs": ["programs"],
    "matching": ["records/matching.py", "records/sqa3d_scoring.py"],
    "seeds": ["records/seeds.py"],
    "readers": [
        *("datasets/cells.py", "datasets/masks.py", "datasets/object_tables.py"),
        *("datasets/point_clouds.py", "datasets/reading.py"),
        *("datasets/scan_frame.py", "datasets/scannet.py"),
    ],
    "regimes": ["datasets/poses.py", "datasets/instances.py"],
}


def policy_parts(agents: Agents, matching: Matching, geometry: str) -> JsonObject:
    """The parts that need no dataset. A run adds `pose`, `instances` and `development`."""
    module = Path(inspect.getfile(type(agents.backend)))
    # A built-in backend is a package. Of anyone else's, the file that defines it is covered.
    backend_code = module.parent if module.is_relative_to(_PACKAGE / "backends") else module
    code = {
        part: code_digest(_PACKAGE / name for name in names) for part, names in _POLICY_CODE.items()
    }
    return {
        "backend": agents.backend.fingerprint(),
        "critic": agents.critic.model_dump(mode="json"),
        "acquisition": agents.acquisition.model_dump(mode="json"),
        "camera": agents.camera.model_dump(mode="json"),
        "matching": matching,
        "geometry": geometry,
        "code": code | {"backend": code_digest([backend_code])},
    }


def regime_part(regime: Regime) -> JsonObject:
    """A regime's settings less its files, whose content is the data and not the policy."""
    files = {name for name, value in regime if isinstance(value, Path) or value is None}
    return decisive(regime.model_dump(mode="json", exclude=files))


def simulation_parts(simulation: Simulation, budget: int) -> JsonObject:
    return {
        "simulation": simulation.model_dump(mode="json", exclude={"split_seed"}),
        "acquisition": {"budget": budget},
        "code": {"simulation": code_digest([_PACKAGE / "simulation"])},
    }
