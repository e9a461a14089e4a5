"""Declares workflows and their steps as typed functions. DBOS stores only plain data, which is converted here."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast, get_type_hints

import msgspec
from dbos import DBOS

from bot.engine.inbox import Work

P = ParamSpec("P")
T = TypeVar("T")


def workflow(work: Work, only_step: str = "") -> Callable[[Callable[[str, Any], None]], None]:
    """Has workers run `function(request_id, order)` for this work, with the order read as its annotated type.

    The function only calls steps, in the same order each time. With `only_step`, it is itself the step of that name.
    """

    def register(function: Callable[[str, Any], None]) -> None:
        _request_id, order_type, _result = get_type_hints(function).values()
        body = step(only_step)(function) if only_step else function

        @DBOS.workflow(name=work.name)
        @wraps(function)  # so that DBOS can tell when two modules take one name
        def run(order: object) -> None:
            body(str(DBOS.workflow_id), msgspec.convert(order, order_type))

    return register


def step(name: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Stores the function's result, so that a workflow which resumes gets that result and does not run it again."""

    def declare(function: Callable[P, T]) -> Callable[P, T]:
        result_type = get_type_hints(function)["return"]

        @DBOS.step(name=name)
        def stored(*arguments: P.args, **options: P.kwargs) -> object:
            return msgspec.to_builtins(function(*arguments, **options))

        return lambda *arguments, **options: cast(T, msgspec.convert(stored(*arguments, **options), result_type))

    return declare
