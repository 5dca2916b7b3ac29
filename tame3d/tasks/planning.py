"""Plan a sweep's jobs before any starts, and check that its folder is free."""

from collections import Counter
from itertools import product
from pathlib import Path
from typing import cast

from hydra import compose
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf, open_dict

from tame3d.analysis.jobs import PLAN_NAME, PlannedJob, SweepPlan
from tame3d.errors import InputError, MismatchError, Tame3DError, warn
from tame3d.records.hashes import require_same, without_operational
from tame3d.records.storage import read_record
from tame3d.tasks.command import Command
from tame3d.tasks.configuring import config_of


def plan_sweep(master: DictConfig, sweep_dir: Path) -> tuple[SweepPlan, bool]:
    """Compose and check each job of `task=run` as its launcher will, and write nothing.

    Returns the plan, and whether some job calls a server.
    """
    jobs, errors, remote = [], {}, False
    for number, overrides in enumerate(_job_overrides(master)):
        folder, command = _compose(master, number, overrides)
        if command.values["task"]["name"] != "run":
            continue
        try:
            config = config_of(command)
            remote |= config.calls_server
            settings = without_operational(config.settings())
        except Tame3DError as error:
            settings, errors[folder] = None, error
        jobs.append(PlannedJob(folder=folder, overrides=overrides, config=settings))
    for folder, count in Counter(job.folder for job in jobs).items():
        if count > 1 or folder == "." or ".." in Path(folder).parts or Path(folder).anchor:
            raise InputError(
                f"hydra.sweep.subdir must give each job its own folder in the sweep's, not {folder}"
            )
    if errors and len(errors) == len(jobs):
        raise next(iter(errors.values()))
    _require_free_folder(sweep_dir, {job.folder: job for job in jobs}, errors)
    for folder, cause in errors.items():
        warn(f"job {folder} will fail: {cause}")
    return SweepPlan(jobs=jobs), remote


def _require_free_folder(
    sweep_dir: Path, jobs: dict[str, PlannedJob], errors: dict[str, Tame3DError]
) -> None:
    """Refuse a folder with other results. The same sweep resumes, under any launcher."""
    if not (sweep_dir / PLAN_NAME).exists():
        results = ["manifest.json", "summary.json", *(f"{name}/manifest.json" for name in jobs)]
        if clash := next((name for name in results if (sweep_dir / name).exists()), None):
            raise MismatchError(f"{sweep_dir} holds other results ({clash}); choose another folder")
        return
    stored = read_record(sweep_dir / PLAN_NAME, SweepPlan).jobs
    refusal = f"{sweep_dir} holds another sweep; choose another folder"
    if len(stored) != len(jobs):
        raise MismatchError(f"{refusal}. It has {len(stored)} job(s), and this one {len(jobs)}")
    for old in stored:
        if old.folder not in jobs:
            raise MismatchError(f"{refusal}. This one has no job in {old.folder}")
        # A job whose settings were refused has left nothing, so corrected ones may take its place.
        if old.config is not None:
            if (config := jobs[old.folder].config) is None:
                raise errors[old.folder]
            require_same(old.config, config, refusal)


def job_folder(config: DictConfig) -> str:
    return Path(str(config.hydra.sweep.subdir)).as_posix()


def _job_overrides(master: DictConfig) -> list[list[str]]:
    """Expand the experiment's lists and the command line's, which take precedence, into a grid."""
    params = OmegaConf.select(master, "hydra.sweeper.params") or {}
    written = [*(f"{key}={values}" for key, values in params.items()), *_typed(master, "task")]
    parser = OverridesParser.create(GlobalHydra.instance().config_loader())
    axes = {}
    for each in parser.parse_overrides(written):
        swept = each.is_sweep_override()
        values = each.sweep_string_iterator() if swept else [each.get_value_element_as_str()]
        axes[each.get_key_element()] = [f"{each.get_key_element()}={value}" for value in values]
    return [list(job) for job in product(*axes.values())]


def _typed(master: DictConfig, kind: str) -> list[str]:
    """Return the command line's `task` or `hydra` overrides, with their variables unresolved."""
    return cast(list[str], OmegaConf.to_container(master.hydra.overrides[kind], resolve=False))


def _compose(master: DictConfig, number: int, overrides: list[str]) -> tuple[str, Command]:
    config = compose(
        master.hydra.job.config_name,
        [*_typed(master, "hydra"), *overrides],
        return_hydra_config=True,
    )
    OmegaConf.copy_cache(master, config)  # so that ${now:...} is the sweep's time in every job
    config.hydra.job.num = number
    folder = job_folder(config)
    config.hydra.runtime.output_dir = str(Path(master.hydra.sweep.dir, folder))
    HydraConfig.instance().set_config(config)
    task_config = config.copy()
    with open_dict(task_config):
        del task_config["hydra"]
    return folder, Command.of(task_config)
