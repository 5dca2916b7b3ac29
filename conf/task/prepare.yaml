# Make object tables, oracle/ and predicted/, from a clone of Transcrib3D or from ScanNet scans.
defaults:
  - /schema/task/prepare@_here_
  - _self_

source: ???
output: ???
masks: null  # with scans: a detector's output in the ScanNet benchmark's format
labels: null  # with masks: a table such as scannetv2-labels.combined.tsv
label_ids: null  # with masks: nyu40id, or id for ScanNet200
