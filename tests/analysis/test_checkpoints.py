"""Resuming inside one recording."""

from codecs import BOM_UTF8
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import soundfile

from fricative.models.network.graph import InferenceGraph

CHECKPOINTS = Path(".out.csv.checkpoints")
REPEAT_COUNT = 6


@dataclass
class GraphSpy:
    call_count: int = 0
    max_call_count: int | None = None


@pytest.fixture
def spy(monkeypatch, tmp_path, speech):
    """Writes long.wav with labels, shortens the blocks, and counts the network's calls."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("fricative.models.network.model.MIN_RESUMABLE_SECONDS", 10)
    monkeypatch.setattr("fricative.models.network.model.BLOCK_SECONDS", 2)
    monkeypatch.setattr("fricative.analysis.channels.speech_scan.MAX_BLOCK_SAMPLE_COUNT", 100_000)
    soundfile.write("long.wav", np.tile(speech.samples, REPEAT_COUNT), speech.sample_rate)
    # The tokens cross the blocks' boundaries.
    Path("long.lab").write_text("".join(f"{t - 0.1} {t + 0.1} s\n" for t in range(1, 10)))
    spy, run_graph = GraphSpy(), InferenceGraph.run

    def count_call(*arguments):
        if spy.call_count == spy.max_call_count:
            raise KeyboardInterrupt
        spy.call_count += 1
        return run_graph(*arguments)

    monkeypatch.setattr(InferenceGraph, "run", count_call)
    return spy


@pytest.fixture
def interrupt_run(cli, spy):
    def run_until_interrupt(command, call_count):
        spy.call_count, spy.max_call_count = 0, call_count
        result = cli(*command.split(), "-o", "out.csv")
        assert (result.status, "The same command resumes" in result.err) == (130, True)
        assert not Path("out.csv").exists()
        spy.max_call_count = None

    return run_until_interrupt


@pytest.fixture
def count_saved_calls(cli, spy):
    """Finishes a run, and compares it with one to standard output, which has no checkpoints."""

    def finish_run(command):
        spy.call_count = 0
        expected = cli(*command.split())
        full_count, spy.call_count = spy.call_count, 0
        assert cli(*command.split(), "-o", "out.csv").status == 0
        assert expected.rows
        assert Path("out.csv").read_bytes().removeprefix(BOM_UTF8) == expected.out.encode()
        assert not list(Path().glob(".*"))
        return full_count - spy.call_count

    return finish_run


@pytest.mark.parametrize(
    "command", ["spot", "spot --classes s,ʂ,ɕ", "spot --model live", "classify", "measure --spot"]
)
def test_resumed_table_is_identical(interrupt_run, count_saved_calls, command):
    interrupt_run(f"{command} long.wav", 3)
    interrupt_run(f"{command} long.wav", 2)
    assert count_saved_calls(f"{command} long.wav") == 5


def test_recording_with_a_speaker_on_each_channel_resumes(interrupt_run, count_saved_calls):
    samples, sample_rate = soundfile.read("long.wav")
    soundfile.write("two.wav", np.kron(np.eye(2), samples[:, None]), sample_rate)
    interrupt_run("spot two.wav", 6)
    assert count_saved_calls("spot two.wav") >= 6


def test_finished_recording_keeps_no_checkpoints(cli, spy, interrupt_run, count_saved_calls):
    cli("spot", "long.wav")
    file_call_count = spy.call_count
    samples, sample_rate = soundfile.read("long.wav")
    soundfile.write("next.wav", samples[1000:], sample_rate)
    interrupt_run("spot long.wav next.wav -j 1", file_call_count + 2)
    assert len(list(CHECKPOINTS.glob("*/*"))) == 2
    assert count_saved_calls("spot long.wav next.wav -j 1") == file_call_count + 2


@pytest.mark.parametrize("options", ["--model live", "--classes sh,s"])
def test_other_network_uses_no_checkpoint(interrupt_run, count_saved_calls, options):
    interrupt_run("spot long.wav", 4)
    assert count_saved_calls(f"spot long.wav {options}") == 0


def test_changed_samples_use_no_checkpoint(interrupt_run, count_saved_calls):
    interrupt_run("spot long.wav", 4)
    samples, sample_rate = soundfile.read("long.wav")
    soundfile.write("long.wav", np.roll(samples, 1000), sample_rate)
    assert count_saved_calls("spot long.wav") == 0


def test_damaged_checkpoints_are_recomputed(interrupt_run, count_saved_calls):
    interrupt_run("spot long.wav", 4)
    empty, truncated, zeroed, _ = CHECKPOINTS.glob("*/*")
    empty.write_bytes(b"")
    truncated.write_bytes(truncated.read_bytes()[:-48])
    zeroed.write_bytes(bytes(zeroed.stat().st_size))
    assert count_saved_calls("spot long.wav") == 1


def test_unwritable_checkpoints_do_not_fail_the_run(cli, spy):
    CHECKPOINTS.touch()
    assert cli("spot", "long.wav", "-o", "out.csv").status == 0
    assert Path("out.csv").read_text() == cli("spot", "long.wav").out


def test_short_recording_writes_no_checkpoint(cli, spy, example):
    spy.max_call_count = 1
    assert cli("spot", example, "-o", "out.csv").status == 130
    assert not list(Path().glob(".*"))
