"""Small pieces of the panels.

ImGui cuts a label at `##`, so users' text is never a label: it is drawn as text, beside or over a
widget that has none.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, TypeAlias, TypeVar

from slimgui import imgui

from shadelab.viewer.ui import theme
from shadelab.viewer.ui.theme import Color, px

Point: TypeAlias = tuple[float, float]
_Key = TypeVar("_Key")

_LONGEST = 2000  # Characters of one piece of text.
_LONG_WORD = 24  # Such as a path, which may have to be broken.
_QUOTED = re.compile(r"`([^`']+)`")
_SOURCE_LINE = re.compile(r" *\d+ \| ")
_FIXED = (
    imgui.WindowFlags.NO_TITLE_BAR
    | imgui.WindowFlags.NO_RESIZE
    | imgui.WindowFlags.NO_MOVE
    | imgui.WindowFlags.NO_SCROLLBAR
    | imgui.WindowFlags.NO_SCROLL_WITH_MOUSE
    | imgui.WindowFlags.NO_BRING_TO_FRONT_ON_FOCUS
    | imgui.WindowFlags.NO_FOCUS_ON_APPEARING
)


def plain(text: str) -> str:
    """As ImGui can take it. A file's name may hold bytes that are no characters."""
    text = text if len(text) <= _LONGEST else text[:_LONGEST] + "..."
    return text.encode(errors="replace").decode().replace("\0", " ").expandtabs(4)


def text(words: str, color: Color = theme.TEXT) -> None:
    imgui.text_colored(color, plain(words))


def wrapped(words: str, color: Color = theme.TEXT, width: float = 0) -> None:
    imgui.push_text_wrap_pos(width)
    text(words, color)
    imgui.pop_text_wrap_pos()


def message(words: str, color: Color = theme.TEXT) -> None:
    """One of shadelab's own, wrapped, with what it quotes in backticks set as code."""
    right = imgui.get_cursor_screen_pos()[0] + imgui.get_content_region_avail()[0]
    imgui.begin_group()
    imgui.push_style_var(imgui.StyleVar.ITEM_SPACING, (0, px(1)))
    for line in plain(words).split("\n"):
        pieces = [line] if _SOURCE_LINE.match(line) else _QUOTED.split(line)
        imgui.text("")
        for number, piece in enumerate(pieces):
            with code_font() if number % 2 or _SOURCE_LINE.match(line) else nullcontext():
                for word in re.findall(r"\S+\s*|\s+", piece):
                    if imgui.get_item_rect_max()[0] + imgui.calc_text_size(word)[0] <= right:
                        imgui.same_line()
                    imgui.push_text_wrap_pos(0 if len(word) > _LONG_WORD else -1)
                    imgui.text_colored(color, word)
                    imgui.pop_text_wrap_pos()
    imgui.pop_style_var()
    imgui.end_group()


def tooltip(words: str) -> None:
    if words and imgui.is_item_hovered() and not imgui.is_item_active() and imgui.begin_tooltip():
        wrapped(words, width=px(440))
        imgui.end_tooltip()


def packed(color: Color) -> int:
    return imgui.color_convert_float4_to_u32(color)


@contextmanager
def code_font() -> Iterator[None]:
    imgui.push_font(theme.look.code_font, theme.CODE_SIZE)
    yield
    imgui.pop_font()


@contextmanager
def scope(name: str) -> Iterator[None]:
    """Tells apart widgets that have the same label."""
    imgui.push_id(str(hash(name)))
    yield
    imgui.pop_id()


@contextmanager
def region(name: str, at: Point, size: Point, color: Color, padding: Point) -> Iterator[None]:
    """A part of the window that stays where it is put."""
    imgui.set_next_window_pos(at)
    imgui.set_next_window_size(size)
    imgui.push_style_color(imgui.Col.WINDOW_BG, color)
    imgui.push_style_var(imgui.StyleVar.WINDOW_PADDING, padding)
    imgui.push_style_var(imgui.StyleVar.WINDOW_MIN_SIZE, (1, 1))
    imgui.push_style_var(imgui.StyleVar.WINDOW_ROUNDING, 0)
    imgui.begin(name, flags=_FIXED)
    imgui.pop_style_var(3)
    imgui.pop_style_color()
    yield
    imgui.end()


def field(name: str, about: str = "") -> str:
    """Start a row with its name. Returns the label for a widget that fills the rest of it."""
    column = min(px(150), 0.35 * imgui.get_window_width())
    imgui.align_text_to_frame_padding()
    text(name, theme.MUTED)
    tooltip(about)
    imgui.same_line()
    imgui.set_cursor_pos_x(max(imgui.get_cursor_pos_x(), column))
    imgui.set_next_item_width(-px(4))
    return f"##{hash(name)}"


def choice(label: str, current: str, options: Mapping[_Key, str]) -> Sequence[_Key]:
    """A drop-down list. The result holds the key that was chosen, if one was."""
    (x, y), (pad_x, pad_y) = imgui.get_cursor_screen_pos(), imgui.get_style().frame_padding
    canvas, height = imgui.get_window_draw_list(), imgui.get_frame_height()
    corner = x + imgui.calc_item_width() - height, y + height
    chosen = []
    if imgui.begin_combo(label, "", imgui.ComboFlags.HEIGHT_LARGE):
        for number, (key, name) in enumerate(options.items()):
            if imgui.selectable(f"##{number}", name == current)[0]:
                chosen.append(key)
            imgui.same_line(spacing=0)
            text(name)
        imgui.end_combo()
    canvas.push_clip_rect((x, y), corner, True)
    canvas.add_text((x + pad_x, y + pad_y), packed(theme.TEXT), plain(current))
    canvas.pop_clip_rect()
    return chosen


def toggle(label: str, on: bool) -> bool:
    """A button that stays down. Says whether it was pressed."""
    colors = imgui.get_style().colors
    imgui.push_style_color(imgui.Col.BUTTON, colors[imgui.Col.HEADER if on else imgui.Col.BUTTON])
    hovered = imgui.Col.HEADER if on else imgui.Col.BUTTON_HOVERED
    imgui.push_style_color(imgui.Col.BUTTON_HOVERED, colors[hovered])
    pressed = imgui.button(label)
    imgui.pop_style_color(2)
    return pressed


def numbers(label: str, values: Sequence[float], speed: float) -> tuple[bool, Any]:
    """One to four numbers to drag or type."""
    flags = imgui.SliderFlags.NO_ROUND_TO_FORMAT
    if len(values) == 1:
        changed, value = imgui.drag_float(label, values[0], speed, format="%.4g", flags=flags)
        return changed, (value,)
    drag = getattr(imgui, f"drag_float{len(values)}")
    changed, values = drag(label, tuple(values), speed, format="%.4g", flags=flags)
    return changed, values


def color(label: str, values: Sequence[float]) -> tuple[bool, Any]:
    flags = imgui.ColorEditFlags.FLOAT | imgui.ColorEditFlags.HDR
    flags |= imgui.ColorEditFlags.NO_OPTIONS | imgui.ColorEditFlags.NO_COLOR_MARKERS
    changed, values = getattr(imgui, f"color_edit{len(values)}")(label, tuple(values), flags)
    return changed, values
