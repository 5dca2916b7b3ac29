# SQA3D, with further figures on Real-3DQA's subset of its test questions.
# For a finished SQA3D run, add reuse=RUN, which needs no new episodes.
defaults:
  - sqa3d
  - _self_

subset: ???  # a JSON list of Real-3DQA's question ids
