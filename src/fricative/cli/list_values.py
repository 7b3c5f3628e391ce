"""Tells a list option's values from the paths that follow them, as in `--classes s z talk.wav`."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence

_FILE_SUFFIX = re.compile(r"\.[A-Za-z]\w*$")


def iter_interpretations(
    argv: Sequence[str], joined_flags: Collection[str], repeated_flags: Collection[str]
) -> Iterator[list[str]]:
    """Yield versions of `argv` with one value after each flag, the most likely version first.

    The values of `joined_flags` are joined by commas, and `repeated_flags` are repeated for each.
    """
    # A column's name may resemble a path, and a mistyped path may not.
    for is_value in (_continues_list, lambda *_: True):
        yield _rewrite_lists(argv, joined_flags, repeated_flags, is_value)
    yield list(argv)


def _continues_list(previous: str, word: str) -> bool:
    is_complete = "," in previous and not previous.endswith(",")
    is_path = not word or os.sep in word or _FILE_SUFFIX.search(word) or os.path.lexists(word)
    return not is_complete and not is_path


def _rewrite_lists(
    argv: Sequence[str],
    joined_flags: Collection[str],
    repeated_flags: Collection[str],
    is_value: Callable[[str, str], bool],
) -> list[str]:
    words: list[str] = []
    flag = previous = ""
    for index, word in enumerate(argv):
        if word == "--":
            return [*words, *argv[index:]]
        if word.startswith("-"):
            flag = word if word in joined_flags or word in repeated_flags else ""
            words.append(word)
        elif not flag or previous == flag:
            words.append(word)
        elif not is_value(previous, word):
            flag = ""
            words.append(word)
        elif flag in joined_flags:
            words[-1] = f"{words[-1].removesuffix(',')},{word}"
        else:
            words += [flag, word]
        previous = word
    return words
