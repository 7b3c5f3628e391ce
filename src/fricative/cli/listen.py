"""`fricative listen`."""

import os
import signal
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from typing import Annotated, cast

import numpy as np

from fricative.analysis.model_loading import load_network
from fricative.analysis.spotter import Spotter
from fricative.audio.microphone import open_microphone
from fricative.audio.pipe import STDIN_NAME, PipeFormat, RawEncoding
from fricative.audio.validation import validate_channel
from fricative.cli.console import print_message
from fricative.cli.event_printers import JsonEventPrinter, TerminalEventPrinter
from fricative.cli.options import ChannelOption, ClassesOption, ModelOption, Option

# `Spotter.current` is read after each push, so a longer chunk could hide a fricative's start.
ANNOUNCE_INTERVAL_SECONDS = 0.008


def listen(
    model: ModelOption = "live",
    classes: ClassesOption = None,
    device: Annotated[str | None, Option("The microphone's number or name.", metavar="D")] = None,
    rate: Annotated[
        int | None,
        Option("The sample rate; raw samples need it.", metavar="HZ", parameter="sample_rate"),
    ] = None,
    encoding: Annotated[RawEncoding, Option("The encoding of raw samples.")] = "s16le",
    channels: Annotated[
        int,
        Option(
            "The channel count of raw samples or of the microphone.",
            metavar="N",
            parameter="channel_count",
        ),
    ] = 1,
    channel: ChannelOption = None,
    announce: Annotated[bool, Option("Also print a JSON line as each fricative starts.")] = False,
) -> None:
    """Spot fricatives live, from a microphone, or from raw samples or a WAV on standard input.

    A terminal shows the fricative in progress; a pipe gets a line of JSON as each one ends.
    Ctrl-C stops.
    """
    network = load_network(model, classes=classes)
    is_terminal = sys.stdout.isatty()
    printer = (
        TerminalEventPrinter()
        if is_terminal
        else JsonEventPrinter(network.classes, channel or 1, announce)
    )
    spotter = None
    with (
        suppress(KeyboardInterrupt),
        _open_input(device, rate, encoding, channels, channel) as (sample_rate, chunks),
    ):
        spotter = Spotter(sample_rate, model=network, channel=channel)
        if announce:
            chunks = _split_chunks(chunks, round(ANNOUNCE_INTERVAL_SECONDS * sample_rate))
        for chunk in chunks:
            with _defer_interrupt():
                printer.print_events(spotter.push(chunk), spotter.current)
    if spotter:
        with suppress(KeyboardInterrupt), _defer_interrupt():
            printer.print_events(spotter.finish(), None)


def _split_chunks(chunks: Iterator[np.ndarray], max_length: int) -> Iterator[np.ndarray]:
    """Yield the samples of `chunks` in slices of at most `max_length`, without buffering."""
    for chunk in chunks:
        for start in range(0, len(chunk), max_length):
            yield chunk[start : start + max_length]


@contextmanager
def _open_input(
    device: str | None,
    sample_rate: int | None,
    encoding: RawEncoding,
    channel_count: int,
    channel: int | None,
) -> Iterator[tuple[int, Iterator[np.ndarray]]]:
    """Yield the sample rate and the chunks of the microphone or of standard input."""
    # A terminal and /dev/null are both character devices.
    if device is not None or not sys.stdin or stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode):
        count = max(channel or 1, channel_count)
        with open_microphone(device, sample_rate=sample_rate, channel_count=count) as source:
            print_message("Listening. Ctrl-C stops.")
            yield source
        return
    pipe = cast(BufferedReader, sys.stdin.buffer)
    pipe_format = PipeFormat.from_pipe(pipe, sample_rate, channel_count, encoding)
    validate_channel(channel, pipe_format.channel_count, STDIN_NAME)
    yield pipe_format.sample_rate, pipe_format.iter_chunks(pipe)


@contextmanager
def _defer_interrupt() -> Iterator[None]:
    """Delay Ctrl-C until the block ends, so that the stream's state stays consistent."""
    received: list[int] = []
    previous_handler = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    if received:
        raise KeyboardInterrupt
