#!/bin/sh
# The Feature's entry point. Its options arrive as upper-case variables.
set -eu

cd "$(dirname "$0")" # where a relative `settings` starts
prefix=${INSTALLPREFIX:-/usr/local}
# stage.sh puts the project in ./source, since a Feature is copied into the image without its surroundings.
[ -d source ] && project=source || project=../../..

sh "$project/install.sh" --prefix "$prefix" ${DUCKDBVERSION:+--duckdb-version "$DUCKDBVERSION"} \
    ${SETTINGS:+--settings "$SETTINGS"}
"$prefix/bin/duckdb-shim" doctor
