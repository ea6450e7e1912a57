#!/bin/sh
# The Feature's entry point. Its options arrive as upper-case variables.
set -eu

here=$(dirname "$0")
prefix=${INSTALLPREFIX:-/usr/local}
# stage.sh puts the project in ./source, since a Feature is copied into the image without its surroundings.
[ -d "$here/source" ] && project=$here/source || project=$here/../../..

sh "$project/install.sh" --prefix "$prefix" ${DUCKDBVERSION:+--duckdb-version "$DUCKDBVERSION"}
"$prefix/bin/duckdb-shim" doctor
