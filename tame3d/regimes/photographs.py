"""`data.frames`: episodes look at a scene's photographs instead of renderings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from tame3d.datasets.dataset import Dataset
from tame3d.geometry.rasters import GeometryKind
from tame3d.geometry.scene import Scene
from tame3d.readers.frames.placing import SceneFrames
from tame3d.regimes.instances import AlteredScenes, scenes_for, source_folder


def open_frames(dataset: Dataset, root: Path) -> Dataset:
    """Check the frames of each scene that has episodes, which are in the folder of its name."""
    scenes = source_folder(scenes_for(dataset, "data.frames"))
    assert scenes
    frames = {
        scene_id: SceneFrames.open(root / scene_id, scenes.read(scene_id))
        for scene_id in sorted({each.scene_id for each in (*dataset.questions, *dataset.training)})
    }
    checksums = {f"frames/{name}": each.folder.checksum() for name, each in frames.items()}
    return replace(dataset, frames=frames, checksums=dataset.checksums | checksums)


def with_photographs(dataset: Dataset) -> Dataset:
    """Attach the dataset's frames to its scenes. Call it after the regimes that change objects."""
    if not dataset.frames:
        return dataset
    return replace(dataset, scenes=_PhotographedScenes(dataset.scenes, dataset.frames))


@dataclass(frozen=True)
class _PhotographedScenes(AlteredScenes):
    frames: Mapping[str, SceneFrames]

    @property
    def geometry(self) -> GeometryKind:
        return "photographs"

    def load(self, scene_id: str) -> Scene:
        scene = self.base.load(scene_id)
        # A room that only trains the localiser is never looked at, and needs no frames.
        return self.frames[scene_id].attach(scene) if scene_id in self.frames else scene
