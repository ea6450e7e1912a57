"""Start each real database in a folder of its own, with the table `t`. Each gives its version and a way to ask it.

The servers listen on a socket in that folder, and Spark on loopback. All run in UTC.
"""

import json
import logging
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import contextmanager

from dialects.arguments import table

STARTUP_SECONDS = 120


def casts(**types):
    return {kind: f"CAST({{}} AS {name})" for kind, name in types.items()}


def asking(connection):
    def ask(query):
        cursor = connection.cursor()
        cursor.execute(query)
        return cursor.fetchall() if cursor.description else []

    return ask


@contextmanager
def server(command, connect, **options):
    """A connection to a server that is ended afterwards."""
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **options)
    try:
        deadline = time.monotonic() + STARTUP_SECONDS
        while True:
            try:
                connection = connect()
                break
            except Exception:
                if process.poll() is not None or time.monotonic() > deadline:
                    raise
                time.sleep(0.2)
        with connection:
            yield connection
    finally:
        process.terminate()
        process.wait()


@contextmanager
def postgresql(folder):
    import pg8000.dbapi

    options = {"cwd": folder}
    if os.getuid() == 0:  # which PostgreSQL refuses
        options["user"] = "nobody"
        shutil.chown(folder, "nobody")
    subprocess.run(["initdb", "-U", "t", "--locale=C.UTF-8", "data"], check=True, capture_output=True, **options)
    command = ["postgres", "-D", "data", "-k", folder, "-h", "", "--timezone=UTC"]
    address = {"unix_sock": f"{folder}/.s.PGSQL.5432", "database": "postgres"}
    with server(command, lambda: pg8000.dbapi.connect("t", **address), **options) as connection:
        connection.autocommit = True
        ask = asking(connection)
        types = casts(integer="INT", decimal="NUMERIC(12,3)", double="FLOAT8", boolean="BOOL", text="TEXT", date="DATE")
        types |= casts(timestamp="TIMESTAMP", timestamptz="TIMESTAMPTZ", time="TIME", json="JSONB", list="INT[]")
        ask(f"CREATE TABLE t AS {table(types, lambda items: f'ARRAY{json.dumps(items)}')}")
        yield ask("SHOW server_version")[0][0], ask


@contextmanager
def mysql(folder):
    import pymysql

    common = ["mysqld", "--no-defaults", f"--datadir={folder}/data", *(["--user=root"] if os.getuid() == 0 else [])]
    subprocess.run([*common, "--initialize-insecure"], check=True, capture_output=True)
    socket = f"{folder}/socket"
    command = [*common, f"--socket={socket}", "--skip-networking", "--mysqlx=OFF", "--default-time-zone=+00:00"]
    with server(command, lambda: pymysql.connect(user="root", unix_socket=socket, autocommit=True)) as connection:
        for zone in ("UTC", "America/New_York", "Asia/Kolkata"):
            rules = subprocess.check_output(["mysql_tzinfo_to_sql", f"/usr/share/zoneinfo/{zone}", zone])
            subprocess.run(["mysql", "--no-defaults", "-S", socket, "-u", "root", "mysql"], input=rules, check=True)
        ask = asking(connection)
        types = casts(integer="SIGNED", decimal="DECIMAL(12,3)", double="DOUBLE", boolean="SIGNED", text="CHAR")
        types |= casts(date="DATE", timestamp="DATETIME(6)", timestamptz="DATETIME(6)", time="TIME(6)", json="JSON")
        for statement in ("CREATE DATABASE d", "USE d", f"CREATE TABLE t AS {table(types)}"):
            ask(statement)
        yield ask("SELECT version()")[0][0], ask


@contextmanager
def sqlite(folder):
    ask = asking(sqlite3.connect(":memory:"))
    types = casts(integer="INT", decimal="REAL", double="REAL", boolean="INT")
    types |= dict.fromkeys(("text", "date", "timestamp", "time", "json"), "{}")
    ask(f"CREATE TABLE t AS {table(types)}")
    yield sqlite3.sqlite_version, ask


@contextmanager
def spark(folder):
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    logging.disable()  # it logs each call that it refuses
    settings = {"spark.ui.enabled": "false", "spark.sql.session.timeZone": "UTC", "spark.sql.warehouse.dir": folder}
    settings |= {"spark.sql.shuffle.partitions": "1", "spark.sql.codegen.wholeStage": "false", "spark.log.level": "OFF"}
    settings["spark.ui.showConsoleProgress"] = "false"
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
        types = casts(integer="INT", decimal="DECIMAL(12,3)", double="DOUBLE", boolean="BOOLEAN", text="STRING")
        types |= casts(date="DATE", timestamp="TIMESTAMP_NTZ", timestamptz="TIMESTAMP", json="STRING")
        types |= casts(list="ARRAY<INT>")
        query = table(types, lambda items: f"array({json.dumps(items)[1:-1]})").replace("o''n", "o\\'n")
        session.sql(query).coalesce(1).localCheckpoint().createTempView("t")

        def plain(cell):
            return cell.asDict() if hasattr(cell, "asDict") else cell

        yield session.version, lambda query: [list(map(plain, row)) for row in session.sql(query).collect()]


@contextmanager
def clickhouse(folder):
    from chdb.session import Session

    with Session(folder) as session:
        types = casts(integer="Nullable(Int32)", decimal="Nullable(Decimal(12,3))", double="Nullable(Float64)")
        types |= casts(boolean="Nullable(Bool)", text="Nullable(String)", json="Nullable(String)")
        types |= casts(date="Nullable(Date32)", timestamp="Nullable(DateTime64(3))")
        types["list"] = "CAST(ifNull({}, []) AS Array(Nullable(Int32)))"
        session.query(f"CREATE TABLE t ENGINE = Memory AS SELECT * FROM ({table(types)}) ORDER BY id")

        def ask(query):
            return [json.loads(line) for line in session.query(query, "JSONCompactEachRow").data().splitlines()]

        yield ask("SELECT version()")[0][0], ask


DATABASES = {start.__name__: start for start in (postgresql, mysql, sqlite, spark, clickhouse)}
