"""`task=probe`: check a model server in a few requests, and estimate what the run needs."""

from rich.console import Console

from tame3d.backends.http.probe.run import probe as probe_server
from tame3d.backends.http.source import HttpSource
from tame3d.errors import InputError
from tame3d.pipeline.fitting import fit
from tame3d.pipeline.loading import load_dataset
from tame3d.records.hashes import config_hash
from tame3d.records.record import JsonObject
from tame3d.records.storage import stamped, write_json
from tame3d.tasks.command import Command
from tame3d.tasks.configuring import config_of


def probe(command: Command) -> None:
    if command.values["backend"]["name"] != "http":
        raise InputError("task=probe checks a model server; add backend=http and its settings")
    config = config_of(command).model_copy(update={"allow_uncertified": True})
    assert isinstance(config.backend, HttpSource)
    dataset, _ = fit(config, load_dataset(config))
    if not dataset.questions or dataset.scores is not None:
        raise InputError(f"data={config.data.name} has no scenes to look at; choose other data")
    question = (dataset.questions_in("development") or dataset.questions)[0]
    # A server's words are never read as markup.
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    introduced: set[str] = set()

    def announce(finding: JsonObject) -> None:
        roles, status = ", ".join(finding["roles"]), finding["status"]
        if roles not in introduced or finding["check"] == "round":
            introduced.add(roles)
            console.print(f"As {roles}:", style="bold")
        style = {"warning": "yellow", "failed": "red"}.get(status)
        console.print(f"  {status:8}{finding['check']:11}{finding['detail']}", style=style)

    with console.status("Probing"):
        outcome = probe_server(
            config.backend,
            questions=len(dataset.questions),
            rounds=config.acquisition.budget + 1,
            sample=(dataset.scenes.load(question.scene_id), question),
            policy=config.policy(dataset.answer_key.matching),
            announce=announce,
        )
    path = command.output_dir / "probe.json"
    write_json(path, stamped(outcome, config_hash(config.settings())))
    if not outcome["ok"]:
        raise InputError(f"the server cannot run this config as it is; see {path}")
    console.print(_estimate_in_words(outcome["estimate"]))
    console.print(f"Results: {path}")


def _estimate_in_words(estimate: JsonObject) -> str:
    amounts = ", ".join(
        f"{estimate[key]:,} {key.replace('_', ' ')}"
        for key in ("requests", "prompt_tokens", "completion_tokens")
        if estimate[key] is not None
    )
    return f"{estimate['questions']:,} questions need about {amounts} ({estimate['basis']})."
