# A product of the experts, weighted by expert and round.
defaults:
  - /schema/fusion@_here_
  - _self_

name: log_pool
