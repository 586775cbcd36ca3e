"""Celery's consumer, changed to hold no message while its worker is busy.

As it comes, it fetches ahead, and acknowledges only after a task of the solo pool has ended.
Messages then wait behind a long job while other workers are idle, and RabbitMQ closes the channel
once one has been held for `consumer_timeout`. No other module knows the consumer from inside.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any, Protocol

from celery.bootsteps import RUN
from celery.worker.consumer import Consumer
from celery.worker.state import maybe_shutdown

_LISTENING_SECONDS = 1  # between two looks at whether to stop


class Turns(Protocol):
    def for_message(self) -> AbstractContextManager[bool]:
        """Yields False if the worker is busy with something else, and may be for long."""


def one_at_a_time(turns: Turns) -> type:
    class OneAtATime(Consumer):  # type: ignore[misc]
        def call_soon(self, action: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
            action(*args, **kwargs)  # older releases put off the acknowledgement through this

        def loop(self, *_: Any) -> None:
            run_task = self.create_task_handler()
            self.on_ready()
            while self.blueprint.state == RUN and self.connection:
                maybe_shutdown()
                if (message := self._receive()) is None:
                    continue
                with turns.for_message() as free:
                    if free:
                        run_task(message)
                    else:
                        message.requeue()
                while not free:
                    maybe_shutdown()
                    with turns.for_message() as free:
                        pass

        def _receive(self) -> Any:
            received: list[Any] = []
            self.task_consumer.on_message = received.append
            self.task_consumer.consume()
            with suppress(TimeoutError):
                self.connection.drain_events(timeout=_LISTENING_SECONDS)
            if not received:
                return None
            # The other brokers send only when asked. This one sends after each acknowledgement.
            if self.connection.transport.driver_type == "amqp":
                self.task_consumer.cancel()
            for further in received[1:]:
                further.requeue()
            return received[0]

    return OneAtATime
