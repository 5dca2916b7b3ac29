"""Prompts that show a room. An expert's prompt is built from its own world alone."""

from collections.abc import Iterable, Sequence

import numpy as np

from tame3d.agents.backend import Drawing, ExpertRequest
from tame3d.backends.http.client.pictures import Picture, Png, encode_drawing, tile_if_needed
from tame3d.backends.http.client.prompts import Prompt, render
from tame3d.geometry.boxes import CORNER_SIGNS, rotate_about_z
from tame3d.geometry.camera import Sighting, Window
from tame3d.geometry.frames import turn_to_face_deg
from tame3d.geometry.scene import SceneObject
from tame3d.programs.colors import COLOR_NAMES, brighten_scan, color_index
from tame3d.programs.world import World
from tame3d.records.questions import Question
from tame3d.records.trajectory import Claim


def expert_prompt(request: ExpertRequest, max_images: int | None) -> Prompt:
    """Build the prefix that an expert's claim and all its ballots share."""
    pictures = tile_if_needed(caption_pictures(request), max_images)
    return Prompt(render("expert_system", expert=request.expert), pictures, _describe_case(request))


def critic_prompt(request: ExpertRequest, claim: Claim) -> Prompt:
    prompt = Prompt(render("critic_system"), (), _describe_case(request))
    return prompt.followed_by("critic", expert=request.expert, claim=claim.model_dump())


def direct_prompt(
    question: Question,
    seen: World,
    room: World,
    pictures: Iterable[Picture],
    max_images: int | None,
    reasoning: bool,
) -> Prompt:
    """Build the prompt of a model that answers alone: both experts' objects, but no program."""
    text = render("direct", question=question, tables=[_seen_table(seen), _geometry_table(room)])
    system = render("direct_system", sighted=True, reasoning=reasoning)
    return Prompt(system, tile_if_needed(tuple(pictures), max_images), text)


def caption_pictures(request: ExpertRequest) -> tuple[Picture, ...]:
    """Caption an expert's pictures, and leave out those that repeat another."""
    if request.expert == "global":
        latest = dict(zip((None, *request.world.windows), request.drawings, strict=True))
        if request.overview and not request.world.complete:  # the map has grown since round 0
            latest[None] = request.overview
        return tuple(caption_map(drawing, window) for window, drawing in latest.items())
    captions: dict[Png, list[str]] = {}
    views = zip(request.world.sightings, request.drawings, strict=True)
    for number, (view, drawing) in enumerate(views, start=1):
        caption = _caption_view(number, view, request.world)
        captions.setdefault(encode_drawing(drawing), []).append(caption)
    return tuple(Picture(" It is also: ".join(each), png) for png, each in captions.items())


def caption_map(drawing: Drawing, window: Window | None = None) -> Picture:
    return Picture(render("caption_overhead", window=window), encode_drawing(drawing))


def _caption_view(number: int, view: Sighting, world: World) -> str:
    if (taken := view.photograph_pose) is None:
        return render(
            "caption_view", number=number, turn_deg=view.turn_deg % 360, camera=world.camera
        )
    x_m, y_m, _ = np.round(world.pose.world_to_observer((taken.x, taken.y, 0.0)), 1) + 0.0
    hour = round((world.pose.heading_deg - taken.heading_deg) / 30) % 12 or 12
    return render("caption_photograph", number=number, x_m=x_m, y_m=y_m, hour=hour)


def _describe_case(request: ExpertRequest) -> str:
    table = _seen_table if request.expert == "egocentric" else _geometry_table
    return render(
        "case", table=table(request.world), question=request.question, evidence=request.evidence
    )


def _seen_table(world: World) -> str:
    views = list(enumerate(world.sightings, start=1))
    rows = [
        [item.id, item.label, [n for n, view in views if item.id in view.shares], *_score(item)]
        for item in world.objects
    ]
    return render("objects_seen", rows=rows, detected=_are_detected(world.objects))


def _geometry_table(world: World) -> str:
    """Tabulate the objects, nearest first, in the observer's frame: a model rotates badly."""
    objects, pose = world.objects, world.pose
    centers = np.reshape([item.center for item in objects], (-1, 3))
    half_sizes = np.reshape([item.size for item in objects], (-1, 3)) / 2
    yaws_rad = np.radians([item.yaw_deg for item in objects])
    offsets = rotate_about_z(CORNER_SIGNS * half_sizes[:, None], yaws_rad[:, None])
    corners = pose.world_to_observer(centers[:, None] + offsets)
    extents_m = np.stack([corners.min(axis=1), corners.max(axis=1)], axis=-1)  # (B, 3, 2)
    observer_in_box = rotate_about_z(np.array([pose.x, pose.y, 0.0]) - centers, -yaws_rad)
    gaps_m = np.linalg.norm((np.abs(observer_in_box) - half_sizes)[:, :2].clip(min=0), axis=1)
    hours = np.rint(-turn_to_face_deg(pose.world_to_observer(centers)) / 30).astype(int) % 12
    colors, rows = _color_names(objects), []
    for index in np.argsort(gaps_m.round(3), kind="stable"):
        item = objects[index]
        hour = (int(hours[index]) or 12) if gaps_m[index] else "around"
        lengths_m = (gaps_m[index], *extents_m[index], np.sort(item.size[:2]))
        rounded_m = [(np.round(each, 6).round(1) + 0.0).tolist() for each in lengths_m]  # no "-0.0"
        state = None if item.is_open is None else "open" if item.is_open else "closed"
        notes = filter(None, (item.section, state))
        rows.append(
            [item.id, item.label, colors.get(item.id), hour, *rounded_m, *_score(item), *notes]
        )
    detected = _are_detected(objects)
    return render("objects_table", rows=rows, detected=detected, complete=world.complete)


def _color_names(objects: Sequence[SceneObject]) -> dict[str, str]:
    colored = [item for item in objects if item.color]
    rgb = brighten_scan(np.array([item.color for item in colored], dtype=float).reshape(-1, 3))
    return {item.id: COLOR_NAMES[i] for item, i in zip(colored, color_index(rgb), strict=True)}


def _are_detected(objects: Sequence[SceneObject]) -> bool:
    return any(item.score is not None for item in objects)


def _score(item: SceneObject) -> list[float]:
    return [] if item.score is None else [round(item.score, 2)]
