"""`task=ask`: answer one question and save its picture, or open an interactive prompt."""

from dataclasses import asdict
from pathlib import Path

from PIL.Image import Image
from PIL.PngImagePlugin import PngInfo

from tame3d.errors import InputError, MismatchError
from tame3d.records.hashes import config_hash
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import replacing, stamped, write_json
from tame3d.room.observer import pose_from_coordinates
from tame3d.room.prompt import Prompt
from tame3d.room.reply import Reply
from tame3d.room.room import Room
from tame3d.tasks.command import Command
from tame3d.tasks.configuring import agents_of
from tame3d.tasks.schema import AskTask

_REGIMES = ("pose", "instances")


def ask(command: Command) -> None:
    task, folder = command.settings(AskTask, "task"), command.output_dir
    if RunFolder(folder).manifest_path.exists():
        raise MismatchError(f"{folder} holds a run; choose another folder")
    room, stamp = _open_room(command, task), config_hash(command.values)
    if task.floor_plan:
        _save(room.floor_plan(task.storey), folder / "floor_plan.png", stamp)
        print(f"Floor plan: {folder / 'floor_plan.png'}")
    place, options = (task.x, task.y, task.heading_deg), list(map(str, task.options))
    if task.question is not None:
        reply = room.ask(task.question, *place, task.situation, options=options, storey=task.storey)
        _save_reply(reply, folder, stamp)
        print(f"{reply}\n\n{reply.details}" if task.details else reply)
        print(f"\nPicture: {folder / 'answer.png'}")
        if reply.photograph:
            _save(reply.photograph, folder / "photograph.png", stamp)
            print(f"Photograph: {folder / 'photograph.png'}")
    elif not task.floor_plan:
        Prompt(room, folder, pose_from_coordinates(*place), task.situation, task.storey).run()


def _save_reply(reply: Reply, folder: Path, stamp: str) -> None:
    content = {
        "question": reply.question,
        **reply.decision.model_dump(mode="json"),
        "certified": reply.certified,
        "guarantee": reply.guarantee,
        "explanation": reply.explanation,
        "objects": [item.id for item in reply.objects],
        "pose": reply.pose and asdict(reply.pose),
        "notes": reply.notes,
        "cause": reply.cause and reply.cause.kind,
        "suggestion": reply.suggestion,
        "rounds": reply.trajectory.model_dump(mode="json")["rounds"],
    }
    write_json(folder / "answer.json", stamped(content, stamp))
    _save(reply.picture, folder / "answer.png", stamp)
    for stale in (*folder.glob("views/egocentric_?.png"), *folder.glob("views/global_?.png")):
        stale.unlink()  # an earlier question here may have looked more often
    for name, picture in reply.pictures.items():
        _save(picture, folder / "views" / f"{name}.png", stamp)


def _open_room(command: Command, task: AskTask) -> Room:
    values = command.values
    if values["reuse"] is not None or values["backend"]["name"] == "replay":
        raise InputError("task=ask takes a finished run as calibration=RUN_DIR")
    regime_keys = {key for key in command.stated if key.partition(".")[0] in _REGIMES}
    if tuned := sorted(regime_keys - {f"{g}.{k}" for g in _REGIMES for k in ("name", "identity")}):
        raise InputError(
            f"task=ask takes a regime's name and identity alone; drop {', '.join(tuned)}"
        )
    if values["calibration"] is None and command.stated_values("rule", "fusion"):
        raise InputError("rule and fusion have no effect without calibration=RUN_DIR")
    return Room(
        task.scene,
        values["calibration"],
        frames=task.frames,
        pose=values["pose"]["name"],
        instances=values["instances"]["name"] if command.stated_values("instances") else None,
        localiser=values["pose"].get("identity"),
        detector=values["instances"].get("identity"),
        agents=agents_of(command),
        assume_exchangeable=values["assume_exchangeable"],
        seed=values["seed"],
    )


def _save(picture: Image, path: Path, stamp: str) -> None:
    metadata = PngInfo()
    metadata.add_text("config_hash", stamp)
    with replacing(path) as partial:
        picture.save(partial, "PNG", pnginfo=metadata, compress_level=1)
