"""A pytest plugin that awaits async tests and fixtures, and looks at what a test returns."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any
from unittest import IsolatedAsyncioTestCase

import pytest

from .watch import check_returned


class Calling:
    def __init__(self, wait_for: Callable[[Awaitable[object]], object]) -> None:
        self.wait_for = wait_for
        plugin = sys.modules["pytest_asyncio"] = ModuleType("pytest_asyncio")
        vars(plugin)["fixture"] = lambda *function, loop_scope=None, **more: pytest.fixture(*function, **more)

    def pytest_configure(self, config: pytest.Config) -> None:
        for mark in ("asyncio", "anyio"):
            config.addinivalue_line("markers", f"{mark}: runs on asyncio")

    @pytest.fixture(scope="session")
    def anyio_backend(self) -> str:
        return "asyncio"

    @pytest.hookimpl(hookwrapper=True)  # the style that a project's older pytest knows too
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Iterator[None]:
        function = fixturedef.func
        if not (inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)):
            yield
            return
        is_method = inspect.ismethod(function) and isinstance(request.instance, type(function.__self__))
        bound = function.__func__.__get__(request.instance) if is_method else function

        def fixture(**arguments: object) -> Iterator[object]:
            made = bound(**arguments)
            yield self.wait_for(made.__anext__() if inspect.isasyncgen(made) else made)
            if inspect.isasyncgen(made):
                with suppress(StopAsyncIteration):
                    self.wait_for(made.__anext__())

        fixturedef.func = fixture
        yield
        fixturedef.func = function

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        if not isinstance(item, pytest.Function):
            return
        if isinstance(item.instance, IsolatedAsyncioTestCase) and inspect.iscoroutinefunction(item.obj):
            setattr(item.instance, item.name, _checked_async(item.obj))  # it has a loop of its own
        else:
            item.obj = self._checked(item.obj)

    def _checked(self, test: Callable[..., object]) -> Callable[..., None]:
        @functools.wraps(test)
        def run(**fixtures: object) -> None:
            result = test(**fixtures)
            check_returned(self.wait_for(result) if inspect.isawaitable(result) else result)

        return run


def _checked_async(test: Callable[[], Awaitable[object]]) -> Callable[[], Awaitable[None]]:
    @functools.wraps(test)
    async def run() -> None:
        check_returned(await test())

    return run
