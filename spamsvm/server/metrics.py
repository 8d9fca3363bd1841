"""What the server counts, for Prometheus. No label holds anything of a message or a user."""

import math
import os
import time
from contextlib import suppress

from spamsvm.errors import SpamSVMError
from spamsvm.model.directory import MODEL
from spamsvm.server.log import log

_LATENCY_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    """Counts nothing, which is the default."""

    def verdict(self, protocol: str, verdict: str, seconds: float) -> None:
        pass

    def error(self, kind: str) -> None:
        pass

    def lesson(self, lesson: str) -> None:
        pass


class _Published(Metrics):
    """Answers on a port, from a thread of its own."""

    def __init__(self, directory: str, host: str, port: int) -> None:
        try:
            import prometheus_client as prometheus
        except ImportError:
            raise SpamSVMError(
                "--metrics-port needs prometheus-client; install it, or the extra spamsvm[metrics]"
            ) from None
        self._verdicts = prometheus.Counter(
            "spamsvm_verdicts", "Messages judged.", ["protocol", "verdict"]
        )
        self._latency = prometheus.Histogram(
            "spamsvm_verdict_seconds",
            "The time from a message's last byte to its verdict.",
            buckets=_LATENCY_BUCKETS,
        )
        self._errors = prometheus.Counter("spamsvm_errors", "What could not be done.", ["kind"])
        self._lessons = prometheus.Counter("spamsvm_lessons", "Lessons learned.", ["lesson"])
        age = prometheus.Gauge("spamsvm_model_age_seconds", "The time since the model changed.")
        age.set_function(lambda: _age_of(os.path.join(directory, MODEL)))
        try:
            server, _ = prometheus.start_http_server(port, host)
        except OSError as error:
            raise SpamSVMError(f"cannot listen: {error}; choose another --metrics-port") from error
        log(f"metrics on {host} port {server.server_port}")

    def verdict(self, protocol: str, verdict: str, seconds: float) -> None:
        self._verdicts.labels(protocol, verdict).inc()
        self._latency.observe(seconds)

    def error(self, kind: str) -> None:
        self._errors.labels(kind).inc()

    def lesson(self, lesson: str) -> None:
        self._lessons.labels(lesson).inc()


def metrics_on(directory: str, host: str, port: int | None) -> Metrics:
    return Metrics() if port is None else _Published(directory, host, port)


def _age_of(path: str) -> float:
    with suppress(OSError):
        return time.time() - os.path.getmtime(path)
    return math.nan
