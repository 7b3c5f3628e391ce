"""Output of tiers as a TextGrid in Praat's long text form."""

from collections.abc import Iterator, Sequence
from itertools import chain
from operator import itemgetter
from pathlib import Path

from fricative._utils.atomic import write_atomically
from fricative._utils.rounding import remove_float_noise
from fricative.labels.tiers import Tier, TimeSpan, compute_time_offset
from fricative.segments import Segment


def write_textgrid(
    path: Path, tiers: Sequence[Tier], duration: float, *, force: bool = True
) -> None:
    """Write `tiers` atomically, for audio of `duration` seconds.

    A tier that was read from a TextGrid keeps its times exactly. One without a `span` is in the
    audio's time, and is shifted to match the others.
    """
    offset = compute_time_offset(tiers, duration)
    tiers = [tier if tier.span else _shift_tier(tier, offset) for tier in tiers]
    stated_spans = [span for tier in tiers for span in (tier.grid_span, tier.span) if span]
    segments = [segment for tier in tiers for segment in tier.segments]
    grid_span = _merge_spans(stated_spans or [(0.0, duration)], segments)
    layers = [layer for tier in tiers for layer in _split_into_layers(tier)]
    with (
        write_atomically(path, force=force) as partial_path,
        partial_path.open("w", encoding="utf-8", errors="replace") as file,
    ):
        file.write('File type = "ooTextFile"\nObject class = "TextGrid"\n\n')
        file.write(f"xmin = {grid_span[0]}\nxmax = {grid_span[1]}\ntiers? <exists>\n")
        file.write(f"size = {len(layers)}\nitem []:\n")
        for number, layer in enumerate(layers, 1):
            file.writelines(_format_tier(number, layer, grid_span))


def _shift_tier(tier: Tier, offset: float) -> Tier:
    times = remove_float_noise([time + offset for s in tier.segments for time in s[:2]])
    labels = (segment.label for segment in tier.segments)
    return tier._replace(segments=list(map(Segment, times[::2], times[1::2], labels, strict=True)))


def _merge_spans(spans: Sequence[TimeSpan], segments: Sequence[Segment]) -> TimeSpan:
    times = [*chain(*spans), *(s.start for s in segments), *(s.end for s in segments)]
    return float(min(times)), float(max(times))


def _split_into_layers(tier: Tier) -> list[Tier]:
    """Split `tier` into tiers that Praat reads without loss.

    Praat drops one of two labels that start together, and rejects a reversed one. So a label of
    zero duration moves to a point tier, and one that overlaps another moves to a further tier.
    """
    layers: dict[bool, list[list[Segment]]] = {tier.is_points: [[]]}
    segments = (
        s._replace(start=s.end, end=s.start) if s.end < s.start else s for s in tier.segments
    )
    for segment in sorted(segments, key=itemgetter(0, 1)):
        is_point = tier.is_points or segment.start == segment.end
        if not segment.label and is_point != tier.is_points:
            continue
        candidates = layers.setdefault(is_point, [[]])
        for layer in candidates:
            if not layer or _can_follow(segment, layer[-1]):
                layer.append(segment)
                break
        else:
            if segment.label:
                candidates.append([segment])
    flattened = [(is_point, layer) for is_point, group in layers.items() for layer in group]
    return [
        Tier(f"{tier.name} ({n})" if n > 1 else tier.name, layer, is_point, span=tier.span)
        for n, (is_point, layer) in enumerate(flattened, 1)
    ]


def _can_follow(segment: Segment, previous: Segment) -> bool:
    """Praat tolerates a small overlap, so it is preserved."""
    return segment.start > previous.start and (
        segment.start >= previous.end
        or segment.start >= previous.end - min(previous.duration, segment.duration) / 2
    )


def _format_tier(number: int, tier: Tier, grid_span: TimeSpan) -> Iterator[str]:
    start, end = _merge_spans([tier.span or grid_span], tier.segments)
    class_name, entry = ("TextTier", "points") if tier.is_points else ("IntervalTier", "intervals")
    segments = tier.segments if tier.is_points else list(_fill_gaps(tier.segments, start, end))
    yield (
        f'    item [{number}]:\n        class = "{class_name}"\n'
        f"        name = {_format_string(tier.name)}\n"
        f"        xmin = {start}\n        xmax = {end}\n        {entry}: size = {len(segments)}\n"
    )
    for entry_number, segment in enumerate(segments, 1):
        label = _format_string(segment.label)
        if tier.is_points:
            fields = f"number = {segment.start}\n            mark = {label}"
        else:
            fields = (
                f"xmin = {segment.start}\n            xmax = {segment.end}\n"
                f"            text = {label}"
            )
        yield f"        {entry} [{entry_number}]:\n            {fields}\n"


def _fill_gaps(segments: Sequence[Segment], start: float, end: float) -> Iterator[Segment]:
    """Yield `segments` with blank intervals between them, as Praat requires."""
    covered_end = start
    for segment in segments:
        if segment.start > covered_end:
            yield Segment(covered_end, segment.start)
        yield segment
        covered_end = max(covered_end, segment.end)
    if covered_end < end or not segments:
        yield Segment(covered_end, end)


def _format_string(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
