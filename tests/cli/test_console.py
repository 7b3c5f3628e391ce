import pytest

from fricative._utils.diagnostics import emit_note, handle_diagnostics
from fricative.cli.console import MAX_PRINTED_COUNTS, DiagnosticPrinter


@pytest.mark.parametrize(
    ("topic", "expected_hint"),
    [
        ("channel chosen", "; `check` lists them all"),
        ("flagged words", "; the tier `alignment scores` marks them all"),
        ("lossy output", ""),
    ],
)
def test_omitted_notes_refer_to_check_only_if_it_reports_their_topic(topic, expected_hint, capsys):
    max_count = MAX_PRINTED_COUNTS["note"]
    with handle_diagnostics(DiagnosticPrinter()):
        for index in range(max_count + 2):
            emit_note(f"{index}.wav", "a note.", topic=topic)
    lines = capsys.readouterr().err.splitlines()
    assert lines[max_count:] == [f"note: more files likewise ({topic}){expected_hint}."]
