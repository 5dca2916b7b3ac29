"""`task=run`: the whole method, into one folder."""

from tame3d.pipeline.storing import store_run
from tame3d.tasks.command import Command
from tame3d.tasks.configuring import config_of
from tame3d.tasks.console import print_results
from tame3d.tasks.resume import announce_resume_command


def run(command: Command) -> None:
    config, in_sweep = config_of(command), command.sweep_dir is not None
    config.rule.warn_of_unused_levels(key.removeprefix("rule.") for key in command.stated)
    if config.calls_server and not in_sweep:
        announce_resume_command()  # now, since nothing can be printed after `kill -9`
    folder = store_run(config, command.output_dir, command.overrides, command.sweep_dir)
    print_results(folder, briefly=in_sweep)
