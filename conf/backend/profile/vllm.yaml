# Serve with --limit-mm-per-prompt high enough for a picture a round (twice that for baselines).
name: vllm
max_n: 16
schema_bounds: true
extra_body:  # a model's generation_config.json may set top_k=1, which makes every vote unanimous
  top_k: -1
  min_p: 0
