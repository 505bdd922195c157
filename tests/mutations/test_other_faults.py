"""Faults in the lighting itself, and in what the shader writes."""

import pytest
from mutants import OTHER_FAULTS, describe


@pytest.mark.parametrize("mutant", OTHER_FAULTS, ids=lambda mutant: mutant.name)
def test_is_named_at_its_line(mutant, tmp_path):
    findings = mutant.check(tmp_path)
    assert bool(mutant.naming(findings)) != bool(mutant.missed), f"{mutant}\n{describe(findings)}"
