import pytest

from shadelab.gpu.device import Device
from shadelab.rendering.renderer import Renderer


@pytest.fixture(scope="session")
def device():
    with Device() as opened:
        yield opened


@pytest.fixture(scope="session")
def renderer(device):
    """Shared, so that each built-in program is compiled once. Scenes give their own size."""
    with Renderer(device=device) as opened:
        yield opened
