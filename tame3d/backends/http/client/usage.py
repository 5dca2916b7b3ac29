"""Summarise a run's requests, tokens and latency from its recorded responses."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tame3d.backends.http.client.exchange import Exchange, read_exchanges
from tame3d.records.record import JsonObject


def usage(replay_dir: Path) -> JsonObject:
    """Summarise the records in `total`, and under `roles` by role and baseline; {} if none."""
    sent = [exchange for _, exchange in read_exchanges(replay_dir) if exchange.attempts]
    roles = sorted({exchange.role for exchange in sent})
    by_role = {role: _summarise([e for e in sent if e.role == role]) for role in roles}
    return {"total": _summarise(sent), "roles": by_role} if sent else {}


def _summarise(exchanges: Sequence[Exchange]) -> JsonObject:
    choices = [choice for exchange in exchanges for choice in exchange.choices]
    latencies_s = np.sort([e.latency_s for e in exchanges])  # a float sum depends on the order
    return {
        "requests": sum(e.cost.requests for e in exchanges),
        "retries": sum(e.attempts - 1 for e in exchanges),
        "prompt_tokens": sum((e.prompt_tokens or 0) + e.test_tokens for e in exchanges),
        "completion_tokens": sum(e.completion_tokens or 0 for e in exchanges),
        "choices": len(choices),
        "refused_or_empty": sum(c.refused or not (c.content.strip() or c.fault) for c in choices),
        "server_faults": sum(c.fault is not None for c in choices),
        "cut_off": sum(c.finish_reason == "length" for c in choices),
        "latency_s": {
            "mean": round(float(latencies_s.mean()), 4),
            "median": round(float(np.median(latencies_s)), 4),
            "p95": round(float(np.quantile(latencies_s, 0.95)), 4),
        },
        "models": sorted({e.reported_model for e in exchanges if e.reported_model}),
        "system_fingerprints": sorted(
            {e.system_fingerprint for e in exchanges if e.system_fingerprint}
        ),
    }
