# A detector's objects: scored object tables, or ScanNet benchmark masks.
defaults:
  - /schema/instances/predicted@_here_
  - _self_

path: ???
