#!/bin/sh
# Make a self-contained local Feature: stage.sh PROJECT/.devcontainer/duckdb-shim
set -eu

target=${1:?usage: stage.sh FOLDER}
here=$(dirname "$0")

mkdir -p "$target/source"
rm -rf "$target/source/shim"
cp "$here/duckdb-shim/devcontainer-feature.json" "$here/duckdb-shim/install.sh" "$target"
(cd "$here/../.." && tar -c --exclude __pycache__ -f - install.sh shim man LICENSE) | tar -x -C "$target/source" -f -
