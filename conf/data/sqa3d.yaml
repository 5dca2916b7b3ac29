# SQA3D's question files, on object tables or ScanNet scans.
defaults:
  - /schema/data/sqa3d@_here_
  - _self_

root: ???  # the sqa_task folder
scenes: ???  # a folder of object tables or scans
protocol: halves  # or official
split_seed: ${seed}
