"""The call to use after a statement has failed at one of its files."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from shim.advice.files.call import CSV, JSON
from shim.advice.files.extent import WHOLE_BYTES, Unanswered, first_bytes
from shim.advice.files.finding import Finding
from shim.advice.files.proof import Proof
from shim.advice.files.several import BY_NAME
from shim.advice.files.targets import columns_of_target, with_table_types
from shim.advice.files.values import whole_sample
from shim.advice.files.wording import advice_on

if TYPE_CHECKING:
    from shim.advice.files.call import Call
    from shim.advice.files.wording import Advice
    from shim.base.failure import Failure
    from shim.engine.probe import Probe
    from shim.sql.statement import Statement

MOST_FILES = 500


def advice_on_failure(probe: Probe, call: Call, failure: Failure, statement: Statement) -> list[Advice]:
    """Nothing if the failure is that of another read, or of what the statement does with the values."""
    proof = Proof(probe)
    try:
        if call.copy_target:
            call.table_types = columns_of_target(call.copy_target, probe)
        elif call.format == CSV:
            call = with_table_types(call, statement, probe) or call
        paths = proof.extent_of(call).files.paths
        is_named = any(os.path.normpath(path) in failure.message for path in paths)
        # To try an encoding that the engine lacks would have it look for an extension again.
        own = failure if is_named or call.has_foreign_encoding else proof.failure_of(call)
        causes = proof.causes(call, own) if own else []
        attempts = []
        for cause in causes:
            attempts += advice_on(proof, call, [cause], [])
            if attempts and attempts[-1].remedy:
                break
        return attempts[-1:]
    except Unanswered:
        return []
    finally:
        proof.close()


def call_with_column(probe: Probe, call: Call, name: str) -> Call | None:
    """The call that has a column or key which this one lacks."""
    proof = Proof(probe)
    try:
        extent = proof.extent_of(call)
        paths = extent.files.paths
        mends = [*BY_NAME] * (1 < len(paths) <= MOST_FILES)
        # A look at the bytes spares a mere slip of the pen a guess from all records.
        if call.format == JSON and extent.is_whole and probe.ask(f"DESCRIBE FROM {call.reader()}"):
            key = f'"{name}"'.lower().encode()
            mends += [whole_sample(extent)] * any(key in first_bytes(path, WHOLE_BYTES).lower() for path in paths)
        for mend in mends:
            wider = call.mended([mend])
            if wider and _has_name(probe, wider, name) and not _has_name(probe, call, name):
                return proof.mended(call, [Finding("dropped-columns", "", (mend,), name)])
        return None
    except Unanswered:
        return None
    finally:
        proof.close()


def _has_name(probe: Probe, call: Call, name: str) -> bool:
    types = probe.columns_of(f"FROM {call.reader()}")
    as_key = rf'(?i)[(,] ?"?{re.escape(name)}"? '
    return name.lower() in map(str.lower, types) or any(re.search(as_key, str(kind)) for kind in types.values())
