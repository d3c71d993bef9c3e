"""Events as Prometheus metrics. No label holds a word that a visitor or a model chose."""

from collections.abc import Callable, Container

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from ...core.breaker import open_breakers
from ...core.log.events import Called, Event, Said, Started, Stopped, ToolDone
from ...core.log.team import USER
from .queue import RoundRobin

SECONDS = 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300


class Metrics:
    def __init__(self, queue: RoundRobin, tools: Container[str]) -> None:
        self._tools = tools
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"greenroom_{name}", about, labels, registry=registry)

        def seconds(name: str, about: str) -> Histogram:
            return Histogram(f"greenroom_{name}_seconds", about, buckets=SECONDS, registry=registry)

        def gauge(name: str, about: str, read: Callable[[], int]) -> None:
            Gauge(f"greenroom_{name}", about, registry=registry).set_function(read)

        self._started = counter("runs_started", "Tasks and follow-ups")
        self._stopped = counter("runs_stopped", "Runs that came to rest", "state", "status")
        self._turns = counter("turns", "Messages of agents")
        self._tokens = counter("tokens", "Tokens of all model calls", "kind")
        self._tool_errors = counter("tool_errors", "Tool calls that failed", "tool")
        self._model_seconds = seconds("model_call", "How long a model call took")
        self._tool_seconds = seconds("tool_call", "How long a tool call took")
        gauge("runs_working", "Runs that hold a place", lambda: queue.working)
        gauge("runs_queued", "Runs that wait for a place", lambda: len(queue.waiting))
        gauge("open_breakers", "Model servers and search services that keep failing", open_breakers)

    def count(self, event: Event) -> None:
        match event:
            case Started():
                self._started.inc()
            case Stopped():
                self._stopped.labels(event.state, event.result.status if event.result else "none").inc()
            case Said() if event.source != USER:
                self._turns.inc()
            case Called():
                self._model_seconds.observe(event.seconds)
                for kind in "prompt", "completion", "cached":
                    self._tokens.labels(kind).inc(max(0, getattr(event.completion.usage, f"{kind}_tokens")))
            case ToolDone():
                self._tool_seconds.observe(event.seconds)
                if event.output.failed:
                    self._tool_errors.labels(event.tool if event.tool in self._tools else "unknown").inc()
