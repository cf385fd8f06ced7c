"""Each shell's completion script, and the files that make the shell load it."""

import os
import re
import shlex
from pathlib import Path
from typing import Literal

from hivenode.cli.setup.changes import FileChange

Shell = Literal["bash", "zsh", "fish"]

# It uses nothing that the bash 3.2 of macOS lacks, and does not need the bash-completion package.
_BASH = r"""# Completion for hivenode, from `hivenode completion bash`.
_hivenode() {
    local words=() line=${COMP_LINE:0:COMP_POINT} word rest kind at
    # bash splits a word at `=` and `:`, so the pieces that no space parts are joined again.
    for ((at = 0; at <= COMP_CWORD; at++)); do
        word=${COMP_WORDS[at]}
        rest=${line#"${line%%[![:space:]]*}"}
        ((at == COMP_CWORD)) && word=$rest
        if ((at > 0)) && [[ $rest == "$line" ]]; then
            words[${#words[@]} - 1]+=$word
        else
            words+=("$word")
        fi
        line=${rest#"$word"}
    done
    local partial=${words[${#words[@]} - 1]}
    # bash replaces only the last piece, which is $2.
    local kept=${partial%"$2"}
    COMPREPLY=()
    {
        read -r kind
        while IFS=$'\t' read -r word rest; do COMPREPLY+=("${word#"$kept"}"); done
    } < <("${1/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)
    case $kind in
    files) compopt -o default 2>/dev/null ;;
    folders) compopt -o dirnames 2>/dev/null ;;
    esac
    return 0
}
if type compopt >/dev/null 2>&1; then
    complete -F _hivenode hivenode
else
    complete -o default -F _hivenode hivenode
fi
"""

_ZSH = r"""#compdef hivenode
# Completion for hivenode, from `hivenode completion zsh`.
_hivenode() {
    local -a answer described
    local line program=${(Q)words[1]}
    answer=("${(@f)$(${program/#\~/$HOME} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
    case $answer[1] in
    files) compset -P '--[^=]#='; _files ;;
    folders) compset -P '--[^=]#='; _files -/ ;;
    *)
        for line in "${(@)answer[2,-1]}"; do
            described+=("${${${line%%$'\t'*}//:/\\:}}${${line#*$'\t'}:+:${line#*$'\t'}}")
        done
        _describe hivenode described
        ;;
    esac
}
if [[ $funcstack[1] == _hivenode ]]; then
    _hivenode "$@"
else
    (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i -D }
    compdef _hivenode hivenode
fi
"""

_FISH = r"""# Completion for hivenode, from `hivenode completion fish`.
function __hivenode_complete
    set -l words (commandline -opc)
    set -l partial (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    set -e words[1]
    command -q $program; or return
    set -l answer ($program __complete $words "$partial" 2>/dev/null)
    switch "$answer[1]"
        case files folders
            set -l option (string match -r -- '^--[^=]*=' "$partial")
            set -l path (string replace -r -- '^--[^=]*=' '' "$partial")
            set -l paths (__fish_complete_path "$path")
            test $answer[1] = folders; and set paths (string match -r -- '.*/(?:\t.*)?$' $paths)
            printf '%s\n' "$option"$paths
        case words
            set -e answer[1]
            printf '%s\n' $answer
    end
end
complete --command hivenode --erase
complete --command hivenode --no-files --arguments '(__hivenode_complete)'
"""

SCRIPTS: dict[Shell, str] = {"bash": _BASH, "zsh": _ZSH, "fish": _FISH}

_MARK = "# hivenode completion"
_OUR_LINE = re.compile(f"(?m)^.*  {_MARK}$\n?")


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default).absolute()


def file_changes(shell: Shell) -> list[FileChange]:
    """The script, and for a shell that would not find it there, a line in its start-up file."""
    data = _folder("XDG_DATA_HOME", ".local/share")
    script, start_up = {
        "bash": (data / "bash-completion/completions/hivenode", Path.home() / ".bashrc"),
        "zsh": (data / "zsh/site-functions/_hivenode", _folder("ZDOTDIR", "") / ".zshrc"),
        "fish": (_folder("XDG_CONFIG_HOME", ".config") / "fish/completions/hivenode.fish", None),
    }[shell]
    changes = [FileChange(script, "the completion script", lambda _: SCRIPTS[shell], lambda _: "", 0o644)]
    quoted = shlex.quote(str(script))
    line = f"if [ -f {quoted} ]; then . {quoted}; fi  {_MARK}\n"

    def with_line(text: str) -> str:
        if _OUR_LINE.search(text):
            return _OUR_LINE.sub(lambda _: line, text)
        return text + "\n" * (bool(text) and not text.endswith("\n")) + line

    if start_up:
        changes.append(
            FileChange(
                start_up, "a line that loads it", with_line, lambda text: _OUR_LINE.sub("", text), 0o644
            )
        )
    return changes
