# llama-server. It rejects an `n` above its number of slots (-np).
name: llama_cpp
max_n: 4
schema_bounds: true
extra_body:  # its default samplers trim the tail, and its flags are outside the fingerprint
  top_k: 0
  min_p: 0
  typical_p: 1
  repeat_penalty: 1
  presence_penalty: 0
  frequency_penalty: 0
