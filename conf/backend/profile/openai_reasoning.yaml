# OpenAI's models that think first. They fix their own sampling, and thinking counts as output.
name: openai_reasoning
max_n: 8
omit: [temperature, top_p]
token_limit_field: max_completion_tokens
reasoning_tokens: 8192
