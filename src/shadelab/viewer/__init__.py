"""The live window. `ui/` and `window` draw it; the rest is state and logic, and needs no window."""
