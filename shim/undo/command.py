"""`duckdb-shim undo`: restore, list or remove the copies of what agents' calls destroyed."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Iterator
from typing import Any

from shim.sql.tokens import literal
from shim.undo import folder, store
from shim.undo.restoring import NotRestored, Restorer, changed_since, members_of
from shim.undo.store import FILES, TABLES, Item, Step, as_size
from shim.undo.telling import shown_path
from shim.values.showing import counted, some

MOST_NAMED = 10


def run(path: str | None, *, lists: bool, clears: bool, force: bool, as_json: bool) -> None:
    if clears and path:
        raise NotRestored("undo --clear removes all copies, and takes no PATH")
    if clears:
        done = clear()
        print(json.dumps({"done": done}) if as_json else done)
    elif lists:
        _list(path, as_json=as_json)
    else:
        _undo(path, force=force, as_json=as_json)


def _undo(path: str | None, *, force: bool, as_json: bool) -> None:
    only = _resolved(path)
    undoable = [step for step in _steps_for(only) if not step.is_by_undo]
    if not undoable:
        raise NotRestored(_nothing_kept(path))
    claimed = folder.claim(undoable[0].location)
    step = store.load(undoable[0].location) if claimed is not None else None
    if step is None:
        raise NotRestored("that call, or another undo, is still running; try again when it has ended")
    described = [_described(step, item, only) for item in step.items if members_of(item, only)]
    restorer = Restorer(step, only, force=force, note=lambda text: print(f"note: {text}", file=sys.stderr))
    restorer.restore()
    replaced = restorer.replaced.step.location if restorer.replaced.step.items else None
    if as_json:
        restored = [{key: each[key] for key in ("path", "kind", "causes", "holds")} for each in described]
        print(json.dumps({"restored": restored, "replaced": replaced, "earlier": len(undoable) - 1}, indent=2))
        return
    for each in described[:MOST_NAMED]:
        print(f"restored {_summary(each)}, from {_age(step)} ago")
    if len(described) > MOST_NAMED:
        print(f"restored {len(described) - MOST_NAMED} more")
    if force and replaced:
        print("what it replaced is kept: undo --list shows where")
    if len(undoable) > 1:
        print(f"undo again goes back further: {counted(len(undoable) - 1, 'earlier call')} kept")


def _list(path: str | None, *, as_json: bool) -> None:
    only = _resolved(path)
    chosen = _steps_for(only)
    others = sum(1 for _ in store.steps()) - len(chosen)
    if as_json:
        listed = [_described_step(step, only) for step in chosen]
        print(json.dumps({"format": store.FORMAT, "store": folder.store_path(), "calls": listed}, indent=2))
        return
    for line in (line for step in chosen for line in _lines(step, only)):
        print(line)
    if not chosen:
        print(f"nothing is kept for {path or 'this folder'}")
    if others and not path:
        print(f"{counted(others, 'call')} in other folders: undo --list / shows all")


def clear() -> str:
    """Returns what was done, in words."""
    entries = folder.entries()
    size = sum(map(folder.size_of, entries))
    left = [entry for entry in entries if not folder.remove_unless_in_use(entry)]
    if os.path.isdir(folder.store_path()) and not folder.entries():
        folder.remove(folder.store_path())
    running = f"; {counted(len(left), 'call')} still running kept theirs" if left else ""
    return f"removed the copies of {counted(len(entries) - len(left), 'call')} ({as_size(size)}){running}"


def _resolved(path: str | None) -> str:
    """A link that was replaced is kept under its own name, and a file that was written through one under the file's."""
    if path is None:
        return ""
    parent, name = os.path.split(os.path.abspath(os.path.expanduser(path)))
    own_name = os.path.join(os.path.realpath(parent), name)
    is_kept = any(item.path == own_name for step in store.steps() for item in step.items)
    return own_name if is_kept else os.path.realpath(own_name)


def _steps_for(only: str) -> list[Step]:
    """The newest first."""
    folder.sweep()
    for entry in folder.entries(folder.STEP):
        try:
            store.load(entry)
        except ValueError as fault:
            print(f"warning: {entry} is left out: {fault}", file=sys.stderr)
    if only:
        return [step for step in store.steps() if any(members_of(item, only) for item in step.items)]
    here = os.getcwd()
    return [
        step
        for step in store.steps()
        if here in (step.working_folder, *(os.path.dirname(item.path) for item in step.items))
        and any(map(members_of, step.items))
    ]


def _nothing_kept(path: str | None) -> str:
    text = f"nothing to undo for {path or 'this folder'}"
    newest = next((step for step in store.steps() if not step.is_by_undo and members_of(step.items[0])), None)
    if newest:
        return f"{text}; the newest copy is of {shown_path(newest.items[0].path)}, and `undo PATH` restores it"
    return f"{text}; copies are kept for a day, in {folder.store_path()}"


def _described_step(step: Step, only: str) -> dict[str, Any]:
    return {
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(step.time)),
        "folder": step.working_folder,
        "by": "undo" if step.is_by_undo else "call",
        "bytes": folder.size_of(step.location),
        "items": [_described(step, item, only) for item in step.items if members_of(item, only)],
    }


def _described(step: Step, item: Item, only: str) -> dict[str, Any]:
    files = [member[1:] for member in members_of(item, only) if member in item.copied and member]
    return {
        "path": item.path,
        "kind": item.kind,
        "causes": item.causes,
        "holds": [part["what"] for part in item.parts] if item.kind == TABLES else files,
        "copy": step.copy_of(item),
        "sql": [text for part in reversed(item.parts) for text in part["restore"]],
        "changed_since": bool(changed_since(item, only)),
    }


def _summary(item: dict[str, Any]) -> str:
    text = shown_path(item["path"])
    if item["kind"] == TABLES:
        text = f"{some(list(dict.fromkeys(item['holds'])), 5)} in {text}"
    elif item["holds"]:
        text = f"{counted(len(item['holds']), 'file')} in {text}"
    return f"{text} (before {', '.join(item['causes'])})" if item["causes"] else text


def _lines(step: Step, only: str) -> Iterator[str]:
    described = _described_step(step, only)
    yield f"{_age(step)} ago, {as_size(described['bytes'])}" + (", replaced by undo" if step.is_by_undo else "")
    for item in described["items"]:
        yield f"  {_summary(item)}" + ("; changed since" if item["changed_since"] and not step.is_by_undo else "")
        if item["kind"] == FILES:
            yield f"    {item['copy']}"
        elif os.path.exists(item["copy"]):
            yield f"    ATTACH {literal(item['copy'])} AS old (READ_ONLY)"


def _age(step: Step) -> str:
    seconds = max(time.time() - step.time, 0)
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"
