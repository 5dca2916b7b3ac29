# Serve with --limit-mm-per-prompt high enough for a picture a round (twice that for baselines).
name: vllm
max_n: 16
schema_bounds: true
extra_body:  # or a model's generation_config.json sets them, outside the fingerprint
  top_k: -1
  min_p: 0
  repetition_penalty: 1
  presence_penalty: 0
  frequency_penalty: 0
