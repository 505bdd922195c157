"""Tokens, which remember where the user wrote them."""

from dataclasses import dataclass
from typing import Literal

from shadelab.errors import Location


@dataclass(frozen=True, slots=True)
class Token:
    kind: Literal["word", "number", "operator", "string"]
    text: str  # What the driver gets.
    location: Location  # For a token out of a macro, where the macro was used.
    spelling: str  # What the user wrote: `gl_Normal` before the upgrade renamed it.
    generated: bool = False  # Added by shadelab or a translator; never shown to the user.
