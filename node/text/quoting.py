"""Quoting stored text for a model, so that nothing in it can begin a tag, a code fence or another line."""

import json
import re

_STRUCTURE = re.compile("[<\uff1c\ufe64](?![ =]*[0-9])|`(?=``)|~(?=~~)")


def quoted(text: str) -> str:
    string = _STRUCTURE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))
    if string.isprintable():
        return string
    return "".join(letter if letter.isprintable() else json.dumps(letter)[1:-1] for letter in string)
