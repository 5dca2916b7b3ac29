"""`task=probe`: check a model server in a few requests, and estimate what the run needs."""

from functools import partial

from rich.console import Console

from tame3d.backends.http.probe.run import probe as probe_server
from tame3d.backends.http.server import ServerSource
from tame3d.backends.recording import Responses
from tame3d.errors import InputError
from tame3d.pipeline.fitting import fit
from tame3d.pipeline.loading import load_dataset
from tame3d.pipeline.rollout import play_sample
from tame3d.records.hashes import config_hash
from tame3d.records.record import JsonObject
from tame3d.records.storage import stamped, write_json
from tame3d.tasks.command import Command
from tame3d.tasks.configuring import config_of


def probe(command: Command) -> None:
    if command.values["backend"]["name"] not in ("http", "hybrid"):
        raise InputError("task=probe checks a model server; add backend=hybrid and its settings")
    config = config_of(command).model_copy(update={"allow_uncertified": True})
    assert isinstance(config.backend, ServerSource)
    dataset, checkpoint = fit(config, load_dataset(config))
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
            sample=(dataset.scenes.load(question.scene_id), question),
            policy=config.policy(dataset.answer_key.matching),
            estimate_cost=lambda source: source.estimate_cost(
                checkpoint.policy_dir, Responses(), partial(play_sample, config, dataset)
            ),
            announce=announce,
        )
    if estimate := outcome["estimate"]:
        estimate["questions"] = len(dataset.questions)
    path = command.output_dir / "probe.json"
    write_json(path, stamped(outcome, config_hash(config.settings())))
    if not outcome["ok"]:
        raise InputError(f"the server cannot run this config as it is; see {path}")
    console.print(
        "{questions:,} questions need about {requests:,} requests and {tokens:,} tokens.".format(
            **estimate
        )
    )
    console.print(f"Results: {path}")
