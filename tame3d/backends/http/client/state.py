"""What a run has spent and has learned about its servers, which outlasts a connection."""

import threading

from tame3d.backends.http.client.budget import Budget, Cost
from tame3d.backends.http.client.exchange import read_exchanges
from tame3d.backends.http.client.monitors import FormMonitor, ModelMonitor, TruncationMonitor
from tame3d.backends.recording import Responses


class ServerState:
    """Shared by a run's threads, or by a `Room`'s questions, so that a server is tested once."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.truncation = TruncationMonitor()
        self.models = ModelMonitor()
        self.forms = FormMonitor()
        self.rejecting_n: set[str] = set()  # roles
        self.giving_logprobs: set[str] = set()
        self.accepted: dict[str, int] = {}  # by role, the variant that the server has answered
        self.negotiating = threading.Lock()

    def restore(self, responses: Responses) -> None:
        """Read from the records what has been spent, and which models answered and how."""
        spent = Cost()
        for folder in filter(None, (responses.folder, *responses.earlier)):
            for payer, exchange in read_exchanges(folder):
                self.models.check(exchange)
                self.forms.check(exchange)
                if any(choice.letter_probabilities for choice in exchange.choices):
                    self.giving_logprobs.add(exchange.role)
                if folder == responses.folder and payer == responses.config_hash:
                    spent += exchange.cost
        self.budget.restore(spent)
