"""Asking where a screenshot or the scene should go."""

from slimgui import imgui

from shadelab.errors import ShadelabError
from shadelab.viewer.notices import explained
from shadelab.viewer.pictures import save
from shadelab.viewer.session import Session
from shadelab.viewer.ui import theme, widgets
from shadelab.viewer.ui.state import Saving, State
from shadelab.viewer.ui.theme import px

_WIDTH = 420
_ABOUT = {
    ".png": "Save the picture, as .png, .jpg or .npy",
    ".toml": "Save the scene, which shadelab render draws just as it is here",
}


def draw_dialog(session: Session, state: State) -> None:
    if not (saving := state.saving):
        return
    if not imgui.is_popup_open("save"):
        imgui.open_popup("save")
    imgui.set_next_window_pos(imgui.get_main_viewport().get_center(), pivot=(0.5, 0.5))
    flags = imgui.WindowFlags.ALWAYS_AUTO_RESIZE | imgui.WindowFlags.NO_TITLE_BAR
    if imgui.begin_popup_modal("save", flags=flags)[0]:
        if _draw_contents(session, saving):
            state.saving = None
            imgui.close_current_popup()
        imgui.end_popup()


def _draw_contents(session: Session, saving: Saving) -> bool:
    """Says whether the dialog is done with."""
    widgets.wrapped(_ABOUT[saving.suffix], width=px(_WIDTH))
    if saving.focus:
        imgui.set_keyboard_focus_here()
    imgui.set_next_item_width(px(_WIDTH))
    flags = imgui.InputTextFlags.ENTER_RETURNS_TRUE | imgui.InputTextFlags.AUTO_SELECT_ALL
    saving.focus, name = imgui.input_text("##name", saving.name, flags)
    if name != saving.name:
        saving.name, saving.taken, saving.refusal = name, False, ""
    if saving.taken or saving.refusal:
        widgets.wrapped(saving.refusal or "That file exists.", theme.WARNING, px(_WIDTH))
    # Only a click replaces a file. Enter may well be pressed twice.
    clicked = imgui.button("Replace it" if saving.taken else "Save")
    imgui.same_line()
    if imgui.button("Cancel") or imgui.is_key_pressed(imgui.Key.KEY_ESCAPE):
        return True
    if not (clicked or saving.focus):
        return False
    try:
        with explained():
            saving.taken = not save(session, name, saving.suffix, clicked and saving.taken)
    except ShadelabError as error:
        saving.refusal = str(error)
        return False
    return not saving.taken
