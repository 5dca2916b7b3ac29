"""Prompts for the experts and the critic. An expert's prompt is built from its own world alone."""

import numpy as np

from tame3d.agents.backend import ExpertRequest
from tame3d.backends.http.client.pictures import Picture, encode_drawing, tile_if_needed
from tame3d.backends.http.client.prompts import Prompt, render
from tame3d.geometry.frames import turn_to_face_deg
from tame3d.programs.colors import COLOR_NAMES, color_index
from tame3d.programs.world import World
from tame3d.records.trajectory import Claim


def expert_prompt(request: ExpertRequest, max_images: int | None) -> Prompt:
    """Build the prefix that an expert's claim and all its ballots share."""
    pictures = tile_if_needed(caption_pictures(request), max_images)
    return Prompt(render("expert_system", expert=request.expert), pictures, _describe_case(request))


def critic_prompt(request: ExpertRequest, claim: Claim) -> Prompt:
    prompt = Prompt(render("critic_system"), (), _describe_case(request))
    return prompt.followed_by("critic", expert=request.expert, claim=claim.model_dump())


def caption_pictures(request: ExpertRequest) -> tuple[Picture, ...]:
    world = request.world
    if request.expert == "egocentric":
        captions = [
            render("caption_view", number=number, turn_deg=view.turn_deg % 360, camera=world.camera)
            for number, view in enumerate(world.sightings, start=1)
        ]
    else:
        captions = [render("caption_overhead", window=w) for w in (None, *world.windows)]
    pairs = zip(captions, request.drawings, strict=True)
    return tuple(Picture(caption, encode_drawing(drawing)) for caption, drawing in pairs)


def _describe_case(request: ExpertRequest) -> str:
    rows = _seen_rows if request.expert == "egocentric" else _geometry_rows
    return render(
        "case",
        expert=request.expert,
        rows=rows(request.world),
        question=request.question,
        evidence=request.evidence,
    )


def _seen_rows(world: World) -> list[list[object]]:
    views = list(enumerate(world.sightings, start=1))
    return [
        [item.id, item.label, [number for number, view in views if item.id in view.shares]]
        for item in world.objects
    ]


def _geometry_rows(world: World) -> list[list[object]]:
    """Tabulate the objects, nearest first, in the observer's frame: a model rotates badly."""
    centers = world.pose.world_to_observer(np.reshape([o.center for o in world.objects], (-1, 3)))
    distances_m = np.hypot(centers[:, 0], centers[:, 1])
    hours = np.rint(-turn_to_face_deg(centers) / 30).astype(int) % 12
    rows: list[list[object]] = []
    for index in np.argsort(distances_m.round(3), kind="stable"):
        item = world.objects[index]
        lengths_m = (*centers[index], distances_m[index], *sorted(item.size[:2]), item.size[2])
        color = item.color and COLOR_NAMES[int(color_index(np.array(item.color, dtype=float)))]
        rounded_m = [round(float(length), 1) + 0.0 for length in lengths_m]  # no "-0.0"
        state = None if item.is_open is None else "open" if item.is_open else "closed"
        notes = filter(None, (item.section, state))
        rows.append([item.id, item.label, color, int(hours[index]) or 12, *rounded_m, *notes])
    return rows
