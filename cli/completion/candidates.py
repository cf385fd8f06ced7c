"""Works out what can follow the words that have been typed. It reads no home, and calls no node.

A shell runs `hivenode __complete WORD... PARTIAL` at each Tab. The answer's first line is `words`, `files` or
`folders`. After `words`, each line is a candidate, a tab and a description. Installed scripts outlive an
upgrade, so this exchange must stay as it is.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin

from hivenode.cli.command_table import COMMANDS, GROUPS, SECTIONS

_ROOT_OPTIONS = {
    "--help": "Show the daily commands.",
    "--help-all": "List every command.",
    "--version": "Print the release.",
    "--home": "The node's folder.",
    "--json": "Print one JSON object.",
}
_HELP = {"--help": "Show this command's help."}


class Candidates(NamedTuple):
    kind: Literal["words", "files", "folders"] = "words"
    # Each word, with its description.
    words: dict[str, str] = {}

    def lines(self) -> list[str]:
        return [self.kind, *(f"{word}\t{_first_sentence(about)}" for word, about in self.words.items())]


def _first_sentence(text: str) -> str:
    return " ".join(text.partition("\n\n")[0].split()).partition(". ")[0].rstrip(".")


def candidates(typed: Sequence[str], partial: str, load: Callable[[str], Any]) -> Candidates:
    """What could complete `partial`, after the words in `typed`.

    `load` gives the command or the group that has a name. Loading all of them takes several times as long as
    loading one, so the first word is completed from the table of commands alone.
    """
    words = list(typed)
    while words and words[0].startswith("-"):
        if words == ["--home"]:
            return Candidates("folders")
        del words[: 2 if words[0] == "--home" else 1]
    if not words:
        found = Candidates(words=_ROOT_OPTIONS if partial.startswith("-") else _first_words())
    elif any(name.split()[0] == words[0] for name in COMMANDS):
        found = _within(load(words[0]), words[1:], partial)
    else:
        found = Candidates()
    return Candidates(
        found.kind, {word: about for word, about in found.words.items() if word.startswith(partial)}
    )


def _first_words() -> dict[str, str]:
    titles = {name.split()[0]: title for title, section in SECTIONS.items() for name in section}
    return {word: GROUPS.get(word, title) for word, title in sorted(titles.items())}


def _within(command: Any, words: list[str], partial: str) -> Candidates:
    if verbs := getattr(command, "commands", None):
        if words:
            return _within(verbs[words[0]], words[1:], partial) if words[0] in verbs else Candidates()
        return Candidates(words=_HELP if partial.startswith("-") else {n: v.help for n, v in verbs.items()})
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    options = {
        spelling: each
        for each in command.params
        if each not in arguments and not each.hidden
        for spelling in (*each.opts, *each.secondary_opts)
    }
    position, awaits_value, takes_options = 0, None, True
    for word in words:
        if awaits_value:
            awaits_value = None
        elif takes_options and word == "--":
            takes_options = False
        elif takes_options and word.startswith("-") and word != "-":
            awaits_value = options[word] if word in options and not options[word].is_flag else None
        else:
            position += 1
    if awaits_value:
        return _values(awaits_value)
    if takes_options and partial.startswith("-"):
        name, equals, _ = partial.partition("=")
        if equals and name in options:
            values = _values(options[name])
            return Candidates(values.kind, {f"{name}={value}": "" for value in values.words})
        return Candidates(words={spelling: each.help or "" for spelling, each in options.items()} | _HELP)
    if arguments and (position < len(arguments) or arguments[-1].nargs == -1):
        return _values(arguments[min(position, len(arguments) - 1)])
    return Candidates()


def _values(parameter: Any) -> Candidates:
    annotation, metavar = parameter.type_descriptor.annotation, (parameter.metavar or "").strip("[].")
    if get_origin(annotation) is list:
        [annotation] = get_args(annotation)
    if get_origin(annotation) is Literal:
        return Candidates(words=dict.fromkeys(map(str, get_args(annotation)), ""))
    if metavar == "CLIENT":
        from hivenode.cli.setup.clients import CLIENTS

        return Candidates(words=dict.fromkeys(CLIENTS, ""))
    if metavar == "DIR":
        return Candidates("folders")
    return Candidates("files" if annotation is Path or metavar.startswith(("FILE", "PATH")) else "words")
