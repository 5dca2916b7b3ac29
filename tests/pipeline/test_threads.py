import _thread
import threading
from contextlib import suppress

import pytest

from tame3d.pipeline.threads import episode_threads, result_of

pytestmark = pytest.mark.usefixtures("interruptible")

HANGING_S = 30


def request_ends_first(request_s, meanwhile):
    """Whether a request has ended by the time Ctrl-C gets out of its threads."""
    began, released = threading.Event(), threading.Event()
    with suppress(KeyboardInterrupt), episode_threads(1) as threads:
        request = threads.submit(lambda: began.set() or released.wait(request_s))
        began.wait()
        meanwhile(request)
    ended = request.done()
    released.set()
    threads.shutdown()
    return ended


def ctrl_c(_request):
    raise KeyboardInterrupt


def unnoticed_ctrl_c_soon():
    """Like a signal that comes as a wait begins, `interrupt_main` wakes no waiting thread."""
    threading.Timer(0.2, _thread.interrupt_main).start()


def test_one_ctrl_c_waits_for_the_request():
    assert request_ends_first(0.3, ctrl_c)


def test_a_second_ctrl_c_before_the_wait_skips_it():
    def twice(request):
        try:
            ctrl_c(request)
        finally:
            ctrl_c(request)

    assert not request_ends_first(HANGING_S, twice)


def test_a_second_ctrl_c_as_the_wait_begins_ends_it():
    def twice(request):
        unnoticed_ctrl_c_soon()
        ctrl_c(request)

    assert not request_ends_first(HANGING_S, twice)


def test_a_first_ctrl_c_is_noticed_while_a_result_is_awaited():
    def awaiting(request):
        try:
            unnoticed_ctrl_c_soon()
            result_of(request)
        finally:
            ctrl_c(request)

    assert not request_ends_first(HANGING_S, awaiting)


def test_an_episodes_own_timeout_is_raised():
    def episode():
        raise TimeoutError("its own")

    with episode_threads(1) as threads, pytest.raises(TimeoutError, match="its own"):
        result_of(threads.submit(episode))
