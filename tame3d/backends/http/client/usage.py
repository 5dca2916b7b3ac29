"""What a run asked of its servers, from its records."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tame3d.backends.http.client.exchange import Exchange, recorded_exchanges
from tame3d.records.record import JsonObject


@dataclass
class _Tally:
    counts: Counter[str] = field(default_factory=Counter)
    latencies_s: list[float] = field(default_factory=list)
    models: set[str | None] = field(default_factory=set)
    system_fingerprints: set[str | None] = field(default_factory=set)

    def add(self, exchange: Exchange) -> None:
        self.counts.update(
            requests=1,
            retries=exchange.attempts - 1,
            prompt_tokens=exchange.prompt_tokens or 0,
            completion_tokens=exchange.completion_tokens or 0,
            choices=len(exchange.choices),
            refused_or_empty=sum(
                c.refused or not (c.content.strip() or c.fault) for c in exchange.choices
            ),
            server_faults=sum(c.fault is not None for c in exchange.choices),
            cut_off=sum(c.finish_reason == "length" for c in exchange.choices),
        )
        self.latencies_s.append(exchange.latency_s)
        self.models.add(exchange.reported_model)
        self.system_fingerprints.add(exchange.system_fingerprint)

    def summary(self) -> JsonObject:
        latencies_s = np.sort(self.latencies_s)  # a sum of floats depends on their order
        return {
            **self.counts,
            "latency_s": {
                "mean": round(float(latencies_s.mean()), 4),
                "median": round(float(np.median(latencies_s)), 4),
                "p95": round(float(np.quantile(latencies_s, 0.95)), 4),
            },
            "models": sorted(filter(None, self.models)),
            "system_fingerprints": sorted(filter(None, self.system_fingerprints)),
        }


def usage(replay_dir: Path) -> JsonObject:
    """Tally the records in `total`, and under `roles` for each role and baseline; {} if none."""
    total = _Tally()
    roles: defaultdict[str, _Tally] = defaultdict(_Tally)
    for _, exchange in recorded_exchanges(replay_dir):
        if exchange.attempts:
            total.add(exchange)
            roles[exchange.role].add(exchange)
    if not roles:
        return {}
    return {"total": total.summary(), "roles": {r: roles[r].summary() for r in sorted(roles)}}
