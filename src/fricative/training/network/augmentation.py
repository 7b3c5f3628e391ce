"""Random speeds, rooms, microphones, noises and channels, applied to a batch on its device."""

import numpy as np
import torch
from scipy import fft
from torch import Tensor, nn

from fricative._utils.arrays import FloatArray
from fricative._utils.frame_grid import FRAME_GRID
from fricative.training.network.batches import CROP_LENGTH, Batch
from fricative.training.network.crops import CropKind
from fricative.training.network.front_end import WINDOW_LENGTH

FILTER_COUNT = 192
ROOM_FRACTION, RT60_SECONDS, DIRECT_TO_REVERBERANT_DB = 0.3, (0.1, 0.9), (-4.0, 16.0)
EQUALIZER_FRACTION = 0.75
LOW_PASS_FRACTION, IMAGE_ATTENUATION_DB = 0.06, (45.0, 110.0)
STEADY_NOISE_FRACTION, RECORDED_NOISE_FRACTION, BABBLE_FRACTION = 0.26, 0.16, 0.14
NOISE_SNR_DB, BABBLE_SNR_DB, SUSTAINED_SNR_DB = (3.0, 40.0), (5.0, 22.0), (15.0, 45.0)
MEAN_BABBLE_TALKER_COUNT, MIN_BABBLE_TALKER_COUNT = 7, 3
# The exponent of a level-dependent gain: below zero a compressor, above zero a noise gate.
DYNAMICS_FRACTION, DYNAMICS_EXPONENTS = 0.15, (-0.4, 0.9)
QUANTIZED_FRACTION, MU_LAW_FRACTION, CLIPPED_FRACTION = 0.1, 0.04, 0.03

_FREQUENCIES_HZ = fft.rfftfreq(CROP_LENGTH, 1 / FRAME_GRID.sample_rate)


class Augmenter:
    """Draws from PyTorch's global generator for `device`."""

    def __init__(self, device: torch.device, telephone_fraction: float) -> None:
        self._telephone_fraction = telephone_fraction
        self._device, rng = device, np.random.default_rng(0)
        draws = range(FILTER_COUNT)
        self._rooms = self._to_tensor([_design_room(rng) for _ in draws])
        self._equalizers = self._to_tensor([_design_equalizer(rng) for _ in draws])
        self._telephones = self._to_tensor([_design_band(rng, (3400, 4000), 300) for _ in draws])
        self._low_passes = self._to_tensor([_design_band(rng, (3000, 7400), 150) for _ in draws])
        exponents = (0, 0, 0.25, 0.5, 0.5, 0.5, 0.75, 1)
        self._slopes = self._to_tensor([_FREQUENCIES_HZ.clip(30) ** -each for each in exponents])

    def augment_batch(self, batch: Batch) -> Tensor:
        """Return (crops, CROP_LENGTH) samples with a peak of one."""
        kinds = batch.kinds[:, None]
        spectra = torch.cat([self._resample_spectra(group) for group in batch.speed_groups])
        count = len(spectra)
        spectra = spectra * self._sample_filters(self._rooms, count, ROOM_FRACTION)
        equalizers = self._sample_filters(self._equalizers, count)
        equalizers = equalizers * self._sample_filters(self._equalizers, count)
        is_equalized = self._sample_uniform(count) < EQUALIZER_FRACTION
        spectra = _normalize_rows(spectra * torch.where(is_equalized, equalizers, 1))
        spectra = spectra + self._sample_noise(spectra, batch.noises, kinds)

        # In a narrow band, a lone sibilant is indistinguishable from other noise.
        spectra = torch.where(kinds == CropKind.SUSTAINED, spectra, self._limit_band(spectra))
        samples = self._apply_dynamics(torch.fft.irfft(spectra))
        return self._distort_samples(samples / samples.abs().amax(1, keepdim=True).clamp(min=1e-20))

    def _resample_spectra(self, signals: Tensor) -> Tensor:
        spectra = torch.fft.rfft(signals.float())[:, : len(_FREQUENCIES_HZ)]
        return nn.functional.pad(spectra, (0, len(_FREQUENCIES_HZ) - spectra.shape[1]))

    def _sample_noise(self, spectra: Tensor, recorded: Tensor, kinds: Tensor) -> Tensor:
        count = len(spectra)
        colours = self._sample_filters(self._equalizers, count, 0.5) ** 2
        noise = torch.randn_like(spectra) * (self._sample_filters(self._slopes, count) * colours)
        draw = self._sample_uniform(count)
        is_recorded = draw < RECORDED_NOISE_FRACTION
        recorded = self._sample_filters(torch.fft.rfft(recorded.float()), count)
        noise = torch.where(is_recorded, recorded, noise)
        has_noise = draw < RECORDED_NOISE_FRACTION + STEADY_NOISE_FRACTION

        talkers = torch.rand(count, count, device=self._device) < MEAN_BABBLE_TALKER_COUNT / count
        talkers = (talkers & (kinds.T == CropKind.SPEECH)).float().fill_diagonal_(0)
        is_babble = (draw > 1 - BABBLE_FRACTION) & (kinds <= CropKind.WORD_LIST)
        is_babble &= talkers.sum(1, keepdim=True) >= MIN_BABBLE_TALKER_COUNT
        babble = talkers @ torch.view_as_real(spectra).flatten(1)
        noise = torch.where(is_babble, torch.view_as_complex(babble.unflatten(1, (-1, 2))), noise)

        snr_db = self._sample_uniform(count, *NOISE_SNR_DB)
        snr_db = torch.where(is_babble, self._sample_uniform(count, *BABBLE_SNR_DB), snr_db)
        is_sustained = kinds == CropKind.SUSTAINED
        snr_db = torch.where(is_sustained, self._sample_uniform(count, *SUSTAINED_SNR_DB), snr_db)
        return _normalize_rows(noise) * (10 ** (-snr_db / 20) * (has_noise | is_babble))

    def _limit_band(self, spectra: Tensor) -> Tensor:
        """Apply a low-pass, or simulate audio that was sampled at 8 kHz and upsampled."""
        count = len(spectra)
        spectra = spectra * self._sample_filters(self._low_passes, count, LOW_PASS_FRACTION)
        narrow = spectra * self._sample_filters(self._telephones, count)
        # A network would learn to read any trace of the high band. Only mirror images are there.
        narrow[:, narrow.shape[1] // 2 :] = 0
        image_gain = 10 ** (-self._sample_uniform(count, *IMAGE_ATTENUATION_DB) / 20)
        narrow = narrow + image_gain * narrow.flip(1).conj()
        return torch.where(self._sample_uniform(count) < self._telephone_fraction, narrow, spectra)

    def _apply_dynamics(self, samples: Tensor) -> Tensor:
        count, hop_length = len(samples), FRAME_GRID.hop_length
        power = samples.unflatten(1, (-1, hop_length)).square().mean(-1)[:, None]
        level = nn.functional.avg_pool1d(power, 5, 1, 2)[:, 0].sqrt()
        threshold = level.amax(1, keepdim=True) * 10 ** self._sample_uniform(count, -2, -0.7)
        ratio = (level / threshold.clamp(min=1e-20)).clamp(min=0.02)
        exponent = self._sample_uniform(count, *DYNAMICS_EXPONENTS)
        exponent = exponent * (self._sample_uniform(count) < DYNAMICS_FRACTION)
        gain = torch.where(exponent > 0, ratio.clamp(max=1), ratio.clamp(min=1)) ** exponent
        return samples * nn.functional.interpolate(gain[:, None], CROP_LENGTH, mode="linear")[:, 0]

    def _distort_samples(self, samples: Tensor) -> Tensor:
        """Quantise as in a quiet recording, apply a telephone's mu-law, clip, or do nothing."""
        count = len(samples)
        draw = self._sample_uniform(count)
        level_count = 2 ** self._sample_uniform(count, 7, 13)
        quantized = (samples * level_count).round() / level_count
        codes = ((255 * samples.abs()).log1p() * 23).round()
        mu_law = samples.sign() * (codes / 23).expm1() / 255
        gain = torch.where(draw > 1 - CLIPPED_FRACTION, self._sample_uniform(count, 1, 5), 1)
        samples = torch.where(draw < QUANTIZED_FRACTION + MU_LAW_FRACTION, mu_law, samples)
        return (torch.where(draw < QUANTIZED_FRACTION, quantized, samples) * gain).clamp(-1, 1)

    def _sample_uniform(self, count: int, low: float = 0.0, high: float = 1.0) -> Tensor:
        return torch.empty(count, 1, device=self._device).uniform_(low, high)

    def _sample_filters(self, bank: Tensor, count: int, fraction: float = 1.0) -> Tensor:
        """Return random rows of `bank`; all but `fraction` of them are the identity."""
        filters = bank[torch.randint(len(bank), (count,), device=self._device)]
        if fraction == 1:
            return filters
        return torch.where(self._sample_uniform(count) < fraction, filters, 1)

    def _to_tensor(self, rows: list[np.ndarray]) -> Tensor:
        dtype = np.complex64 if np.iscomplexobj(rows[0]) else np.float32
        return torch.from_numpy(np.array(rows, dtype)).to(self._device)


def extract_windows(samples: Tensor, excerpts: Tensor, frame_count: int) -> Tensor:
    """Return (frames, excerpts, WINDOW_LENGTH) for the rows of `ExcerptBatch.excerpts`."""
    crop_index, start, stop = excerpts[:, :3, None].int().unbind(1)
    frames = torch.arange(frame_count, device=samples.device)[:, None, None]
    centres = start + (frames * excerpts[:, 3:]).round().int()
    offsets = torch.arange(WINDOW_LENGTH, device=samples.device).int() - WINDOW_LENGTH // 2
    row_start = crop_index * samples.shape[1]
    indices = (centres + row_start + offsets).clamp(row_start + start, row_start + stop - 1)
    return samples.flatten().index_select(0, indices.flatten()).view(indices.shape)


def _normalize_rows(spectra: Tensor) -> Tensor:
    norms = torch.view_as_real(spectra).flatten(1).norm(dim=1, keepdim=True)  # faster than complex
    return spectra * norms.clamp(min=1e-20).reciprocal()


def _design_room(rng: np.random.Generator) -> np.ndarray:
    """Return a frequency response: the direct sound plus exponentially decaying noise."""
    time = np.arange(FRAME_GRID.sample_rate) / FRAME_GRID.sample_rate
    decay = 1000 ** (-time / rng.uniform(*RT60_SECONDS)) * (time > rng.uniform(0.001, 0.01))
    reverberation = rng.standard_normal(len(time)) * decay
    gain = 10 ** (-rng.uniform(*DIRECT_TO_REVERBERANT_DB) / 20) / np.linalg.norm(reverberation)
    absorption = 1 / np.hypot(1, _FREQUENCIES_HZ / (2000 * 15 ** rng.random()))
    return 1 + gain * fft.rfft(reverberation, CROP_LENGTH) * absorption


def _design_equalizer(rng: np.random.Generator) -> FloatArray:
    """Return a microphone's magnitude response: a tilt with broad peaks and dips."""
    position = np.log1p(_FREQUENCIES_HZ / 700) / np.log1p(_FREQUENCIES_HZ[-1] / 700)
    knots, orders = np.linspace(0, 1, 200), np.arange(1, 9)
    ripples_db = rng.normal(0, 2.5 / orders**0.7) @ np.cos(np.pi * orders[:, None] * knots)
    return np.interp(position, knots, 10 ** ((rng.normal(0, 6) * knots + ripples_db) / 20))


def _design_band(
    rng: np.random.Generator, upper_edges_hz: tuple[float, float], max_lower_edge_hz: float
) -> FloatArray:
    """Return a low-pass as steep as a resampler's or gentler, half the time with a high-pass."""
    excess_hz = np.maximum(_FREQUENCIES_HZ - rng.uniform(*upper_edges_hz) + 200, 0)
    transition = excess_hz / rng.choice([200, 200, 400, 1000])
    gain = 10 ** -np.minimum(5 * transition**2, rng.uniform(3, 7))
    if rng.random() < 0.5:
        gain /= np.hypot(1, (rng.uniform(50, max_lower_edge_hz) / (_FREQUENCIES_HZ + 1)) ** 4)
    return gain
