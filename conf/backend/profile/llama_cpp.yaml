# llama-server. It rejects an `n` above its number of slots (-np).
name: llama_cpp
max_n: 4
schema_bounds: true
extra_body:  # its default samplers trim the tail
  top_k: 0
  min_p: 0
