# From the project's root: docker build -f packaging/docker/Dockerfile .
FROM python:3.12-slim

ARG DUCKDB_VERSION=2.0.1
COPY install.sh /tmp/duckdb-shim/
COPY shim /tmp/duckdb-shim/shim
COPY man /tmp/duckdb-shim/man
RUN PIP_NO_CACHE_DIR=1 sh /tmp/duckdb-shim/install.sh --duckdb-version "$DUCKDB_VERSION" \
    && duckdb-shim doctor \
    && rm -r /tmp/duckdb-shim
