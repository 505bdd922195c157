"""Many renders or checks, each in a process that may be lost."""
