"""`task=ask`: one question, with its reason, programs, evidence and pictures."""

from pathlib import Path

from PIL.Image import Image
from PIL.PngImagePlugin import PngInfo

from tame3d.errors import InputError, MismatchError
from tame3d.pipeline.asking import Room
from tame3d.pipeline.inputs import open_calibrated, stamped
from tame3d.pipeline.job import Agents, checked
from tame3d.records.hashes import config_hash
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import replacing, write_json
from tame3d.tasks.inheritance import for_calibration
from tame3d.tasks.options import AskTask
from tame3d.tasks.request import Request, build_group


def main(request: Request) -> None:
    task, folder = request.settings(AskTask, "task"), request.output_dir
    if task.question is None and not task.floor_plan:
        raise InputError("task=ask needs task.question, or task.floor_plan=true to choose a pose")
    if RunFolder(folder).manifest_path.exists():
        raise MismatchError(f"{folder} holds a run; choose another folder")
    room, stamp = _open_room(request, task), config_hash(request.values)
    if task.floor_plan:
        _save(room.floor_plan(), folder / "floor_plan.png", stamp)
        print(f"Floor plan: {folder / 'floor_plan.png'}")
    if task.question is None:
        return
    if task.x is None or task.y is None or task.heading_deg is None:
        raise InputError(
            "a question needs task.x, task.y and task.heading_deg; "
            "task.floor_plan=true draws a plan to choose them from"
        )
    reply = room.ask(task.question, task.x, task.y, task.heading_deg, task.situation)
    content = {
        "question": task.question,
        **reply.decision.model_dump(mode="json"),
        "certified": reply.certified,
        "guarantee": reply.guarantee,
        "rounds": reply.trajectory.model_dump(mode="json")["rounds"],
    }
    write_json(folder / "answer.json", stamped(content, stamp))
    for stale in (*folder.glob("views/egocentric_?.png"), *folder.glob("views/global_?.png")):
        stale.unlink()  # an earlier question here may have looked more often
    for name, picture in reply.pictures.items():
        _save(picture, folder / "views" / f"{name}.png", stamp)
    print(f"{reply}\n\nPictures and answer.json: {folder}")


def _open_room(request: Request, task: AskTask) -> Room:
    values = request.values
    if values["reuse"] is not None or values["backend"]["name"] == "replay":
        raise InputError("task=ask takes a finished run as calibration=RUN_DIR")
    regime_keys = {key for key in request.stated if key.startswith(("pose.", "instances."))}
    if tuned := sorted(regime_keys - {"pose.name", "instances.name"}):
        raise InputError(f"task=ask takes a regime's name alone; drop {', '.join(tuned)}")
    if values["calibration"] is not None:
        values = for_calibration(request, open_calibrated(values["calibration"]))
    elif any(key.startswith(("rule.", "fusion.")) for key in request.stated):
        raise InputError("rule and fusion have no effect without calibration=RUN_DIR")
    groups = {group: values[group] for group in Agents.model_fields}
    return Room(
        task.scene,
        values["calibration"],
        pose=values["pose"]["name"],
        instances=values["instances"]["name"],
        agents=checked(Agents, groups | {"backend": build_group("backend", values["backend"])}),
        seed=values["seed"],
    )


def _save(picture: Image, path: Path, stamp: str) -> None:
    metadata = PngInfo()
    metadata.add_text("config_hash", stamp)
    with replacing(path) as partial:
        picture.save(partial, "PNG", pnginfo=metadata, compress_level=1)
