"""The PNG files under `views/`: one map for each scene, and one view for each pose and turn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, astuple
from functools import partial
from pathlib import Path
from typing import TypeAlias

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from tame3d.analysis.report.detections import DetectionErrors
from tame3d.geometry.camera import Camera, Window
from tame3d.geometry.frames import Pose
from tame3d.geometry.overhead import MapFrame, draw_overhead, footprints_world, is_shell, whole_room
from tame3d.geometry.photo_views import draw_photograph
from tame3d.geometry.scene import Scene
from tame3d.geometry.views import draw_view
from tame3d.records.hashes import digest
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import file_stem, replacing
from tame3d.workers import map_in_processes

_VIEW_WIDTH_PX = 256
_THUMBNAIL_WIDTH_PX = 192
_MANY_VIEWS = 2500  # more are drawn as thumbnails, to bound the time that they take
_MAP_SIDE_PX = 720

ViewSource: TypeAlias = Pose | str  # the pose of a rendering, or the name of a photograph


def view_name(scene_id: str, source: ViewSource) -> str:
    """A view's file. It names no question or split, so that questions and runs can share it."""
    place = digest(
        [scene_id, source] if isinstance(source, str) else [scene_id, *astuple(source)[:3]]
    )
    return f"{file_stem(scene_id)}_{place[:10]}.png"


def map_name(scene_id: str) -> str:
    return f"{file_stem(scene_id)}_map.png"


def draw_missing(
    run: RunFolder,
    sources: Mapping[str, Sequence[ViewSource]],
    load_scene: Callable[[str], Scene],
    workers: int,
) -> None:
    """Draw each scene's map and its views from `sources`. A scene that lacks none is not loaded."""
    manifest = run.manifest()
    camera = Camera.model_validate(manifest.config["camera"])
    many = sum(len(set(wanted)) for wanted in sources.values()) > _MANY_VIEWS
    width_px = _THUMBNAIL_WIDTH_PX if many else _VIEW_WIDTH_PX
    draw = partial(_draw_scene, load_scene, camera, width_px, run.views_dir, manifest.config_hash)
    jobs = []
    for scene_id, wanted in sources.items():
        missing = [
            source
            for source in dict.fromkeys(wanted)
            if not (run.views_dir / view_name(scene_id, source)).exists()
        ]
        if missing or not (run.views_dir / map_name(scene_id)).exists():
            jobs.append((scene_id, missing))
    list(map_in_processes(draw, jobs, workers if len(jobs) > 1 else 1))


def map_of(run: RunFolder, scene: Scene, errors: DetectionErrors | None) -> JsonObject:
    """Return what the page draws over a scene's map, in world coordinates."""
    # A scan's extent cannot be worked out again from the stored boxes.
    with Image.open(run.views_dir / map_name(scene.scene_id)) as picture:
        window = Window(*map(float, picture.info["window"].split()))
    drawn = {
        "picture": map_name(scene.scene_id),
        "window": asdict(window),
        "objects": _outlines(scene),
    }
    if errors is None:
        return drawn
    return drawn | {
        "missed": _outlines(Scene(scene.scene_id, errors.missed)),
        "spurious": [item.id for item in errors.spurious],
        "true_labels": list(errors.true_labels.items()),
    }


def _outlines(scene: Scene) -> list[JsonObject]:
    outlines = footprints_world(scene).round(2).tolist()
    return [
        {"id": item.id, "label": item.label, "shell": is_shell(item), "outline": outline}
        for item, outline in zip(scene.objects, outlines, strict=True)
    ]


def _draw_scene(
    load_scene: Callable[[str], Scene],
    camera: Camera,
    width_px: int,
    folder: Path,
    config_hash: str,
    job: tuple[str, Sequence[ViewSource]],
) -> None:
    scene_id, sources = job
    scene = load_scene(scene_id)
    if not (map_path := folder / map_name(scene_id)).exists():
        window = whole_room(scene)
        overhead, _ = draw_overhead(scene, MapFrame(window, _MAP_SIDE_PX))
        _save(
            overhead, map_path, config_hash=config_hash, window=" ".join(map(str, astuple(window)))
        )
    photographs = {each.name: each for each in scene.photographs}
    for source in sources:
        if isinstance(source, Pose):
            view = draw_view(scene, source, camera, width_px)
        elif source in photographs:
            view = draw_photograph(scene, photographs[source], camera.width)
        else:  # a stored scene has no frames, and a rendering must not pass for one
            continue
        _save(view, folder / view_name(scene_id, source), config_hash=config_hash)


def _save(picture: Image.Image, path: Path, **metadata: str) -> None:
    info = PngInfo()
    for key, value in metadata.items():
        info.add_text(key, value)
    with replacing(path) as unfinished:
        picture.save(unfinished, "PNG", pnginfo=info, compress_level=1)
