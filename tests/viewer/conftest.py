import time

import pytest
from viewer_files import VERTEX, painting

from shadelab.formats.load import load
from shadelab.viewer.session import Session


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with a shader that paints red."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.vert").write_text(VERTEX)
    (tmp_path / "a.frag").write_text(painting("1, 0, 0"))
    return tmp_path


@pytest.fixture
def start(folder, renderer, monkeypatch):
    """Opens sessions. They start no check unless asked to, as each would start a process."""
    sessions = []

    def start(*files, scene=None, checks=False):
        if not checks:
            monkeypatch.setattr("shadelab.viewer.session._CHECK_DELAY", 1e6)
        read_at = time.time_ns() + 10**9  # Or files this new would count as saved since.
        sessions.append(Session(scene or load(*files), renderer, (64, 48), since=read_at))
        return sessions[-1]

    yield start
    for session in sessions:
        session.close()
