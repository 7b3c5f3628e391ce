"""Lists of values beside paths, and files where directories are expected or the reverse."""

import shutil
from importlib import import_module
from pathlib import Path

import pytest

import fricative
from fricative.cli.parsing import parse_values


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch, example):
    """The directory `corpus`, with the recordings a and b."""
    monkeypatch.chdir(tmp_path)
    Path("corpus").mkdir()
    for name in "ab":
        for suffix in (".wav", ".txt", ".TextGrid"):
            shutil.copy(example.with_suffix(suffix), f"corpus/{name}{suffix}")
    Path("marks.csv").write_text("file,start,end,new_label\na.wav,2.09,2.23,sh\n")


@pytest.mark.parametrize(
    ("command_line", "option", "value", "paths"),
    [
        ("spot corpus --classes s z", "classes", "s,z", "corpus"),
        ("spot --classes s z corpus", "classes", "s,z", "corpus"),
        ("spot --classes s, z, sh corpus", "classes", "s,z,sh", "corpus"),
        ("spot x --classes s z y.wav w -j 1 v", "classes", "s,z", "x y.wav w v"),
        ("spot --classes s z absent/x", "classes", "s,z", "absent/x"),
        ("spot --classes s absent", "classes", "s", "absent"),
        ("spot corpus --classes s,z absent", "classes", "s,z", "corpus absent"),
        ("spot --classes s z -- sh", "classes", "s,z", "sh"),
        ("listen --classes s z", "classes", "s,z", ""),
        ("check --classes s z corpus", "classes", "s,z", "corpus"),
        ("classify --tier A B corpus --tier C", "tier", ["A", "B", "C"], "corpus"),
        ("measure --phones s ʃ corpus", "phones", "s,ʃ", "corpus"),
        ("measure --measures erb formants corpus", "measures", "erb,formants", "corpus"),
        ("measure --band 1000 7500.5 corpus", "band", "1000,7500.5", "corpus"),
        ("report --phones s z corpus -o a.html", "phones", "s,z", "corpus"),
        ("evaluate --classes s z corpus", "classes", "s,z", "corpus"),
        ("evaluate --by sex age corpus", "by", ["sex", "age"], "corpus"),
        ("evaluate --setting k=7 c=0.5 corpus", "settings", ["k=7", "c=0.5"], "corpus"),
        ("contrast --by session t.csv", "by", ["session"], "t.csv"),
        ("contrast --by session sex t.csv --pair s z", "by", ["session", "sex"], "t.csv"),
        ("contrast t.csv --by sex age.group corpus", "by", ["sex", "age.group", "corpus"], "t.csv"),
        ("contrast --pair s z t.csv", "pair", "s,z", "t.csv"),
        ("contrast --pillai cog sd t.csv", "pillai", "cog,sd", "t.csv"),
    ],
)
def test_list_ends_before_a_path(command_line, option, value, paths):
    name, *argv = command_line.split()
    values = parse_values(name, getattr(import_module(f"fricative.cli.{name}"), name), argv)
    parsed_paths = [values["table"]] if "table" in values else values.get("source", [])
    assert (values[option], parsed_paths) == (value, list(map(Path, paths.split())))


def test_classes_with_spaces_give_the_same_table(cli):
    result = cli("spot", "--classes", "s", "z", "corpus")
    assert (result.status, result.out) == (0, cli("spot", "--classes", "s,z", "corpus").out)


@pytest.mark.parametrize(
    ("command_line", "status", "message"),
    [
        ("contrast corpus", 1, "Run `fricative measure corpus -o tokens.csv`"),
        ("contrast corpus/a.wav", 1, "is a recording, not a table"),
        ("measure corpus --speakers corpus", 1, "corpus: is a directory, but a file is expected"),
        ("measure corpus --marks corpus", 1, "corpus: is a directory, but a file is expected"),
        ("align corpus -o out.TextGrid", 2, "out.TextGrid has a file's suffix"),
        ("align corpus/a.wav -o out.csv", 2, "out.csv has a file's suffix"),
        ("align corpus/a.wav -o marks.csv", 2, "marks.csv is a file"),
        ("correct corpus --marks marks.csv -o out.TextGrid", 2, "has a file's suffix"),
        ("correct corpus/a.wav --marks marks.csv -o corpus/a.TextGrid --force", 2, "is an input"),
        ("reproduce corpus -o out.html", 2, "has a file's suffix"),
        ("deess corpus out.wav", 2, "has a file's suffix"),
        ("deess corpus/a.wav out.wav --export out.rpp", 2, "out.rpp has a file's suffix"),
    ],
)
def test_path_of_the_wrong_kind_is_explained(cli, command_line, status, message):
    result = cli(*command_line.split())
    assert (result.status, message in result.err) == (status, True), result.err
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize("command", ["align", "correct --marks marks.csv"])
def test_one_recording_is_written_to_the_named_textgrid(cli, command):
    arguments = *command.split(), "corpus/a.wav", "-o"
    assert cli(*arguments, "out.TextGrid").status == cli(*arguments, "out").status == 0
    assert Path("out.TextGrid").read_bytes() == Path("out/a.TextGrid").read_bytes()
    assert cli(*arguments, "out.TextGrid").status == 2
    assert cli(*arguments, "out.TextGrid", "--force").status == 0
    assert fricative.read_labels("out.TextGrid").phones


def test_directory_may_have_a_suffix_if_it_is_explicit(cli):
    Path("out.TextGrid").mkdir()
    assert cli("correct", "corpus", "--marks", "marks.csv", "-o", "out.TextGrid").status == 0
    assert cli("deess", "corpus", "out.wav/").status == 0
    assert Path("out.TextGrid/b.TextGrid").is_file()
    assert Path("out.wav/b.wav").is_file()


def test_summary_gives_the_unit_of_its_counts(cli):
    Path("corpus/a.TextGrid").unlink()
    assert cli("measure", "corpus").err.endswith("; spotted: 1 file.\n")
    Path("corpus/b.TextGrid").unlink()
    assert cli("measure", "corpus").err.endswith("; spotted: 2 files.\n")


def test_evaluate_splits_its_columns_at_commas(cli):
    result = cli("evaluate", "corpus", "--model", "default", "--by", "speaker,absent")
    assert (result.status, "--by is 'absent'" in result.err) == (2, True)
