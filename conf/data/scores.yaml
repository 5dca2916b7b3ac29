# A file of your model's answers with the true ones or a judge's verdicts, split by room.
defaults:
  - /schema/data/scores@_here_
  - _self_

path: ???  # JSON, JSONL, CSV, TSV, xlsx or Parquet, or a glob of chunks
preset: null  # lmms_eval, llava or vlmevalkit; data.columns.* maps any other layout
join: null  # a second file with the truths or scenes, by question id
split_seed: ${seed}
