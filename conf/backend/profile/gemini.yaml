# Gemini's OpenAI-compatible endpoint.
name: gemini
max_n: 1  # several of its models reject `n`
omit: [seed]
reasoning_tokens: 8192
