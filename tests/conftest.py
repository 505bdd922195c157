import pytest

from shadelab.gpu.device import Device


@pytest.fixture(scope="session")
def device():
    with Device() as opened:
        yield opened
