import signal

import pytest

from tests.stream.fakes import wait_until
from tonguereenact_stream.signals import interruptible


def test_a_ctrl_c_that_lands_in_a_finaliser_is_not_lost(capfd):
    class Unlucky:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt), interruptible():
        Unlucky()
        wait_until(lambda: False)
    assert not capfd.readouterr().err
