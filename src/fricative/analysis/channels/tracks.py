"""Splits a recording into one view for each channel that holds a speaker."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from fricative._utils.diagnostics import emit_note, emit_warning
from fricative.analysis.channels.detection import ChannelLayout, detect_layout
from fricative.analysis.channels.tier_assignment import choose_phone_channels, choose_tier_channel
from fricative.audio.reader import AudioReader
from fricative.corpus.recording import Recording
from fricative.corpus.track import Track
from fricative.errors import InputError
from fricative.segments import Segment

if TYPE_CHECKING:
    from fricative.models.network.model import Network

type PhonesBySpeaker = dict[str, list[Segment]]


def split_recording(
    recording: Recording, *, with_labels: bool = False, spotting_network: Network | None = None
) -> list[Recording]:
    """Return a view of `recording` for each speaker's channel; for mono, `recording` itself.

    With labels, only the channels that they cover get a view, unless there is a `spotting_network`.
    The views use the reader of `recording`, and are valid while that is open.
    """
    audio, selected = recording.sound, recording.options.channel
    if audio.channel_count == 1:
        return [recording]
    phones = _group_phones(recording) if with_labels else {}
    if selected and len(phones) < 2:
        return [recording]
    audio.preload_frames()
    layout = None
    if (tracks := _pair_declared_channels(phones, audio)) is None or spotting_network:
        spans = [(phone.start, phone.end) for group in phones.values() for phone in group]
        layout = detect_layout(
            audio,
            labelled_spans=None if spotting_network else spans,
            spotting_network=spotting_network,
        )
        tracks = tracks or _assign_tier_channels(phones, layout, audio.name)
        if spotting_network or not phones:
            tracks = _add_unlabelled_tracks(tracks, layout)
    if selected:  # Other speakers' tiers would be measured on the wrong channel.
        selected_tracks = [
            track for track in tracks if track.channel == selected and len(tracks) > 1
        ]
        tracks = selected_tracks or [Track(selected)]
    else:
        report_channels(audio, [track.channel for track in tracks], "each is analysed separately")
    return [_open_view(recording, track, layout) for track in tracks]


def report_channels(audio: AudioReader, channels: Sequence[int], treatment: str) -> None:
    """Emit a note on the `channels` in use. `treatment` says what is done with several."""
    if len(channels) == 1:
        message = f"the speech is taken from channel {channels[0]} of {audio.channel_count}"
        topic = "channel chosen"
    else:
        numbers = f"{', '.join(map(str, channels[:-1]))} and {channels[-1]}"
        message = f"channels {numbers} hold different speakers, and {treatment}"
        topic = "a speaker on each channel"
    emit_note(audio.name, f"{message}; `channel` overrides.", topic=topic)


def _group_phones(recording: Recording) -> PhonesBySpeaker:
    phones = defaultdict(list)
    with suppress(InputError):  # The job reports it, if it needs the labels.
        for phone in recording.phones:
            phones[phone.speaker].append(phone)
    return phones


def _pair_declared_channels(phones: PhonesBySpeaker, audio: AudioReader) -> list[Track] | None:
    """Follow the channels that the labels state. Aligners write 1 for any audio, so not that."""
    channels = {speaker: group[0].channel or 0 for speaker, group in phones.items()}
    if not all(channels.values()) or set(channels.values()) <= {1}:
        return None
    if (channel := max(channels.values())) > audio.channel_count:
        raise InputError(
            f"its labels are for channel {channel}, but it has {audio.channel_count} channels.",
            audio.name,
        )
    return _create_tracks(channels)


def _assign_tier_channels(phones: PhonesBySpeaker, layout: ChannelLayout, name: str) -> list[Track]:
    if not phones:
        return []
    if all(group[0].channel == 1 for group in phones.values()):
        if 0 not in layout.non_speech_indices:
            return [Track(1)]
        message = "its labels are for channel 1, which holds no speech, so another is used."
        emit_warning(name, message, topic="labelled channel without speech")
    if layout.crosstalk is None:
        return [Track(layout.speaker_indices[0] + 1)]
    if len(phones) > 1:
        return _create_tracks(
            {s: choose_tier_channel(group, layout.crosstalk) + 1 for s, group in phones.items()}
        )
    (group,) = phones.values()
    return _split_tier(group, choose_phone_channels(group, layout.crosstalk) + 1)


def _create_tracks(channels: dict[str, int]) -> list[Track]:
    """Group the speakers, who are the keys of `channels`, by channel."""
    return [
        Track(number, [speaker for speaker, channel in channels.items() if channel == number])
        for number in sorted(set(channels.values()))
    ]


def _split_tier(phones: list[Segment], channels: np.ndarray) -> list[Track]:
    """Divide one tier's time among the `channels` of its `phones`."""
    if len(numbers := sorted(set(channels.tolist()))) == 1:
        return [Track(numbers[0])]
    midpoints = np.array([(phone.start + phone.end) / 2 for phone in phones])
    times = np.concatenate([[-np.inf], (midpoints[:-1] + midpoints[1:]) / 2, [np.inf]])
    tracks = []
    for number in numbers:
        is_boundary = np.diff(channels == number, prepend=False, append=False)
        tracks.append(Track(number, None, times[is_boundary].tolist(), is_speaker_suffixed=True))
    return tracks


def _add_unlabelled_tracks(tracks: list[Track], layout: ChannelLayout) -> list[Track]:
    if layout.crosstalk is None:
        return tracks or [Track(layout.speaker_indices[0] + 1)]
    channels = {index + 1 for index in layout.speaker_indices} - {track.channel for track in tracks}
    added = [Track(channel, [], is_speaker_suffixed=True) for channel in channels]
    return sorted(tracks + added, key=lambda track: track.channel)


def _open_view(recording: Recording, track: Track, layout: ChannelLayout | None) -> Recording:
    view, index = recording.select_track(track), track.channel - 1
    view.reuse_inputs(recording)
    if layout:
        view.detections = layout.detections.get(index)
        if layout.crosstalk and index in layout.crosstalk.indices:
            view.crosstalk_filter = partial(layout.crosstalk.drop_crosstalk, index)
    return view
