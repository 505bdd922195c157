"""Faults in how values are carried from one space to another."""

import pytest
from mutants import SPACE_FAULTS, describe


@pytest.mark.parametrize("mutant", SPACE_FAULTS, ids=lambda mutant: mutant.name)
def test_is_named_at_its_line(mutant, tmp_path):
    findings = mutant.check(tmp_path)
    assert bool(mutant.naming(findings)) != bool(mutant.missed), f"{mutant}\n{describe(findings)}"
