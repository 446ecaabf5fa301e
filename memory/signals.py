"""The signals that a host can listen to. Each is sent once, after the change has committed.

The sender is the model. The arguments of the first three are `pk`, `id`, `developer`, `user` and `using`.
"""

from django.dispatch import Signal

__all__ = ["deleted", "forgotten", "superseded", "written"]

written = Signal()  # also has `created`
superseded = Signal()
deleted = Signal()
forgotten = Signal()  # has `developer`, `user`, `agent`, `session`, `partial` and `using`
