#!/bin/sh
# Installs, upgrades or uninstalls hivenode for this user. `sh install.sh --help` lists the options.
#
# It is POSIX sh, and it may arrive through a pipe. So the whole script is functions, and only its last line
# runs anything: a download that was cut short does nothing, and no command can swallow the rest as its input.
set -eu

usage() {
    cat <<'END'
Usage: sh install.sh [OPTION...] [SOURCE] [CODE]

Installs hivenode for this user, starts or joins a hive, connects your agents and installs the service.
Run it again to upgrade. It needs no root.

What to install:
  --from SOURCE       A checkout, a git URL or a wheel. By default, the checkout that holds this script,
                      or else what was installed last time.
  --ref REF           A branch, a tag or a commit of that git URL or checkout.
  --extra NAME        Also install an extra, such as neo4j. Later runs keep it.
  --python PYTHON     The Python to use, as a version or a path. By default, uv finds or fetches one.

The hive:
  --join CODE         Join the hive that made this invite code. Without it, a new hive is started.
  --invite            End by printing the one command for another device, and wait to admit that device.
  --name NAME         What to call this device. By default, its host name.
  --listen HOST:PORT  Where other devices reach this one, if you do not use Tailscale.
  --address HOST:PORT Where to reach the inviter, if not where the code says.
  --home DIR          The folder for this device's data. Also HIVENODE_HOME.
  --passphrase-file FILE
                      Read the owner's passphrase here. Also HIVENODE_OWNER_PASSPHRASE.

The other steps:
  --client NAME       Connect this agent's client, and not all that are found. Repeat it for several.
  --no-hive           Only install the commands and their completion. It starts and connects nothing.
  --no-setup          Connect no client.
  --no-service        Install no service.
  --no-completion     Leave the shell's files alone.
  --no-model          Do not fetch or use the model for search by meaning.

  --dry-run           Only say what would be done.
  --yes               Do not ask, at a terminal. Without a terminal it never asks.
  --uninstall         Undo all of it, and keep the data.
END
}

# Talking to the person

say() { printf '%s\n' "$@"; }
has() { command -v "$1" >/dev/null 2>&1; }

fail() {
    printf 'error: %s\n' "$1" >&2
    advice=${2:-$advice}
    exit 1
}

# Prints a word so that it can be pasted into a shell.
quoted() {
    case $1 in
    '' | *[!A-Za-z0-9_./:@%+=,-]*) printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")" ;;
    *) printf %s "$1" ;;
    esac
}

# Prints a URL without the password or token that it may hold.
without_credentials() { printf %s "$1" | sed 's|^\(https\{0,1\}://\)[^/]*@|\1|'; }

absolute() {
    case $1 in
    /*) printf %s "$1" ;;
    \~/*) printf %s "$HOME/${1#??}" ;;
    *) printf %s "$PWD/${1#./}" ;;
    esac
}

begin() {
    step=$1
    say "" "==> $1"
}

# These three collect the lines of the closing report.
did() { done_lines="$done_lines  $1$newline"; }
note() { note_lines="$note_lines$newline$1$newline"; }
left_undone() { undone_lines="$undone_lines  $1$newline"; }

confirm_plan() {
    if [ -n "$dry_run" ]; then
        say "" "This was a dry run. Nothing has changed."
        exit 0
    fi
    if [ -n "$may_ask" ]; then
        printf '\nGo on? [Y/n] '
        read -r answer <"$keyboard" || answer=no
        case $answer in
        '' | [Yy] | [Yy][Ee][Ss]) ;;
        *) fail "nothing was changed" ;;
        esac
    fi
}

# Runs at every exit. After a failure, it says how far the work got and how to go on.
at_exit() {
    status=$?
    [ -z "$scratch" ] || rm -rf "$scratch"
    if [ "$status" != 0 ] && [ -n "$step" ]; then
        {
            say "" "Stopped at: $step"
            printf 'Done before that:\n%s' "${done_lines:-  Nothing.$newline}"
            say "Next: ${advice:-put that right, and run the same command again. That is safe.}"
            printf %s "$note_lines"
        } >&2
    fi
    if [ -n "$secrets" ]; then
        say "" "Save this now, somewhere off this machine. hivenode cannot show it again:" "" "$secrets"
    fi
    exit "$status"
}

# Reading the options and the machine

read_options() {
    source='' ref='' extras='' python=${UV_PYTHON:-} code='' invite='' name='' listen='' address=''
    home=${HIVENODE_HOME:-} passphrase_file='' clients='' no_setup='' no_service='' no_completion='' no_model=''
    no_hive='' dry_run='' yes='' uninstall=''
    while [ $# -gt 0 ]; do
        option=$1
        shift
        case $option in
        --*=*) set -- "${option%%=*}" "${option#*=}" "$@" ;;
        --from | --ref | --extra | --python | --join | --name | --listen | --address | --home | --client | \
            --passphrase-file)
            case ${1:-} in '' | -*) fail "$option needs a value; see --help" ;; esac
            set_option "$option" "$1"
            shift
            ;;
        --invite) invite=1 ;;
        --no-hive) no_hive=1 no_setup=1 no_service=1 ;;
        --no-setup) no_setup=1 ;;
        --no-service) no_service=1 ;;
        --no-completion) no_completion=1 ;;
        --no-model) no_model=1 ;;
        --dry-run | -n) dry_run=1 ;;
        --yes | -y) yes=1 ;;
        --uninstall) uninstall=1 ;;
        --help | -h) usage && exit 0 ;;
        -*) fail "there is no option $option; see --help" ;;
        [Hh][Ii][Vv][Ee]1*) if [ -e "$option" ]; then set_option --from "$option"; else set_option --join "$option"; fi ;;
        *) set_option --from "$option" ;;
        esac
    done
    [ -z "$address" ] || [ -n "$code" ] || fail "--address says where the inviter is, so it needs --join CODE"
    [ -z "$no_hive" ] || [ -z "$code$invite$listen$clients" ] ||
        fail "--no-hive cannot join, invite, listen or connect a client; leave it out"
    [ -z "$no_setup" ] || [ -z "$clients" ] || fail "--client and --no-setup contradict each other; give one"
    [ -z "$uninstall" ] || [ -z "$code$invite" ] || fail "--uninstall cannot join or invite; give one or the other"
}

set_option() {
    case $1 in
    --from)
        [ -z "$source" ] || fail "there can be only one source, and both $source and $2 were given; see --help"
        source=$2
        ;;
    --join)
        # People paste the whole line that `hivenode invite` printed.
        code=$(printf %s "${2#*hivenode join }" | tr -d ' \t\r\n')
        case $code in
        [Hh][Ii][Vv][Ee]1?*) ;;
        *) fail "that is not an invite code; copy all of the hive1... that the other device printed" ;;
        esac
        ;;
    --extra | --client)
        case $2 in *[!A-Za-z0-9_-]*) fail "$1 takes one name, and $2 is not one" ;; esac
        if [ "$1" = --extra ]; then extras="$extras,$2"; else clients="$clients $2"; fi
        ;;
    --listen | --address)
        case $2 in ?*:[0-9]* | default) ;; *) fail "$1 takes HOST:PORT, such as 192.168.1.5:7421" ;; esac
        if [ "$1" = --listen ]; then listen=$2; else address=$2; fi
        ;;
    --passphrase-file)
        [ -r "$2" ] || fail "$2 cannot be read; check the path"
        passphrase_file=$2
        ;;
    --ref) ref=$2 ;;
    --python) python=$2 ;;
    --name) name=$2 ;;
    --home) home=$2 ;;
    esac
}

look_around() {
    [ -n "${HOME:-}" ] || fail "HOME is not set; set it to your home folder"
    system=$(uname -s)
    case $system in
    MINGW* | MSYS* | CYGWIN*) fail "on Windows, hivenode runs inside WSL; run 'wsl --install', and run this there" ;;
    esac
    # Questions go to the terminal itself, because standard input may be this script.
    keyboard=/dev/null may_ask=''
    if [ -t 2 ] && (: </dev/tty) 2>/dev/null; then
        keyboard=/dev/tty
        [ -n "$yes" ] || may_ask=1
    fi
    data=${XDG_DATA_HOME:-$HOME/.local/share}
    # This folder keeps the wheel that uv's record names, a copy of this script, and the last run's choices.
    kept=$data/hivenode-installer
    uv=''
    for place in uv "$HOME/.local/bin/uv" "$HOME/.cargo/bin/uv" "$kept/uv/bin/uv"; do
        if [ -z "$uv" ] && has "$place"; then uv=$(command -v "$place"); fi
    done
    tool=$data/uv/tools/hivenode bin=${XDG_BIN_HOME:-$HOME/.local/bin}
    [ -z "$uv" ] || ask_uv_for_folders
    find_home
}

ask_uv_for_folders() {
    bin=$("$uv" --color never tool dir --bin) || fail "$uv does not work, or is too old; install it again"
    tool=$("$uv" --color never tool dir)/hivenode
    # With XDG_DATA_HOME, uv gives a path through `..`, which would not be found on the PATH.
    case $bin in */../bin) bin=$(dirname "${bin%/../bin}")/bin ;; esac
}

find_home() {
    usual_home=$data/hivenode
    if [ "$system" = Darwin ] && [ ! -d "$usual_home" ]; then
        usual_home="$HOME/Library/Application Support/hivenode"
    fi
    # An upgrade must not start a second hive because the first was given a --home.
    if [ -z "$home" ] && [ ! -e "$usual_home/device.json" ] && [ -f "$kept/homes" ]; then
        while IFS= read -r earlier; do
            if [ -e "$earlier/device.json" ] || [ -e "$earlier/remote.json" ]; then home=$earlier; fi
        done <"$kept/homes"
    fi
    is_home_chosen=${home:+1}
    home=$(absolute "${home:-$usual_home}")
}

has_hive() { [ -e "$home/device.json" ]; }
uses_remote_node() { [ -n "${HIVENODE_URL:-}" ] || { ! has_hive && [ -e "$home/remote.json" ]; }; }
is_checkout() { grep -qs '^name = "hivenode"' "$1/pyproject.toml"; }

# The kept copy of this script must not do what the last run was told to leave out, unless it is now told to.
recall_choices() {
    last_hive='' last_setup='' last_service='' last_completion='' last_clients=''
    case $(absolute "$0") in
    */hivenode-installer/install.sh)
        [ ! -f "$kept/choices" ] ||
            IFS=: read -r last_hive last_setup last_service last_completion last_clients <"$kept/choices" || :
        ;;
    esac
    # --no-hive stands for the two choices that it implies, so asking for a hive takes back all three.
    [ -z "$last_hive" ] || [ -z "$code$invite$listen$clients" ] || last_hive='' last_setup='' last_service=''
    [ -n "$no_setup$clients" ] || no_setup=$last_setup clients=$last_clients
    no_hive=${no_hive:-$last_hive} no_service=${no_service:-$last_service}
    no_completion=${no_completion:-$last_completion}
    choices=$no_hive:$no_setup:$no_service:$no_completion:$clients
}

# Sets `kind` to checkout, git or wheel. No package index is a source: its `hivenode` would be a stranger's.
find_source() {
    script=''
    if [ -f "$0" ] && grep -qs 'uninstalls hivenode for this user' "$0"; then script=$0; fi
    if [ -z "$source" ]; then
        if [ -n "$script" ] && is_checkout "$(dirname "$script")"; then
            source=$(dirname "$script")
        elif [ -z "$script" ] && is_checkout .; then
            source=.
        elif [ -f "$kept/source" ]; then
            { IFS= read -r source && IFS= read -r last_ref; } <"$kept/source"
            ref=${ref:-$last_ref}
        else
            fail "this script is not in a checkout; give --from with a checkout, a git URL or a wheel"
        fi
    fi
    case $source in
    *.whl)
        kind=wheel source=$(absolute "$source")
        [ -f "$source" ] || fail "there is no file $source; download the wheel first, and give its path"
        case ${source##*/} in hivenode-*) ;; *) fail "$source is not a wheel of hivenode" ;; esac
        [ -z "$ref" ] || fail "--ref needs a git URL or a checkout, and not a wheel"
        ;;
    *)
        if [ -d "$source" ]; then
            kind=git source=$(CDPATH='' cd -- "$source" && pwd)
            if [ -z "$ref" ] && is_checkout "$source"; then
                kind=checkout
            elif [ ! -e "$source/.git" ] && [ ! -e "$source/HEAD" ]; then
                fail "$source is not a checkout of hivenode, or has no git history for --ref"
            fi
        else
            case $source in
            *://* | *?:?*) kind=git source=${source#git+} ;;
            *) fail "$source is not a checkout, a git URL, a wheel or an invite code" ;;
            esac
            split_ref
        fi
        ;;
    esac
    [ "$kind" != git ] || has git || fail "installing from git needs git; install it, or give a wheel"
    origin="$(without_credentials "$source")${ref:+ at $ref}"
}

# pip writes a ref as URL@REF. An `@` before the path belongs to the user's name.
split_ref() {
    case $source in *://*) path=${source#*://} && path=${path#*/} ;; *) path=${source#*:} ;; esac
    case $path in
    *@*)
        ref=${ref:-${path##*@}}
        source=${source%@*}
        ;;
    esac
}

# Sets `wanted_python` to the versions for which the model's runtime has a build here, and `python` to one of
# them if the machine has one.
find_python() {
    wanted_python='cpython>=3.11,<3.15'
    if [ "$system" = Darwin ]; then
        case $(uname -m)-$(uname -r) in
        x86_64-* | *-2[012].*) wanted_python='cpython>=3.11,<3.13' ;;
        esac
    fi
    wanted_python=${python:-$wanted_python}
    python=''
    [ -z "$uv" ] || python=$(
        PATH=$PATH:/usr/local/bin:/usr/bin:/opt/homebrew/bin \
            "$uv" --color never python find --system --no-project "$wanted_python" 2>/dev/null
    ) || python=''
}

has_tailscale() {
    [ -n "${HIVENODE_TAILSCALE:-}" ] && [ "$HIVENODE_TAILSCALE" != off ] && return
    for place in tailscale /usr/local/bin/tailscale /opt/homebrew/bin/tailscale /snap/bin/tailscale \
        /Applications/Tailscale.app/Contents/MacOS/Tailscale; do
        if has "$place"; then return; fi
    done
    return 1
}

tailscale_advice() {
    say "Tailscale is not on this machine, and this script does not install it. One device does not need it." \
        "To sync with other machines, get it from https://tailscale.com/download and run 'tailscale up'." \
        "On one network you can do without it: give the inviting device --listen HOST:PORT."
}

# Installing

show_plan() {
    say "This will:"
    if [ -z "$uv" ]; then
        has python3 || fail "this needs uv, which finds or fetches a Python and installs hivenode. Get it from \
your package manager or from https://docs.astral.sh/uv/, and run this again"
        say "  - get uv with pip, and keep it in $kept"
    fi
    if [ -n "$python" ]; then say "  - use $python"; else say "  - have uv find or fetch a Python: $wanted_python"; fi
    verb=install is_foreign=''
    [ ! -d "$tool" ] || verb=reinstall
    say "  - $verb hivenode from $origin, with its commands in $bin"
    if [ ! -d "$tool" ] && { [ -e "$bin/hivenode" ] || [ -L "$bin/hivenode" ]; }; then
        is_foreign=1
        say "  - replace $bin/hivenode, which was installed in another way"
    fi
    if uses_remote_node; then
        [ -z "$code$invite$listen" ] || fail "commands here go to another machine's node, so this one cannot \
join, invite or listen; unset HIVENODE_URL, or give another --home"
        no_hive=1 no_service=1
        say "  - start no hive, because commands here go to another machine's node"
    elif has_hive; then
        say "  - keep the hive in $home, and restart its node"
        [ -z "$code" ] || say "  - join the code's hive too, unless this device is in it already"
    elif [ -n "$code" ]; then
        say "  - join the code's hive, and keep this device's data in $home"
    elif [ -z "$no_hive" ]; then
        say "  - start a new hive in $home (to join one, give --join CODE)"
    fi
    [ -n "$no_model$no_hive" ] || [ "${HIVENODE_MODEL:-}" = off ] || has_hive ||
        say "  - fetch a small model for search by meaning, if it can be reached (--no-model)"
    [ -z "$listen" ] || say "  - listen for other devices at $listen"
    [ -n "$no_setup" ] ||
        say "  - connect${clients:- the agents that it finds}, and archive sessions on this device (--no-setup)"
    [ -n "$no_service" ] || say "  - run the node as a service, if there is a service manager (--no-service)"
    shell=${SHELL:-}
    shell=${shell##*/}
    case $no_completion$shell in
    bash | zsh) say "  - add completion for $shell, with one line in .${shell}rc (--no-completion)" ;;
    fish) say "  - add completion for fish (--no-completion)" ;;
    *) no_completion=1 ;;
    esac
    [ -z "$invite" ] || say "  - print the command for another device, and wait for that device"
    if [ -z "$listen" ] && ! has_tailscale; then
        note "$(tailscale_advice)"
        [ -z "$dry_run$code$invite" ] || say "" "$(tailscale_advice)"
    fi
}

get_uv() {
    begin "Getting uv"
    if ! { python3 -m venv "$kept/uv" && "$kept/uv/bin/python" -m pip install --quiet uv; }; then
        rm -rf "$kept/uv"
        fail "pip could not install uv" \
            "get uv from your package manager or from https://docs.astral.sh/uv/, and run this again."
    fi
    uv=$kept/uv/bin/uv
    did "Put uv in $kept."
    ask_uv_for_folders
    python=$wanted_python
    find_python
}

fetch_python() {
    begin "Fetching Python"
    # uv fetches a Python when it needs one. `uv python install` would also put it on the PATH.
    "$uv" venv --quiet --no-project --python "$wanted_python" "$scratch/python" ||
        fail "uv could not find or fetch $wanted_python" \
            "check the network, or install Python 3.11 or later and give its path with --python."
    python=$wanted_python
}

# Leaves one wheel in $scratch/wheel. Nothing that is installed has been touched yet, so a bad source costs nothing.
make_wheel() {
    mkdir "$scratch/wheel"
    case $kind in
    wheel)
        cp "$source" "$scratch/wheel/"
        return
        ;;
    checkout)
        # A build in the checkout itself would reuse its `build` folder, with any files that have since gone.
        mkdir "$scratch/source"
        for part in pyproject.toml README.md crdt node cli; do cp -R "$source/$part" "$scratch/source/"; done
        [ ! -f "$source/install.sh" ] || cp "$source/install.sh" "$scratch/source/"
        ;;
    git)
        git clone --quiet -- "$source" "$scratch/source" || fail "git could not clone $origin"
        if [ -n "$ref" ]; then
            commit=$(git -C "$scratch/source" rev-parse --quiet --verify "origin/$ref^{commit}" ||
                git -C "$scratch/source" rev-parse --quiet --verify "$ref^{commit}") ||
                fail "the repository has no branch, tag or commit called $ref"
            git -C "$scratch/source" checkout --quiet --detach "$commit"
        fi
        is_checkout "$scratch/source" || fail "$origin is not hivenode's repository"
        ;;
    esac
    # The copy that is kept for next time is the source's own, which may be newer than the one that is running.
    [ ! -f "$scratch/source/install.sh" ] || script=$scratch/source/install.sh
    "$uv" build --quiet --wheel --python "$python" --out-dir "$scratch/wheel" "$scratch/source" ||
        fail "hivenode could not be built from $origin"
}

# Installs ready-made wheels if it can, even older ones, because building needs compilers. It gives up the
# model's runtime, or builds, only once uv has said that this platform has no wheel.
run_uv_install() {
    only_wheels=1 overrides=''
    # Otherwise an agent's first hooks would spend their few seconds on compiling.
    export UV_COMPILE_BYTECODE="${UV_COMPILE_BYTECODE:-1}"
    until "$uv" --color never tool install --python "$python" --reinstall-package hivenode \
        ${is_foreign:+--force} ${only_wheels:+--no-build} ${overrides:+--overrides "$overrides"} \
        "$1" >"$scratch/uv.log" 2>&1; do
        if [ -z "$overrides" ] && uv_found_no_wheel 'onnxruntime|faiss-cpu'; then
            overrides=$scratch/overrides.txt
            printf "%s; sys_platform == 'none'\n" faiss-cpu onnxruntime tokenizers >"$overrides"
            note "The model's runtime has no build for this platform, so search goes by words."
        elif [ -n "$only_wheels" ] && uv_found_no_wheel .; then
            only_wheels=''
            say "Some packages have no wheel for this platform. Building them needs C and Rust compilers, and time."
        else
            cat "$scratch/uv.log" >&2
            fail "uv could not install hivenode"
        fi
    done
}

uv_found_no_wheel() {
    tr -s ' \n' ' ' <"$scratch/uv.log" >"$scratch/uv.line"
    grep -Eq 'no (usable )?wheels' "$scratch/uv.line" && grep -Eq "$1" "$scratch/uv.line"
}

install_program() {
    begin "Installing hivenode from $origin"
    make_wheel
    extras=$(sed -n 's/.*name = "hivenode", extras = \[\([^]]*\)\].*/\1/p' "$tool/uv-receipt.toml" 2>/dev/null |
        tr -d '" ')$extras
    extras=${extras#,}
    mkdir -p "$kept"
    set -- "$scratch"/wheel/*.whl
    wheel=$kept/${1##*/}
    mv -f "$1" "$wheel"
    run_uv_install "$wheel${extras:+[$extras]}"
    for other in "$kept"/*.whl; do [ "$other" = "$wheel" ] || rm -f "$other"; done
    # The source may be a URL with a token in it.
    (umask 077 && say "$source" "$ref" >"$kept/source")
    say "$choices" >"$kept/choices"
    if [ -n "$script" ]; then cp "$script" "$kept/install.new" && mv -f "$kept/install.new" "$kept/install.sh"; fi
    version=$(hivenode --version) || fail "hivenode was installed, but does not run"
    did "Installed $version in $bin."
    # A ref or a wheel can be release 0.1.0, which lacks some of the options that are used here.
    is_current=1
    [ "$version" != "hivenode 0.1.0" ] || is_current='' no_completion=1 no_model=''
    say "Installed $version."
    check_path
    # The installed code has the last word on where a home is by default.
    [ -n "$is_home_chosen" ] ||
        home=$(in_python 'import platformdirs; print(platformdirs.user_data_dir("hivenode", appauthor=False))')
    [ -z "$is_home_chosen" ] || [ "$home" = "$usual_home" ] || [ "$home" = "${HIVENODE_HOME:-}" ] ||
        note "Commands find this home with:  export HIVENODE_HOME=$(quoted "$home")"
    export HIVENODE_HOME="$home"
    grep -Fqsx -- "$home" "$kept/homes" || say "$home" >>"$kept/homes"
}

check_path() {
    case :$PATH: in
    *:"$bin":* | *:"$bin/":*)
        first=$(unset -f hivenode && command -v hivenode) || first=''
        case $first in
        '' | "$bin/hivenode" | "$bin//hivenode") ;;
        *) note "Another hivenode comes first on your PATH, at $first. Uninstall that one." ;;
        esac
        ;;
    *)
        line="export PATH=$(quoted "$bin"):\"\$PATH\""
        [ "$shell" != fish ] || line="fish_add_path $(quoted "$bin")"
        note "$bin is not on your PATH. Agents do not need that, but you do. Add this to your shell's start-up file:
  $line"
        ;;
    esac
}

hivenode() { "$bin/hivenode" "$@" <"$keyboard"; }
in_python() { "$tool/bin/python" -P -c "$@"; }

# Prints a field of a `--json` reply, such as `error.code`, or one line for each in a list. The script reads only
# such replies, because their fields stay the same from release to release, and their wording does not.
field() {
    say "$2" | in_python '
import json, os, sys
found = [json.loads(sys.stdin.readline().strip() or "{}")]
for name in sys.argv[1].split("."):
    values = [each[name] for each in found if each.get(name) is not None]
    found = [each for value in values for each in (value if isinstance(value, list) else [value])]
sys.stdout.buffer.writelines(os.fsencode(f"{each}\n") for each in found)' "$1"
}

show_error() { field error.message "$1" | sed 's/^/error: /' >&2; }

is_member() {
    [ "$(field membership "$(hivenode status --json ${further_hive:+--hive "$further_hive"} 2>/dev/null)")" = member ]
}

# Prints this run's home, each that an earlier run used, and each whose service runs this installation.
known_homes() {
    say "$home"
    listed=$newline$home$newline
    {
        cat "$kept/homes" 2>/dev/null || :
        field services.home "$(hivenode service list --json 2>/dev/null)" 2>/dev/null || :
    } | while IFS= read -r each; do
        case $listed in *"$newline$each$newline"*) continue ;; esac
        listed=$listed$each$newline
        say "$each"
    done
}

start_hive() {
    begin "Starting a hive"
    # The secrets are shown at once, and kept to show again at the end. Ctrl-C skips the model's download, so
    # it must not end this script too.
    trap : INT
    {
        secrets=$(
            trap : INT
            hivenode init --json ${name:+--name "$name"} ${no_model:+--no-model} \
                ${passphrase_file:+--passphrase-file "$passphrase_file"} | {
                trap '' INT
                while IFS= read -r reply; do
                    lines=$(
                        field recovery_code "$reply" | sed 's/^/  Recovery code:     /'
                        field passphrase "$reply" | sed 's/^/  Owner passphrase:  /'
                    )
                    if [ -n "$lines" ]; then say "$lines" && say "" "$lines" "" >&3; else show_error "$reply"; fi
                done
            }
        ) || :
    } 3>&1
    trap 'exit 130' INT
    [ -n "$secrets" ] || fail "no hive was started"
    did "Started a hive in $home."
    made_passphrase=$(say "$secrets" | sed -n 's/^  Owner passphrase: *\([^ ]*\).*/\1/p')
    if [ -n "$may_ask" ]; then
        printf '\nSave the recovery code that is shown above, and then press Enter. '
        read -r answer <"$keyboard" || :
    fi
}

# Sets `further_hive` to the id of the code's hive, or to nothing if that is this device's first.
find_codes_hive() {
    further_hive=$(in_python '
import sys
from hivenode.node.home.layout import Home
from hivenode.node.peers.invite_code import parse_invite_code
hive = parse_invite_code(sys.argv[1]).hive
print("" if hive == Home().identity().hive else hive.hex())' "$code" 2>/dev/null)
}

# A code works once, so running the same command again must not use it again.
is_in_the_codes_hive() {
    has_hive && find_codes_hive && is_member
}

join_hive() {
    begin "Joining the hive"
    if is_in_the_codes_hive; then
        say "This device is a member already."
        return
    fi
    trap : INT
    hivenode join "$code" ${name:+--name "$name"} ${address:+--address "$address"} ${no_model:+--no-model} \
        ${yes:+--yes} || fail "this device did not join" "if the code has expired or was used, get a new one \
with 'hivenode invite --admit' on the other device. Then run:  $(command_to_join_again)"
    trap 'exit 130' INT
    if is_member; then did "Joined the hive."; else did "Asked to join the hive. The owner has yet to admit this device."; fi
}

this_script() {
    if [ -f "$kept/install.sh" ]; then printf 'sh %s' "$(quoted "$kept/install.sh")"; else printf 'sh install.sh'; fi
    [ "$home" = "$usual_home" ] || printf ' --home %s' "$(quoted "$home")"
}

# Prints this run's command again, for a new code.
command_to_join_again() {
    printf %s "$(this_script)${name:+ --name $(quoted "$name")}${listen:+ --listen $(quoted "$listen")}" \
        "${address:+ --address $(quoted "$address")}${no_model:+ --no-model} --join CODE"
}

# A changed checkout can have the same version, and a command replaces only a node whose version is lower.
restart_node() {
    begin "Restarting the node"
    [ -z "$no_model" ] || hivenode model off
    [ -n "$is_current" ] || hivenode stop
    hivenode start ${is_current:+--restart} ||
        fail "the node did not start" "run 'hivenode doctor', and then this script again."
    did "Kept the hive in $home, and restarted its node."
}

# The other homes' nodes run this installation too, and would go on with a mix of its old and new files.
restart_other_nodes() {
    while IFS= read -r other; do
        [ "$other" != "$home" ] || continue
        [ "$(field running "$(hivenode --home "$other" --json 2>/dev/null)")" = True ] || continue
        begin "Restarting the node of $other"
        if hivenode start --restart --home "$other"; then
            did "Restarted the node of $other."
        else
            left_undone "The node of $other did not restart. Run 'hivenode doctor --home $(quoted "$other")'."
        fi
    done <<END
$(known_homes)
END
}

has_no_client() { [ "$(field error.code "$(hivenode setup --remove --dry-run --json 2>/dev/null)")" = not_found ]; }

connect_agents() {
    begin "Connecting agents"
    if [ -z "$clients" ] && has_no_client; then
        say "No agent's client was found. Once you have one, run 'hivenode setup'."
        return
    fi
    for client in ${clients:-""}; do
        # Without --no-capture, it would offer a git hook in whichever repository this script was run from.
        if hivenode setup ${client:+"$client"} --yes ${is_current:+--no-capture} ${no_model:+--no-model}; then
            did "Connected ${client:-the agents that were found}."
        else
            left_undone "Connecting ${client:-agents} failed. Once that is put right, run 'hivenode setup${client:+ $client}'."
        fi
    done
}

install_service() {
    begin "Installing the service"
    earlier_node=$(cat "$home/node.lock" 2>/dev/null) || :
    if ! reply=$(hivenode service install --json ${is_current:+--if-available}); then
        show_error "$reply"
        note "The service did not start, so commands start the node when they need it. To try again, run \
'hivenode service install'."
        return
    fi
    if [ "$(field installed "$reply")" = False ]; then
        say "No service manager is running for this user, so commands start the node when they need it."
        return
    fi
    say "Wrote $(field file "$reply"), and started the service."
    # The service's node takes over from the one that runs, which would cut off a call that is made meanwhile.
    for _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15; do
        if [ "$(cat "$home/node.lock" 2>/dev/null)" != "$earlier_node" ] && [ -e "$home/api.json" ]; then
            did "Installed the service."
            return
        fi
        sleep 1
    done
    note "The service is installed, but its node has yet to answer. If that lasts, see $home/node.log."
}

add_completion() {
    begin "Adding completion"
    if hivenode completion "$shell" --install; then
        did "Added completion for $shell."
    else
        note "Completion was not added. 'hivenode completion $shell' prints the script, for you to load."
    fi
}

# Prints where to run the other device's command, and the command.
command_for_another_device() {
    case $kind in
    wheel)
        say "Copy this script and ${source##*/} to the other device, and run this there:" "" \
            "  sh install.sh --from $(quoted "${source##*/}") --join $1"
        return
        ;;
    git)
        if [ ! -d "$source" ]; then
            url=$(quoted "$(without_credentials "$source")")
            say "On the other device, run:" "" "  test -d hivenode-source || git clone $url hivenode-source && \
sh hivenode-source/install.sh --from $url${ref:+ --ref $(quoted "$ref")} --join $1"
            return
        fi
        ;;
    esac
    say "On the other device, run this in a checkout of hivenode:" "" \
        "  sh install.sh${ref:+ --ref $(quoted "$ref")} --join $1"
}

invite_device() {
    begin "Inviting another device"
    advice="this device is ready. To invite again, run 'hivenode invite --admit', or this script with --invite."
    # Only the device that has the owner key can admit. Any other makes a code that the owner follows up.
    admit=''
    [ ! -e "$home/owner.key" ] || admit=1
    {
        [ -z "$made_passphrase" ] || export HIVENODE_OWNER_PASSPHRASE="$made_passphrase"
        if hivenode invite --json ${admit:+--admit} ${passphrase_file:+--passphrase-file "$passphrase_file"}; then
            : >"$scratch/invited"
        fi
    } | while IFS= read -r reply; do
        new_code=$(field code "$reply")
        [ -n "$new_code" ] || { show_error "$reply" && continue; }
        say "$(command_for_another_device "$new_code")" "" "If it has hivenode already, this is enough:" "" \
            "  hivenode join $new_code" ""
    done
    [ -e "$scratch/invited" ] || fail "no device was admitted"
    if [ -n "$admit" ]; then did "Admitted another device."; else did "Made an invite code."; fi
}

report() {
    step=''
    printf '\nDone:\n%s' "$done_lines"
    [ -z "$undone_lines" ] || printf '\nNot done:\n%s' "$undone_lines"
    printf %s "$note_lines"
}

install() {
    recall_choices
    find_source
    find_python
    show_plan
    confirm_plan
    scratch=$(mktemp -d)
    [ -n "$uv" ] || get_uv
    [ -n "$python" ] || fetch_python
    install_program
    if has_hive && ! uses_remote_node; then restart_node; fi
    [ -z "$is_current" ] || restart_other_nodes
    if [ -z "$no_hive" ]; then
        has_hive || [ -n "$code" ] || start_hive
        [ -z "$code" ] || join_hive
        if [ -n "$listen" ] || [ ! -e "$home/api.json" ]; then
            begin "Starting the node"
            hivenode start ${listen:+--listen "$listen"} || fail "the node did not start"
        fi
    fi
    [ -n "$no_setup" ] || connect_agents
    [ -n "$no_service" ] || install_service
    [ -n "$no_completion" ] || add_completion
    [ -z "$invite" ] || invite_device
    report
    say "" "Run this to upgrade. Add --invite for another device, or --uninstall:" "  $(this_script)"
    [ -z "$is_current" ] || { say "" && hivenode; }
    [ -z "$undone_lines" ]
}

# Uninstalling

uninstall() {
    if [ ! -d "$tool" ]; then
        say "This script has not installed hivenode here, so there is nothing to undo." \
            "If you installed it in another way, run 'hivenode setup --remove', 'hivenode capture remove --all'," \
            "'hivenode service remove', 'hivenode completion --remove' and 'hivenode stop', and then uninstall it" \
            "in that way."
        return
    fi
    [ -n "$uv" ] || fail "uv installed hivenode, and is needed to remove it; put it on the PATH"
    # Every home counts, because a service that outlived the program would fail forever.
    homes=$(known_homes)
    say "This will:" "  - disconnect your agents, and remove the capture hooks, the service and the completion" \
        "  - lock the owner key, stop the node, and remove hivenode's commands from $bin" "  - keep all the data, in:"
    say "$homes" | sed 's/^/      /'
    confirm_plan
    hivenode --version >/dev/null 2>&1 || fail "the installed hivenode does not run, so it cannot undo its \
changes. Run this script without --uninstall to repair it, and then uninstall"
    # The home that this run names goes first, since its records restore the clients' files exactly.
    while IFS= read -r each; do
        begin "Disconnecting $each"
        export HIVENODE_HOME="$each"
        has_no_client || hivenode setup --remove --yes || fail "the agents could not be disconnected"
        if [ "$(hivenode --version)" != "hivenode 0.1.0" ]; then
            hivenode completion --remove || left_undone "Completion could not be removed. It does no harm."
            hivenode capture remove --all || left_undone "A capture hook could not be removed. It does nothing now."
            [ ! -e "$each/device.json" ] || hivenode owner lock ||
                left_undone "The owner key could not be locked. If it is unlocked, it locks within 15 minutes."
        fi
        hivenode service remove
        hivenode stop
        did "Disconnected the agents, removed the service and the completion, and stopped the node of $each."
    done <<END
$homes
END
    begin "Removing hivenode"
    "$uv" --color never tool uninstall hivenode
    rm -f "$kept"/*.whl "$kept/source" "$kept/choices" "$kept/install.sh"
    rm -rf "$kept/uv"
    # The list of homes stays only if installing again would not otherwise find them.
    grep -Fqvsx -- "$usual_home" "$kept/homes" || rm -rf "$kept"
    did "Removed hivenode's commands."
    note "Your memories and keys are still in $home. Installing again picks them up."
    report
}

main() {
    newline='
'
    step='' advice='' done_lines='' undone_lines='' note_lines='' scratch='' secrets='' made_passphrase=''
    further_hive=''
    trap at_exit EXIT
    trap 'exit 130' INT
    trap 'exit 143' TERM
    trap 'exit 129' HUP
    read_options "$@"
    look_around
    if [ -n "$uninstall" ]; then uninstall; else install; fi
}

{ main "$@" </dev/null; }
