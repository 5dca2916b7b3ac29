# ScanQA's validation split. No room of it is trained on.
defaults:
  - /schema/data/scanqa@_here_
  - _self_

questions: ???  # ScanQA_v1.0_val.json
scenes: null  # a folder of object tables or scans; only backend=none does without
sqa3d: null  # the sqa_task folder, to train the experts on SQA3D's questions in other rooms
split_seed: ${seed}
