#!/bin/sh
# Install duckdb-shim from this folder. All that this script does itself is find a Python for `duckdb-shim install`.
set -eu

usage() {
    cat <<'EOF'
Usage: install.sh [OPTIONS]

  --prefix DIR          put the commands in DIR/bin (default: /usr/local for root, otherwise ~/.local)
  --real PATH           the real DuckDB CLI to stand in front of (default: the one on PATH)
  --duckdb-version V    fetch this version of the official CLI (default: the newest supported, if PATH has none)
  --wheels DIR          install offline, from the wheels in DIR
  --settings FILE       put this settings file in place: in /etc for a system-wide install, otherwise in ~/.config
  --all-users           as root, serve every user from any prefix, as one under /usr or /opt does
  --no-modify-path      leave shell profiles and GITHUB_PATH alone

PYTHON names the interpreter to use. Run it again to upgrade; `duckdb-shim uninstall` undoes it.
EOF
}

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

# is_at_least PYTHON MINOR
is_at_least() {
    "$1" -I -c "import sys; sys.exit(sys.version_info < (3, $2))" 2> /dev/null
}

# Debian and Ubuntu ship Python without the part of venv that installs pip. uv needs neither.
can_make_environments() {
    command -v uv > /dev/null || "$1" -I -c 'import ensurepip, venv' 2> /dev/null
}

# Root installs for every user, and they cannot enter /root.
suits_all_users() {
    "$1" -I -c 'import os, pathlib, sys
sys.exit(os.geteuid() == 0 and not all(p.stat().st_mode & 1 for p in pathlib.Path(os.__file__).resolve().parents))'
}

found_by_uv() {
    uv python find --no-project ">=$1" 2> /dev/null
}

# DuckDB 2.0 has no wheel for Python 3.10, so any newer one goes first.
find_python() {
    python='' private='' older='' problem='Python 3.10 or newer is needed, and none was found; install it, or set PYTHON'
    if [ -n "${PYTHON:-}" ]; then
        set -- "$PYTHON"
    else
        set -- python3 python python3.14 python3.13 python3.12 python3.11 python3.10
        case ":$PATH:" in *:/usr/bin:*) set -- "$@" /usr/bin/python3 ;; esac
        command -v uv > /dev/null && set -- "$@" "$(found_by_uv 3.11 || found_by_uv 3.10 || echo python3)"
    fi
    found=''
    for candidate in "$@"; do
        command -v "$candidate" > /dev/null || continue
        if ! is_at_least "$candidate" 10; then
            [ -n "$found" ] || problem="Python 3.10 or newer is needed, and $candidate is too old; install one, or set PYTHON"
        elif ! can_make_environments "$candidate"; then
            problem="$candidate lacks the venv module; install it (apt-get install python3-venv), or install uv"
        elif ! suits_all_users "$candidate"; then
            [ -n "$private" ] && is_at_least "$private" 11 || private=$candidate
        elif is_at_least "$candidate" 11; then
            python=$candidate
            return
        else
            older=${older:-$candidate}
        fi
        found=yes
    done
    python=$older
    [ -z "$python" ] || return 0
    [ -n "$private" ] || fail "$problem"
    echo "install.sh: warning: other users cannot reach $private, so only root can run this installation" >&2
    python=$private
}

main() {
    for argument in "$@"; do
        case $argument in -h | --help) usage && return ;; esac
    done
    source_folder=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
    [ -f "$source_folder/shim/launch.py" ] || fail "run this script from its own checkout: $source_folder/shim is missing"
    find_python
    exec "$python" -I -B -c 'import sys; sys.path.insert(0, sys.argv.pop(1)); from shim.admin.cli import main; main()' \
        "$source_folder" install "$@"
}

main "$@"
