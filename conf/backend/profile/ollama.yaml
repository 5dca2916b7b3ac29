# Set top_k, repeat_penalty and the context length in the Modelfile.
name: ollama
max_n: 1  # it ignores `n`
max_images: 1  # it accepts two pictures, but some models then misread one
schema_bounds: true
context_check: padding  # it cuts a long prompt, pictures first, and answers 200
extra_body:  # or the Modelfile sets them, outside the fingerprint
  presence_penalty: 0
  frequency_penalty: 0
