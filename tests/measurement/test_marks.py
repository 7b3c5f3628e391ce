"""`--exclude`, with the marks as the report saves them and as a spreadsheet saves them again."""

import pytest

import fricative

PHONES = [("s", 6000), ("sh", 3000)] * 3 + [("s", 3000)]
MARKS = """file,speaker,start,end,label,mark
corpus/ann/a.wav,ann,0.6,0.7,s,wrong label
corpus/ann/a.wav,ann,0.2,0.3,s,ok
"""


@pytest.fixture
def corpus(write_recording, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for speaker in ("ann", "bob"):
        write_recording(tmp_path / "corpus" / speaker / "a.wav", PHONES)
    return tmp_path / "corpus"


def find_excluded(cli, corpus, marks, *arguments):
    (corpus.parent / "marks.csv").write_bytes(marks.encode() if isinstance(marks, str) else marks)
    result = cli("measure", *(arguments or ["corpus"]), "--exclude", corpus.parent / "marks.csv")
    remaining = {(row["speaker"], float(row["start"])) for row in result.rows}
    speakers = {speaker for speaker, _ in remaining}
    return {(speaker, n / 10) for speaker in speakers for n in range(7)} - remaining, result


@pytest.mark.parametrize(
    "marks",
    [
        MARKS,
        MARKS.replace(",", ";").replace("0.", "0,").replace("\n", "\r\n").encode("utf-8-sig"),
        MARKS.replace(",", "\t").encode("utf-16"),
        "My review\n\n" + MARKS.replace("wrong label", " Wrong Label").replace("file", "File"),
        MARKS.replace("corpus/ann/", "C:\\Users\\me\\study\\ann\\"),
        MARKS.replace("corpus/", "../../corpus/"),
        "file,start,end\ncorpus/ann/a.wav,0.604,0.696\n",
    ],
)
def test_marked_tokens_are_excluded(cli, corpus, marks):
    missing, result = find_excluded(cli, corpus, marks)
    assert missing == {("ann", 0.6)}
    assert "warning" not in result.err


def test_marks_are_found_from_another_directory_and_in_trajectories(cli, corpus, monkeypatch):
    monkeypatch.chdir(corpus / "ann")
    assert find_excluded(cli, corpus, MARKS, "a.wav", "--points", 3)[0] == {("ann", 0.6)}


def test_another_speakers_file_of_the_same_name_is_retained_and_the_mark_reported(cli, corpus):
    missing, result = find_excluded(cli, corpus, MARKS, "corpus/bob")
    assert result.rows and not missing
    assert "1 mark matches no token" in result.err and "line 2" in result.err


def test_an_excluded_token_does_not_affect_the_index(corpus):
    (corpus.parent / "marks.csv").write_text(MARKS)
    table = fricative.measure("corpus/ann", exclude="marks.csv", phones="s")
    assert sum(table["index"]) == pytest.approx(0, abs=1e-3)
    assert max(fricative.measure("corpus/ann", phones="s")["index"][:3]) < -0.2


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        ("", "expected a header"),
        (MARKS.replace("ok", "fine?"), "line 3: the mark 'fine?'"),
        (MARKS.replace("0.6", "soon"), "line 2: start is 'soon'"),
        (MARKS.replace("corpus/ann/", ""), "could be"),
    ],
)
def test_malformed_marks_are_refused(cli, corpus, marks, cause):
    _, result = find_excluded(cli, corpus, marks)
    assert result.status == 1 and not result.out
    assert "marks.csv" in result.err and cause in result.err
