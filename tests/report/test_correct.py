"""`correct`, checked with Praat, and its agreement with `measure` on the same marks."""

import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
from fixtures.full_disk import assert_failed_writes_change_nothing

import fricative
from fricative.labels.formats.textgrid_writer import write_textgrid
from fricative.labels.tiers import Tier
from fricative.segments import Segment

parselmouth = pytest.importorskip("parselmouth")
HEADER = "file,speaker,start,end,mark,new_label,new_start,new_end\n"
STORED = Path(__file__).parent / "stored"


@pytest.fixture
def audio(example, tmp_path):
    (tmp_path / "examples").mkdir()
    shutil.copy(example.with_suffix(".TextGrid"), tmp_path / "examples")
    return Path(shutil.copy(example, tmp_path / "examples"))


def write_marks(audio, *rows):
    path = audio.parents[1] / "marks.csv"
    path.write_text(HEADER + "".join(f"{audio},{row}\n" for row in rows), "utf-8")
    return path


def apply_rows(audio, *rows):
    output_directory = audio.parents[1] / "corrected"
    fricative.correct_labels(audio, output_directory, marks=write_marks(audio, *rows), force=True)
    return output_directory / "soup.TextGrid"


def read_with_praat(path, tier_number):
    call, grid = parselmouth.praat.call, parselmouth.read(str(path))
    queries = ("Get start time of interval", "Get end time of interval", "Get label of interval")
    numbers = range(1, call(grid, "Get number of intervals", tier_number) + 1)
    return [tuple(call(grid, query, tier_number, n) for query in queries) for n in numbers]


def test_a_correction_changes_the_token_and_its_neighbours_only(cli, audio):
    original = audio.with_suffix(".TextGrid")
    tiers = [*fricative.read_labels(original), Tier("tones", [Segment(2.1, 2.1, "H*")], True)]
    write_textgrid(original, tiers, 2.589)
    original_bytes, expected = original.read_bytes(), read_with_praat(original, 2)
    marks = write_marks(audio, ",2.09,2.23,corrected,ʃ,2.1,2.25", ",0.83,0.98,exclude,,,")
    result = cli("correct", audio, "--marks", marks, "-o", marks.parent / "new")
    copy = marks.parent / "new/soup.TextGrid"
    expected[25:28] = [(2.02, 2.1, "ER"), (2.1, 2.25, "SH"), (2.25, 2.3, "AH")]
    assert result.status == 0 and "1 token corrected" in result.err
    assert read_with_praat(copy, 2) == expected
    assert read_with_praat(copy, 1) == read_with_praat(original, 1)
    assert fricative.read_labels(copy)["tones"].segments == [Segment(2.1, 2.1, "H*")]
    assert original.read_bytes() == original_bytes


def test_the_originals_are_never_replaced(cli, audio):
    marks = write_marks(audio, ",2.09,2.23,corrected,sh,,")
    result = cli("correct", audio, "--marks", marks, "-o", audio.parent, "--force")
    assert result.status == 2 and "is an input" in result.err


def test_a_phone_that_a_boundary_passes_is_displaced_and_a_pause_is_removed(audio):
    copy = apply_rows(audio, ",2.09,2.23,corrected,,,2.35", ",0.01,0.12,corrected,,0,")
    intervals = read_with_praat(copy, 2)
    assert intervals[0] == (0, 0.12, "SH")
    assert intervals[25:28] == [(2.09, 2.35, "S"), (2.35, 2.355, "AH"), (2.355, 2.4, "P")]


def test_adjacent_corrections_leave_a_gap_or_warn_of_an_overlap(audio):
    copy = apply_rows(audio, ",0.75,0.83,corrected,,,0.81", ",0.83,0.98,corrected,,0.85,")
    assert read_with_praat(copy, 2)[10:13] == [
        (0.75, 0.81, "SH"),
        (0.81, 0.85, ""),
        (0.85, 0.98, "S"),
    ]
    with pytest.warns(fricative.FricativeWarning, match="line 2 conflicts"):
        copy = apply_rows(audio, ",0.75,0.83,corrected,,,0.87", ",0.83,0.98,corrected,,0.85,")
    assert read_with_praat(copy, 2)[10:12] == [(0.75, 0.85, "SH"), (0.85, 0.98, "S")]


@pytest.mark.filterwarnings("ignore:.*conflicts")
@pytest.mark.parametrize("seed", range(6))
def test_measuring_with_marks_equals_measuring_the_corrected_copies(audio, seed):
    rng = np.random.default_rng(seed)
    phones = fricative.read_labels(audio.with_suffix(".TextGrid")).phones
    rows = []
    for index in rng.choice(len(phones), 8, replace=False):
        start, end = phones[index][:2]
        new_start = max(round(start + rng.uniform(-0.15, 0.15), 3), 0)
        new_end = round(new_start + rng.uniform(0.03, 0.2), 3)
        rows.append(f",{start},{end},corrected,{rng.choice(['', 's', 'z'])},{new_start},{new_end}")
    copy = apply_rows(audio, *rows)
    intervals = read_with_praat(copy, 2)
    assert sum(bool(label) for *_, label in intervals) == len(phones)
    assert all(first[0] < first[1] == second[0] for first, second in pairwise(intervals))
    direct = fricative.measure(audio, exclude=write_marks(audio, *rows))
    from_copy = fricative.measure(audio, labels=copy)
    for column in ("start", "end", "label", "word", "prev1", "next1", "cog"):
        assert direct[column] == from_copy[column]


@pytest.mark.filterwarnings("error")
def test_applying_the_marks_to_the_copies_changes_nothing(audio):
    row = ",2.09,2.23,corrected,sh,2.12,2.25"
    copy, marks = apply_rows(audio, row), write_marks(audio, row)
    assert not fricative.correct_labels(audio, audio.parent / "again", marks=marks, labels=copy)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [(("s", "iː", "θ"), "ʃ"), (("s", "i:", "T", "@"), "S"), (("s", "iy"), "sh")],
)
def test_a_new_label_is_spelled_in_the_phone_set_of_its_file(audio, labels, expected):
    segments = [Segment(index / 2, (index + 1) / 2, label) for index, label in enumerate(labels)]
    write_textgrid(audio.with_suffix(".TextGrid"), [Tier("phones", segments)], 2.589)
    assert read_with_praat(apply_rows(audio, ",0,0.5,wrong label,sh,,"), 1)[0][2] == expected


def test_a_mark_selects_between_simultaneous_tokens_by_speaker(audio):
    segments = [Segment(0.83, 0.98, "S"), Segment(0.98, 1.07, "UW1")]
    tiers = [Tier(f"{speaker} - phones", segments) for speaker in ("ann", "bob")]
    write_textgrid(audio.with_suffix(".TextGrid"), tiers, 2.589)
    copy = apply_rows(audio, "bob,0.83,0.98,corrected,z,,1")
    assert read_with_praat(copy, 1)[1] == (0.83, 0.98, "S")
    assert read_with_praat(copy, 2)[1] == (0.83, 1, "Z")


def test_a_textgrid_with_preserved_times_keeps_them(audio):
    span, segments = (100, 102.589), [Segment(100.83, 100.98, "S"), Segment(100.98, 101.07, "UW1")]
    tier = Tier("phones", segments, span=span, grid_span=span)
    write_textgrid(audio.with_suffix(".TextGrid"), [tier], 2.589)
    copy = apply_rows(audio, ",0.83,0.98,corrected,,0.85,")
    assert read_with_praat(copy, 1)[:2] == [(100, 100.85, ""), (100.85, 100.98, "S")]


def test_labels_in_another_format_become_a_textgrid(audio):
    audio.with_suffix(".TextGrid").unlink()
    soundfile.write(audio, np.random.default_rng(0).normal(0, 0.1, 16_000), 16_000)
    audio.with_suffix(".phn").write_text("0 4001 h#\n4001 8001 s\n8001 16000 iy\n")
    copy = apply_rows(audio, ",0.25,0.5,corrected,sh,0.2,")
    assert read_with_praat(copy, 1)[:2] == [(0, 0.2, "h#"), (0.2, 8001 / 16_000, "sh")]


@pytest.mark.filterwarnings("error")
def test_the_marks_of_version_0_1_still_exclude_their_tokens(audio):
    table = fricative.measure(audio, exclude=STORED / "marks.csv")
    assert table["start"] == [0.01, 0.57, 0.75, 0.83, 1.95]


def test_a_spotted_token_is_matched_by_overlap_and_corrected(audio):
    token = fricative.measure(audio, spot=True, phones="s")[-1]
    marks = write_marks(audio, f",{token.start + 0.016},{token.end - 0.008},corrected,sh,,2.25")
    row = fricative.measure(audio, spot=True, exclude=marks)[-1]
    assert (row.start, row.end, row.label) == (token.start, 2.25, "sh")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",2.09,2.23,corrected,,,", "new_label, new_start and new_end are empty"),
        (",2.09,2.23,corrected,,2.3,", "must end after it starts"),
        (",2.09,2.23,corrected,,,2250", "at most 5 s"),
        (",2.09,2.23,corrected,,later,", "new_start is 'later'"),
    ],
)
def test_an_invalid_correction_is_rejected_with_its_line(cli, audio, row, cause):
    result = cli("correct", audio, "--marks", write_marks(audio, row), "-o", audio.parent / "new")
    assert result.status == 1 and "marks.csv: line 2" in result.err and cause in result.err
    assert not (audio.parent / "new").exists()


def test_a_failed_write_changes_nothing(cli, audio, tmp_path):
    marks = write_marks(audio, ",2.09,2.23,corrected,sh,,")
    arguments = ("correct", audio, "--marks", marks, "-o", tmp_path / "new", "--force")
    assert_failed_writes_change_nothing(lambda: cli(*arguments), tmp_path / "new")
