"""Pronunciations of words: the English lexicon and spelling model, and users' dictionaries."""

import re
import sqlite3
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from contextlib import closing
from functools import cache, cached_property, lru_cache
from importlib import import_module
from typing import Any, NamedTuple
from urllib.parse import quote

from fricative.alignment.articulation import ARPABET_TO_IPA, Phoneset, infer_phoneset
from fricative.alignment.spelling_model import BOUNDARY, SpellingModel
from fricative.errors import require_extra

type Pronunciation = tuple[str, ...]


class Word(NamedTuple):
    """A transcript word. Without `variants` it is aligned as unknown speech."""

    text: str
    variants: tuple[Pronunciation, ...]
    is_predicted: bool = False


# A word, or the alternative word sequences that one spelling stands for, as with "1984".
type Token = Word | tuple[tuple[Word, ...], ...]


class Dictionary:
    """Pronunciations by lower-case word, in one phone set."""

    def __init__(self, entries: Mapping[str, Iterable[Pronunciation]]) -> None:
        self.entries = {word: tuple(dict.fromkeys(each)) for word, each in entries.items()}
        self.labels = {label for each in self.entries.values() for one in each for label in one}
        self.phoneset: Phoneset = infer_phoneset(self.labels)

    def look_up(self, text: str) -> Word:
        return Word(text, self.entries.get(text, ()))


_VARIANT_NUMBER = re.compile(r"(?<=.)\(\d+\)$")
_PROBABILITY = re.compile(r"\d*\.?\d+(e-?\d+)?")


def parse_dictionary(text: str) -> Dictionary:
    """Parse MFA's format (word, optional probabilities, phones) or CMU's ("word(2) phones")."""
    entries: dict[str, list[Pronunciation]] = {}
    for line in unicodedata.normalize("NFC", text).splitlines():
        fields = line.partition(" #")[0].split()
        if len(fields) < 2 or fields[0].startswith((";;;", "#")):
            continue
        first = 1
        while first < len(fields) and _PROBABILITY.fullmatch(fields[first]):
            first += 1
        if labels := tuple(fields[first:]):
            entries.setdefault(_VARIANT_NUMBER.sub("", fields[0]).lower(), []).append(labels)
    return Dictionary(entries)


_IPA_TO_ARPABET = {ipa: name.upper() for name, ipa in reversed(ARPABET_TO_IPA.items())} | {
    "ə": "AH", "ɚ": "ER", "t͡ʃ": "CH", "d͡ʒ": "JH", "l": "L", "m": "M", "n": "N", "ŋ": "NG"
}  # fmt: skip
_STRESS_DIGITS = {"ˈ": "1", "ˌ": "2"}
# Weak forms and common variants of frequent words, which the lexicon lacks.
_EXTRA_VARIANTS = {
    "and": "AH0 N", "are": "ER0", "as": "AH0 Z", "at": "AH0 T", "but": "B AH0 T", "her": "ER0",
    "him": "IH0 M", "his": "IH0 Z", "into": "IH1 N T AH0", "on": "AA1 N", "our": "AA1 R",
    "want": "W AA1 N T", "wash": "W AA1 SH", "will": "W AH0 L", "with": "W IH1 DH",
    "within": "W IH0 TH IH1 N", "without": "W IH0 TH AW1 T", "your": "Y ER0|Y AO1 R",
    "you're": "Y ER0", "twenty": "T W EH1 N IY0", "don't": "D OW1 N",
}  # fmt: skip
MAX_PREDICTIONS, MAX_PREDICTION_MARGIN = 3, 4.0  # the margin is in nats
MAX_PREDICTED_LETTERS = 60
MAX_INITIALISM_LETTERS = 4  # an unknown word this short may be spoken letter by letter


class EnglishDictionary:
    """The lexicon of the package gruut-lang-en, in ARPAbet with stress digits. Thread-safe."""

    phoneset: Phoneset = "arpabet"

    def __init__(self) -> None:
        # One string for each column loads several times as fast as a row for each word.
        query = "select group_concat(word, '\t'), group_concat(phonemes, '\t') from word_phonemes"
        ((words, pronunciations),) = run_lexicon_query(query)
        self._spellings: list[str] = words.split("\t")
        self._pronunciations: list[str] = pronunciations.split("\t")
        # The sort is stable and nearly free, since the rows are almost in order already.
        self._order = sorted(range(len(self._spellings)), key=self._spellings.__getitem__)
        self.look_up = lru_cache(maxsize=1 << 16)(self._look_up)

    def get_variants(self, spelling: str) -> tuple[Pronunciation, ...]:
        """Return the lexicon's pronunciations of lower-case `spelling`, if it has any."""
        key = self._spellings.__getitem__
        first = bisect_left(self._order, spelling, key=key)
        rows = self._order[first : bisect_right(self._order, spelling, first, key=key)]
        variants = [_convert_to_arpabet(self._pronunciations[row].split()) for row in rows]
        if extra := _EXTRA_VARIANTS.get(spelling):
            variants += [tuple(variant.split()) for variant in extra.split("|")]
        return tuple(dict.fromkeys(variants))

    def _look_up(self, text: str) -> Word:
        letters = unicodedata.normalize("NFKD", text.casefold())
        spelling = "".join(letter for letter in letters if not unicodedata.combining(letter))
        if variants := self.get_variants(spelling):
            return Word(text, variants)
        if not re.fullmatch(f"[a-z']{{1,{MAX_PREDICTED_LETTERS}}}", spelling):
            return Word(text, ())
        if spelling.endswith("'s") and (stems := self.get_variants(spelling[:-2])):
            return Word(text, tuple(map(_add_possessive, stems)))
        variants = predict_variants(self._spelling_model, spelling)
        if len(spelling) <= MAX_INITIALISM_LETTERS and spelling.isalpha():
            names = (self.get_variants(letter)[-1] for letter in spelling)
            variants += (tuple(label for name in names for label in name),)
        return Word(text, variants, is_predicted=bool(variants))

    @cached_property
    def _spelling_model(self) -> SpellingModel:
        query = f"select group_concat(alignment, ' {BOUNDARY} ') from g2p_alignments"
        return SpellingModel(run_lexicon_query(query)[0][0])


def run_lexicon_query(query: str) -> list[Any]:
    """Return the rows of an SQL `query` on the English lexicon."""
    require_extra("align", "gruut_lang_en")
    path = import_module("gruut_lang_en").get_lang_dir() / "lexicon.db"
    uri = f"file:{quote(path.as_posix())}?immutable=1"  # `Path.as_uri` imports an HTTP client
    with closing(sqlite3.connect(uri, uri=True)) as connection:
        return connection.execute(query).fetchall()


def predict_variants(model: SpellingModel, spelling: str) -> tuple[Pronunciation, ...]:
    """Return the best predictions in ARPAbet, for the audio to choose among."""
    results = model.predict_phones(spelling)
    variants: dict[Pronunciation, Pronunciation] = {}  # by their phones without stress
    for score, symbols in results:
        if score >= results[0][0] - MAX_PREDICTION_MARGIN:
            variant = _convert_to_arpabet(symbols)
            variants.setdefault(tuple(label.rstrip("012") for label in variant), variant)
    return tuple(variants.values())[:MAX_PREDICTIONS]


def _convert_to_arpabet(symbols: Iterable[str]) -> Pronunciation:
    labels = []
    for symbol in symbols:
        label = _IPA_TO_ARPABET[symbol.lstrip("ˈˌ")]
        labels.append(label + _STRESS_DIGITS.get(symbol[0], "0") if label[0] in "AEIOU" else label)
    return tuple(labels)


def _add_possessive(stem: Pronunciation) -> Pronunciation:
    if stem[-1] in ("S", "Z", "SH", "ZH", "CH", "JH"):
        return (*stem, "IH0", "Z")
    return (*stem, "S" if stem[-1] in ("P", "T", "K", "F", "TH") else "Z")


@cache
def load_english_dictionary() -> EnglishDictionary:
    return EnglishDictionary()
