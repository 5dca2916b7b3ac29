defaults:
  - schema/config
  - _self_
  - task: run
  - data: rooms
  - backend: offline
  - critic: checked
  - pose: oracle
  - instances: oracle
  - map: known
  - acquisition: two
  - fusion: auto
  - rule: auto
  - experiment: null
  - override hydra/job_logging: none

seed: 17

outside: []  # other models' answers, as files or finished runs, each of which joins as an expert
withhold: auto  # answer no question that was not understood; auto is true for your own questions
conventions: auto  # everyday or sqa3d: what words such as "the chair" mean; auto is sqa3d for SQA3D

reuse: null  # a finished run, whose scores are decided again
calibration: null  # a finished run, whose experts and thresholds are applied to new questions
assume_exchangeable: false  # treat this data like the calibration's, although it is of another kind
responses: []  # earlier runs or sweeps, whose recorded responses serve identical requests

stop_at_acceptance: false  # saves requests; only the chosen rule can then be scored
allow_uncertified: false  # call a server although too few scenes calibrate

workers: null  # processes; null is one for each core, up to 8
report: true  # draw views/ and report.html

hydra:
  # Hydra would overwrite .hydra/ before a folder that holds another run can be refused.
  output_subdir: null
  callbacks:
    sweep:
      _target_: tame3d.tasks.sweep.SweepWatcher
  hydra_logging:
    loggers:
      httpx:
        level: WARNING  # it would print a line for every request
  job:
    chdir: false
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
    subdir: ${hydra.job.num}
  help:
    app_name: Tame3D
    header: |
      Tame3D answers questions from a position inside a 3D room, and knows when not to answer.

        python run.py backend=offline seed=17
        python run.py -m seed=17,29,43 rule=conformal_sets,question_risk
        python run.py -m experiment=ablate_fusion
        python -m tame3d demo --help
        python -m tame3d reproduce-synthetic --help
