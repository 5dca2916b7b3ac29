name: openai
max_n: 8
token_limit_field: max_completion_tokens
