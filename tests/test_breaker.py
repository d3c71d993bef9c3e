from contextlib import ExitStack, suppress

import pytest

from greenroom.core.breaker import Breaker, OpenBreakerError


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def breaker(clock):
    return Breaker("The mill", failures=2, cooldown=30, clock=clock)


def fail(breaker, times=1, error=OSError):
    for _ in range(times):
        with pytest.raises(error), breaker.guard(OSError):
            raise error


def succeed(breaker):
    with breaker.guard(OSError):
        pass


def test_it_opens_after_failures_in_a_row_and_says_for_how_long(breaker, clock):
    fail(breaker)
    succeed(breaker)
    fail(breaker)
    assert breaker.state == "closed"
    fail(breaker)
    clock.now = 10.5
    assert breaker.state == "open"
    with pytest.raises(OpenBreakerError, match=r"The mill .* in 20 s"):
        succeed(breaker)


def test_another_exception_is_neither_failure_nor_success(breaker):
    fail(breaker)
    fail(breaker, 5, KeyError)
    assert breaker.state == "closed"
    fail(breaker)
    assert breaker.state == "open"


def test_calls_under_way_together_fail_as_one(breaker):
    with suppress(OSError), ExitStack() as calls:
        for _ in range(6):
            calls.enter_context(breaker.guard(OSError))
        raise OSError
    assert breaker.state == "closed"
    fail(breaker)
    assert breaker.state == "open"


def test_one_trial_at_a_time_may_close_it(breaker, clock):
    fail(breaker, 2)
    clock.now = 30
    with breaker.guard(OSError):
        assert breaker.state == "half-open"
        with pytest.raises(OpenBreakerError, match="again now"):
            succeed(breaker)
    assert breaker.state == "closed"


@pytest.mark.parametrize(("error", "state"), [(OSError, "open"), (KeyboardInterrupt, "half-open")])
def test_a_trial_that_ends_badly_leaves_room_for_the_next(error, state, breaker, clock):
    fail(breaker, 2)
    clock.now = 30
    fail(breaker, error=error)
    assert breaker.state == state
    clock.now = 60
    succeed(breaker)
    assert breaker.state == "closed"
