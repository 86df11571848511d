"""A failed assertion in a helper shows its values, as one in a test does."""

from pathlib import Path

import pytest

HELPERS = {path.stem for path in Path(__file__).parent.glob("*.py")} - {"conftest"}
pytest.register_assert_rewrite(*HELPERS)
