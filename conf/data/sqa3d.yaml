# SQA3D's question files, on object tables or ScanNet scans.
defaults:
  - /schema/data/sqa3d@_here_
  - _self_

root: ???  # the sqa_task folder
scenes: null  # a folder of object tables or scans; only backend=none does without
frames: null  # a folder of posed RGB-D frames for each scene, to look at photographs
protocol: halves  # or leave_one_out, cross_fit or official
train: false  # also learn from the training split
situations: null  # the localization_task folder, whose training split trains pose=text
split_seed: ${seed}
