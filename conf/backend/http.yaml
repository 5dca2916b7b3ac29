# Models behind OpenAI-compatible chat servers. docs/models.md explains every key.
defaults:
  - /schema/backend/http@_here_
  - _self_
  - profile: generic
  - profile@roles.manager.profile: null
  - profile@roles.critic.profile: null
  - profile@roles.egocentric.profile: null
  - profile@roles.global.profile: null

# Fill these in. One vision model can be both.
base_url: null  # such as http://localhost:8000/v1
text_model: null  # the manager and the critic
vision_model: null  # both experts
api_key_env: null  # the name of the environment variable that holds the key, never the key

manager: model  # offline: the grammar plans, for a model too weak to
scoring: samples  # logprobs: read the letters' probabilities, at a request for each of a few orders
samples: 16
smoothing: 0.25
learn: true  # how the development answers phrase each meaning, such as "backward" for "behind"
baselines: false  # also answer blind, as one vision model, and by self-consistency

# These cannot change a result, and may differ when a run is resumed.
concurrency: 8
timeout_s: 300
retries: 10
max_requests: null
max_tokens_total: 10000000  # for a whole sweep; null removes the cap
max_failure_share: 0.2
