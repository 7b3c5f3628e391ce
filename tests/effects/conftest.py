from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import soxr

import fricative
from fricative.effects.engine import EffectConfig, EffectEngine
from fricative.models.network.outputs import FrameBlock, build_output_names
from fricative.segments import FRICATIVES

EXAMPLE = Path(__file__).parents[2] / "examples" / "soup.wav"


class ScriptedNetwork:
    """Outputs probability 1 for each (start, end, name), and other speech elsewhere."""

    outputs = build_output_names([*FRICATIVES, "ʂ", "ɕ"])
    look_ahead_frames = 30

    def __init__(self, seconds, spans):
        self.rows = np.zeros((round(seconds * 125), len(self.outputs)), np.float32)
        for start, end, output_name in [(0, seconds, "other"), *spans]:
            self.rows[round(start * 125) : round(end * 125)] = np.equal(self.outputs, output_name)

    def create_stream(self, _):
        return SimpleNamespace(
            push=lambda _: FrameBlock(0, self.rows, None),
            finish=lambda: FrameBlock(0, self.rows[:0], None),
            count_required_samples=lambda _: 0,
        )


@pytest.fixture(scope="session")
def apply_scripted():
    """Runs an effect on samples as if the model had detected `spans`."""

    def apply_effect(effect, samples, sample_rate, *spans):
        frames = samples.reshape(len(samples), -1)
        network = (
            ScriptedNetwork(len(samples) / sample_rate, spans) if effect.output_groups else None
        )
        engine = EffectEngine(
            EffectConfig(effect, network), sample_rate, frames.shape[1], lambda each: each[:, 0]
        )
        blocks = engine.apply_effect(*engine.analyse_blocks([frames])), engine.finish()
        return np.concatenate(blocks).reshape(samples.shape)

    return apply_effect


@pytest.fixture(scope="session")
def load_example():
    """The example sentence at a given rate, as float32."""
    samples, native_rate = soundfile.read(EXAMPLE, dtype="float32")
    return lambda sample_rate: 0.7 * soxr.resample(samples, native_rate, sample_rate)


@pytest.fixture(scope="session")
def example_path():
    return EXAMPLE


@pytest.fixture(scope="session")
def models():
    return {name: fricative.load_model(name) for name in ("default", "live")}
