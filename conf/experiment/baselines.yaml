# @package _global_
# The same model blind, as one vision model, and by self-consistency, beside the agents.
# Fill in the server as for backend=http. Requests cost, so there is one seed until you list more.
defaults:
  - override /backend: http

backend:
  baselines: true

hydra:
  mode: MULTIRUN
