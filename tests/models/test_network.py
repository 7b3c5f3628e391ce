import pickle

import numpy as np
import pytest
from scipy.special import softmax

import fricative
from fricative.analysis.model_loading import BUNDLED_DIRECTORY
from fricative.audio.reader import open_audio
from fricative.models.network.class_selection import ClassSelection
from fricative.models.network.phone_layer import PhoneLayer
from fricative.models.network.pooling import SpanAverager

GRAPH_OUTPUTS = ("s", "sh", "other", "none")
# With an identity layer, an embedding of log([1, 2, 5]) splits sh : ʂ : ɕ as 1 : 2 : 5.
PHONE_LAYER = PhoneLayer(("sh", "ʂ", "ɕ"), np.eye(3, dtype=np.float32), np.zeros(3, np.float32))


def test_a_frame_is_weighted_by_its_overlap_with_the_span():
    averager = SpanAverager([(0.004, 0.016)], 1)
    averager.add_block(0, np.array([[3.0]]))
    averager.add_block(1, np.array([[6.0], [100.0]]))
    assert averager.compute_means()[0, 0] == pytest.approx((0.5 * 3 + 6) / 1.5)


def test_a_span_outside_the_audio_gets_a_reason(network, speech):
    (segment,) = network.classify(open_audio(tuple(speech)), [(50.0, 50.1)])
    assert (segment.predicted, segment.reason) == (None, "holds no samples")


def test_the_bundled_models_stay_within_their_size_limit():
    assert max(path.stat().st_size for path in BUNDLED_DIRECTORY.glob("*.model")) < 12e6


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        (["sh", "s"], {"sh": 0.56, "s": 0.14}),
        (["sh", "ʂ", "ɕ"], {"sh": 0.07, "ʂ": 0.14, "ɕ": 0.35}),
        (["sh", "ɕ"], {"sh": 0.21, "ɕ": 0.35}),
        (["ʂ", "ɕ"], {"ʂ": 0.16, "ɕ": 0.4, "sh": 0}),
        (["ʂ"], {"ʂ": 0.16, "sh": 0.4}),
    ],
)
def test_selected_classes_divide_the_probability_of_their_output(classes, expected):
    selection = ClassSelection(classes, GRAPH_OUTPUTS, {"ʂ": "sh", "ɕ": "sh"}, PHONE_LAYER)
    probabilities = np.array([[0.14, 0.56, 0.2, 0.1]], np.float32)
    (row,) = selection.select_probabilities(probabilities, np.log([[1, 2, 5]], dtype=np.float32))
    assert selection.outputs[: len(classes)] == tuple(classes)
    assert selection.outputs[-2:] == ("other", "none")
    assert row.sum() == pytest.approx(1)
    actual = {name: row[selection.outputs.index(name)] for name in expected}
    assert actual == pytest.approx(expected)


def test_reordering_the_classes_keeps_their_probabilities(network, example):
    expected = fricative.classify(example, model=network)
    selected = pickle.loads(pickle.dumps(network.select_classes(["th", "f", "sh", "s"])))
    table = fricative.classify(example, model=selected)
    for column in ("p_s", "p_sh", "p_f", "p_th"):
        assert table[column] == pytest.approx(expected[column], abs=1e-5)


def test_selected_frames_are_independent_of_the_chunk_size(network, speech):
    selected = network.select_classes(network.selectable_classes)

    def stream_probabilities(chunk_count):
        stream = selected.create_stream(speech.sample_rate)
        chunks = np.array_split(speech.samples, chunk_count)
        return np.concatenate([stream.push(chunk).probabilities for chunk in chunks])

    np.testing.assert_allclose(stream_probabilities(150), stream_probabilities(1), atol=1e-6)


@pytest.mark.parametrize("classes", ["s,p", "other"])
def test_an_unknown_class_is_refused_with_the_available_ones(classes):
    with pytest.raises(fricative.UsageError, match=r"`classes`|other"):
        fricative.load_model("live", classes=classes)


def test_the_phone_layer_matches_the_graph(network, speech):
    block = network.create_stream(speech.sample_rate).push(speech.samples)
    phones = softmax(network.compute_phone_log_probabilities(block.embedding), axis=1)
    for name in ("s", "f", "none"):
        expected = block.probabilities[:, network.outputs.index(name)]
        np.testing.assert_allclose(phones[:, network.phones.index(name)], expected, atol=1e-4)


@pytest.mark.parametrize("model", ["default", "live"])
def test_a_held_s_is_one_event_of_its_whole_length(shared, model):
    table = fricative.spot(shared / "cases/audio/held-s/held.wav", model=model)
    (event,) = [row for row in table if row["end"] > 1.05 and row["start"] < 1.95]
    assert event["predicted"] == "s"
    assert (event["start"], event["end"]) == pytest.approx((0.97, 2.0), abs=0.06)


@pytest.mark.parametrize("model", ["default", "live"])
def test_sustained_sibilants_need_no_voice_near_them(shared, model):
    directory = shared / "cases/audio/sustained"
    assert list(fricative.classify(directory, model=model)["predicted"]) == ["s", "sh"]
    for phone in ("s", "sh"):
        events = fricative.spot(directory / f"121/{phone}.wav", model=model)
        assert set(events["predicted"]) == {phone}
        assert events[0].start == pytest.approx(0.5, abs=0.02)
