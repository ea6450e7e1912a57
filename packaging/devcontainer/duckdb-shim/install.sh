#!/bin/sh
# The Feature's entry point. Its options arrive as upper-case variables.
set -eu

cd "$(dirname "$0")" # where a relative `settings` starts
prefix=${INSTALLPREFIX:-/usr/local}
# stage.sh puts the project in ./source, since a Feature is copied into the image without its surroundings.
[ -d source ] && project=source || project=../../..

# We run as root, and the agent runs as this user.
user=${_REMOTE_USER:-root}
[ "$user" = root ] && for_others='' || for_others=--all-users

sh "$project/install.sh" --prefix "$prefix" ${DUCKDBVERSION:+--duckdb-version "$DUCKDBVERSION"} \
    ${SETTINGS:+--settings "$SETTINGS"} ${for_others:+"$for_others"}
if [ -n "$for_others" ] && id "$user" > /dev/null 2>&1; then
    # shellcheck disable=SC2016 # the user's shell expands it
    su -l -s /bin/sh -c '"$0" doctor' "$user" "$prefix/bin/duckdb-shim"
else
    "$prefix/bin/duckdb-shim" doctor
fi
