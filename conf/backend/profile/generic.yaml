# Only fields of OpenAI's chat API. The other profiles say where they differ from this one.
name: generic
max_n: 8  # a server that ignores or rejects `n` is topped up with further requests
max_images: null
omit: []
token_limit_field: max_tokens
system_role: system
top_logprobs: 20
reasoning_tokens: 0
response_format: json_schema
schema_bounds: false
context_check: usage
