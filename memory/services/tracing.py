"""OpenTelemetry spans for our calls, if its API is installed. They hold counts, and never any text or owner."""

from collections.abc import Callable, Sized
from importlib.util import find_spec
from typing import Any

IS_INSTALLED = bool(find_spec("opentelemetry") and find_spec("opentelemetry.trace"))


def traced(name: str, service: Callable[..., Any]) -> Callable[..., Any]:
    if not IS_INSTALLED:
        return service
    from opentelemetry import trace

    def run(*arguments: Any, **options: Any) -> Any:
        # An exception's message may quote its input.
        quiet: Any = {"record_exception": False, "set_status_on_exception": False}
        with trace.get_tracer("memory").start_as_current_span(name, **quiet) as span:
            try:
                result = service(*arguments, **options)
            except Exception as error:
                span.set_status(trace.StatusCode.ERROR)
                span.set_attribute("error.type", type(error).__name__)
                raise
            if span.is_recording():
                span.set_attributes(_counts(result))
            return result

    return run


def _counts(result: Any) -> dict[str, int]:
    items = result if isinstance(result, list) else getattr(result, "items", None)
    found = {name: getattr(result, name, None) for name in ("tokens", "degraded")}
    found["items"] = len(items) if isinstance(items, Sized) else int(result is not None)
    return {f"memory.{name}": value for name, value in found.items() if isinstance(value, int)}
