"""Run `look` and `diff` for their reader: its limits, the reply, and the exit status."""

from __future__ import annotations

import json
import os
import sys
import tempfile
import time
from typing import TYPE_CHECKING, NoReturn

from shim.base.background import Background
from shim.base.failure import Failure
from shim.base.flags import Invocation
from shim.base.inherited import original_environment, tell
from shim.base.settings import Settings, load_settings
from shim.engine.startup import load_engine
from shim.explore.fitting import fitted
from shim.explore.overview import Overview
from shim.reader.observe import observe
from shim.reader.switches import forced_mode
from shim.reader.verdict import AGENT, PIPELINE, Room, decide
from shim.render.lines import encoded
from shim.values.showing import counted, on_one_line

if TYPE_CHECKING:
    from collections.abc import Callable

SAME, DIFFERENT, TROUBLE = range(3)  # as diff(1) has them
LOOK_SECONDS, GRACE_SECONDS = 8, 1  # the second is for a question that cannot be interrupted
DEFAULT_BYTES = 10_000  # as for one result of a query


class Reader:
    """An agent has the operator's settings, and limited room. People and programs have neither."""

    def __init__(self) -> None:
        environment, invocation = original_environment(), Invocation(["-c", ""])
        self._verdict = decide(invocation, observe(environment, forced=bool(forced_mode(invocation, environment))))
        self.settings = load_settings(environment) if self._verdict.reader in (AGENT, PIPELINE) else Settings()

    def room(self, status: int) -> Room:
        if self._verdict.reader != AGENT:
            return Room()
        room, most = self._verdict.room(status), self.settings.max_bytes
        sizes = filter(None, [room.size, DEFAULT_BYTES if most is None else most])
        return Room(min(sizes, default=0), room.lines)


def look(paths: list[str], word: str, *, as_json: bool) -> NoReturn:
    _run(lambda reader, folder: _look(reader, folder, paths, word, as_json))


def diff(first: str, second: str | None, database: str | None, key: str, *, as_json: bool) -> NoReturn:
    _run(lambda reader, folder: _diff(reader, folder, first, second, database, key, as_json))


def _run(command: Callable[[Reader, str], tuple[str, int]]) -> NoReturn:
    status = TROUBLE
    try:
        reader = Reader()
        load_engine()
        with tempfile.TemporaryDirectory(prefix="duckdb-shim-", ignore_cleanup_errors=True) as spill_folder:
            reply, final_status = command(reader, spill_folder)
        sys.stdout.buffer.write(encoded(reply))
        sys.stdout.flush()
        status = final_status
    except BrokenPipeError:
        pass
    except Failure as failure:
        tell(f"duckdb-shim: {on_one_line(' '.join(failure.message.splitlines()[:2]))}")
    except OSError as error:
        tell(f"duckdb-shim: {on_one_line(str(error.filename or 'error'))}: {error.strerror}")
    except KeyboardInterrupt:
        tell("duckdb-shim: interrupted")
    except Exception as error:  # Python's own status, 1, would say that the sides differ
        tell(f"duckdb-shim: failed ({error!r})")
    os._exit(status)  # a thread may still be in the engine


def _look(reader: Reader, spill_folder: str, paths: list[str], word: str, as_json: bool) -> tuple[str, int]:
    from shim.engine.listings import KEYWORDS, name_quoter
    from shim.explore import look_text
    from shim.explore.finding_files import Listing
    from shim.explore.look import Look
    from shim.explore.workspace import Workspace

    started, listing = time.monotonic(), Listing(paths or ["."])
    seconds = min(LOOK_SECONDS - (time.monotonic() - started), reader.settings.timeout or LOOK_SECONDS)
    workspace, overview = Workspace(reader.settings, spill_folder, seconds), Overview()
    text = look_text.LookText(word, name_quoter(workspace.fetch(KEYWORDS)))
    room = Room() if as_json else reader.room(SAME)

    def has_room_for_detail(so_far: Overview) -> bool:
        return room.holds(Room(sum(len("".join(text.forms_of(table)[3])) for table in so_far.tables)))

    looking = Background(lambda: Look(overview, workspace, word).run(listing, has_room_for_detail))
    if looking.wait(seconds + GRACE_SECONDS):
        looking.result()
    if len(paths) == 1 and os.path.isfile(paths[0]):
        _require_a_table(paths[0], overview)
    if as_json:
        return _json(look_text.as_json(overview, word)), SAME
    return fitted(text.parts(overview), room, _for_more("look PATH or --match WORD shows more of fewer tables")), SAME


def _diff(
    reader: Reader, spill_folder: str, first: str, second: str | None, database: str | None, key: str, as_json: bool
) -> tuple[str, int]:
    from shim.engine.probe import OutOfTime
    from shim.explore import diff_text
    from shim.explore.diff import difference_of
    from shim.explore.workspace import Workspace

    settings = reader.settings
    workspace = Workspace(settings, spill_folder, settings.timeout or float("inf"))
    try:
        difference = difference_of(workspace, first, second, database, key)
    except (Failure, OutOfTime):
        if workspace.seconds_left:
            raise
        raise Failure("INTERRUPT", f"{settings.origins['timeout']} allows {settings.timeout:g} s") from None
    status = SAME if difference.is_same else DIFFERENT
    if as_json:
        return _json(diff_text.as_json(difference)), status
    return fitted(diff_text.parts(difference), reader.room(status), _for_more("--json shows all")), status


def _require_a_table(path: str, overview: Overview) -> None:
    """Among other files, one that cannot be read is only an entry."""
    if overview.other_files:
        raise Failure("IO", f"{path} is neither a database nor a CSV, JSON, Parquet or Excel file")
    if overview.tables and overview.tables[0].error and not overview.tables[0].columns:
        raise Failure("IO", f"{path}: {overview.tables[0].error}")


def _for_more(advice: str) -> Callable[[int], str]:
    return lambda left_out: f"… {counted(left_out, 'more line') if left_out else 'detail'} left out; {advice}"


def _json(document: object) -> str:
    return json.dumps(document) + "\n"
