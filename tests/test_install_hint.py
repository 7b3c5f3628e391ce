import sys

import pytest

from fricative.errors import MissingExtraError, require_extra

RECEIPT = '[tool]\nrequirements = [{ name = "fricative", extras = ["plot", "align"] }]\n'


@pytest.mark.parametrize(
    ("receipt", "expected_command"),
    [
        (None, 'pip install ".[tables]"'),
        ("not TOML", 'pip install ".[tables]"'),
        (RECEIPT.replace("fricative", "other"), 'pip install ".[tables]"'),
        (RECEIPT, 'uv tool install --python 3.14 ".[plot,align,tables]"'),
    ],
)
def test_install_command_matches_the_environment(receipt, expected_command, tmp_path, monkeypatch):
    if receipt:
        (tmp_path / "uv-receipt.toml").write_text(receipt)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    with pytest.raises(MissingExtraError) as raised:
        require_extra("tables", "no_such_module")
    assert str(raised.value).endswith(expected_command)
