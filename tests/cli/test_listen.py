import json
import signal
import subprocess
import sys

import pytest

import fricative

LISTEN = [sys.executable, "-m", "fricative", "listen"]
RAW_OPTIONS = ["--rate", "22050", "--encoding", "f32le"]


@pytest.mark.parametrize("is_raw", [True, False])
def test_listen_matches_spot(example, speech, is_raw):
    data = speech.samples.astype("<f4").tobytes() if is_raw else example.read_bytes()
    command = LISTEN + RAW_OPTIONS * is_raw
    result = subprocess.run(command, input=data, capture_output=True, check=True)
    events = [json.loads(line) for line in result.stdout.splitlines()]
    expected = [(r.start, r.end, r.predicted) for r in fricative.spot(example, model="live")]
    assert [(event["start"], event["end"], event["predicted"]) for event in events] == expected


def test_announce_precedes_each_end_when_the_input_arrives_at_once(example):
    with example.open("rb") as file:
        output = subprocess.check_output([*LISTEN, "--announce"], stdin=file)
    events = [json.loads(line) for line in output.splitlines()]
    ends = [(e["start"], e["end"], e["predicted"]) for e in events if e["event"] == "end"]
    assert ends == [(r.start, r.end, r.predicted) for r in fricative.spot(example, model="live")]
    assert events[0]["event"] == "start"
    assert len(events) >= 2 * len(ends)


def test_listen_takes_stereo_and_classes(shared):
    path = shared / "cases/audio/listen-stereo/st.wav"
    command = [*LISTEN, "--classes", "sh,s"]
    result = subprocess.run(command, input=path.read_bytes(), capture_output=True, check=True)
    events = [json.loads(line) for line in result.stdout.splitlines()]
    expected = fricative.spot(path, model="live", classes="sh,s")
    assert [event["predicted"] for event in events] == expected["predicted"] == ["s", "sh"]
    assert list(events[0]) == ["event", *expected.columns[2:]]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_listen_streams_events_and_exits_cleanly_on_sigint(speech):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(LISTEN + RAW_OPTIONS, **pipes) as process:
        process.stdin.write(speech.samples.astype("<f4").tobytes())  # Raw input has no end marker.
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["predicted"] == "sh"
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (0, b"")


def test_listen_reports_a_missing_microphone(cli):
    result = cli("listen", "--device", "no such device")
    assert result.status == 1
    assert "No microphone" in result.err or "sounddevice" in result.err
