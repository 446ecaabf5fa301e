from django.apps import AppConfig


class MemoryConfig(AppConfig):
    name = "memory"
    verbose_name = "Agent memory"

    def ready(self) -> None:
        from memory import checks, receivers  # noqa: F401  (importing registers the checks)

        receivers.connect(self)
