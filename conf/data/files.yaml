# Your own scenes and questions, split by room.
defaults:
  - /schema/data/files@_here_
  - _self_

scenes: ???  # a folder of object tables, labelled point clouds or scans
questions: ???  # JSONL or CSV
frames: null  # a folder of posed RGB-D frames for each scene, to look at photographs
protocol: split  # or leave_one_out, or cross_fit
split_seed: ${seed}
