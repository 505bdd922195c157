"""What the panels remember between frames. None of it changes the picture."""

from dataclasses import dataclass, field

from shadelab.viewer.inspection import Inspection

TOOLS = {
    "Orbit": "Drag to orbit the camera",
    "Light": "Drag to carry the light round the model",
    "Spin": "Drag to turn the model, while the camera and the lights stay",
    "Stretch": "Drag to stretch the model, across and up",
}


@dataclass
class Saving:
    """The dialog that asks for a file's name."""

    suffix: str
    name: str
    taken: bool = False
    refusal: str = ""
    focus: bool = True


@dataclass
class State:
    tool: str = "Orbit"
    dragging: bool = False
    clicking: bool = False  # The button is down on the picture, and has not moved.
    playing: bool = False
    quitting: bool = False
    panel: bool = True
    panel_width: float = 640
    tab: str | None = None  # To be opened in the next frame.
    file: str | None = None  # Whose source is listed.
    line: int | None = None  # To be scrolled to.
    expression: str = ""
    search: str = ""
    saving: Saving | None = None
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)  # Of uniforms' sliders.
    inspection: Inspection = field(default_factory=Inspection)

    def go_to(self, file: str, line: int) -> None:
        self.panel, self.tab, self.file, self.line = True, "Source", file, line
