# The offline experts, and a model that answers on its own. docs/models.md explains every key.
defaults:
  - /schema/backend/hybrid@_here_
  - _self_
  - profile: generic
  - profile@roles.model.profile: null
  - profile@roles.manager.profile: null

# Fill these in.
base_url: null  # such as http://localhost:8000/v1
vision_model: null
api_key_env: null  # the name of the environment variable that holds the key, never the key

text_model: null  # writes a program where the grammar cannot read; null is the vision model
manager: model  # offline: no model ever writes one
scoring: auto  # the first of logprobs, samples and answer that the server offers
model_samples: 4

# These cannot change a result, and may differ when a run is resumed.
concurrency: 8
timeout_s: 300
retries: 10
max_requests: null
max_tokens_total: 10000000  # for a whole sweep; null removes the cap
max_failure_share: 0.2
