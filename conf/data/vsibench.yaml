# VSI-Bench, in the rooms that data.scenes has. No room of it is trained on.
defaults:
  - /schema/data/vsibench@_here_
  - _self_

questions: ???  # its questions, as JSONL or Parquet
scenes: null  # a folder of object tables or scans; only backend=none does without
sqa3d: null  # the sqa_task folder, to train the experts on SQA3D's questions in other rooms
split_seed: ${seed}
