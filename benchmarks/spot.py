"""`spot` as a whole command beside pocketsphinx's phone loop, and the cost of the live stream."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
import soxr
from pocketsphinx import Decoder, get_model_path
from timing import FRICATIVE, list_audio_files, load_speech, print_ratio, run_command

import fricative

SAMPLE_RATE = 16_000
HOUR_SECONDS = 3600
PHONE_LOOP_SECONDS = 120  # its time is linear in the duration, and an hour takes minutes


def time_phone_loop(samples: np.ndarray) -> float:
    phones = get_model_path("en-us/en-us-phone.lm.bin")
    decoder = Decoder(allphone=phones, lm=None, loglevel="FATAL", lw=2.0, beam=1e-20, pbeam=1e-20)
    start = time.perf_counter()
    for part in np.split((samples * 32_767).astype(np.int16), PHONE_LOOP_SECONDS // 10):
        decoder.start_utt()
        decoder.process_raw(part.tobytes(), full_utt=True)
        decoder.end_utt()
    return time.perf_counter() - start


def benchmark_commands(directory: Path) -> None:
    hour = np.resize(load_speech(1200), HOUR_SECONDS * SAMPLE_RATE)
    peer = (
        time_phone_loop(hour[: PHONE_LOOP_SECONDS * SAMPLE_RATE])
        * HOUR_SECONDS
        / PHONE_LOOP_SECONDS
    )
    for name, rate in (
        ("hour.wav", SAMPLE_RATE),
        ("hour.flac", SAMPLE_RATE),
        ("hour-48k.wav", 48_000),
    ):
        soundfile.write(directory / name, soxr.resample(hour * 0.9, SAMPLE_RATE, rate, "LQ"), rate)
        runs = [run_command(FRICATIVE, "spot", directory / name) for _ in range(2)]
        seconds, megabytes, *_ = min(runs)
        print_ratio(f"spot {name}", seconds, "pocketsphinx", peer)
        print(f"  {HOUR_SECONDS / seconds:,.0f} times real time, {megabytes:.0f} MB")
    soundfile.write(directory / "short.wav", hour[: 3 * SAMPLE_RATE], SAMPLE_RATE)
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # as the package sets it
    imports = [sys.executable, "-c", "import numpy, soundfile, onnxruntime"]
    spot_seconds = min(
        run_command(FRICATIVE, "spot", directory / "short.wav") for _ in range(7)
    ).seconds
    import_seconds = min(run_command(*imports) for _ in range(7)).seconds
    print(
        f"spot, 3 s: {spot_seconds:.3f} s, {spot_seconds / import_seconds:.2f} times "
        f"the imports alone ({import_seconds:.3f} s)"
    )


def benchmark_stream_load(rate: int) -> None:
    samples, size = soxr.resample(load_speech(30), SAMPLE_RATE, rate), round(rate * 0.008)
    spotter, start = fricative.Spotter(rate), time.process_time()
    for offset in range(0, len(samples), size):
        spotter.push(samples[offset : offset + size])
        _ = spotter.current
    load = (time.process_time() - start) / spotter.seconds
    print(f"Spotter.push, 8 ms chunks at {rate} Hz: {load:.1%} of one core")


def benchmark_announcement_delay() -> None:
    """Measure the time from a labelled onset until `current` is first set within the token."""
    model, delays, token_count = fricative.load_model("live"), [], 0
    for path in list_audio_files("timit-sample")[::2]:
        samples, rate = fricative.read_audio(path)
        spotter, announcement_times = fricative.Spotter(rate, model=model), []
        for offset in range(0, len(samples), 128):
            spotter.push(samples[offset : offset + 128])
            if spotter.current:
                announcement_times.append(spotter.seconds)
        for token in fricative.classify(path, model=model):
            token_count += 1
            delays += [
                t - token.start for t in announcement_times if token.start <= t <= token.end + 0.04
            ][:1]
    print(
        f"onset to announcement: median {1000 * statistics.median(delays):.0f} ms, "
        f"over the {len(delays)} of {token_count} tokens that were announced"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        benchmark_commands(Path(temporary))
    for sample_rate in (16_000, 44_100, 48_000):
        benchmark_stream_load(sample_rate)
    benchmark_announcement_delay()
