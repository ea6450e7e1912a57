"""Shorten the engine's long messages to the part that matters."""

from __future__ import annotations

import re

MOST_CANDIDATES = 3
MOST_CSV_FIXES = 2
LONGEST_MESSAGE = 2000


def shorten(message: str, hint: str) -> str:
    is_answered = hint and not hint.startswith("duckdb-shim look")
    message = _csv(_named_parameters(_overloads(_without_guesses(message, hint) if is_answered else message)))
    if len(message) > LONGEST_MESSAGE:
        half = LONGEST_MESSAGE // 2
        message = f"{message[:half]}…(+{len(message) - 2 * half} chars)…{message[-half:]}"
    return message


def _without_guesses(message: str, hint: str) -> str:
    """The engine guesses by spelling alone, and would point another way than the hint."""
    message = re.sub(r'\nDid you mean "[^\n]*"\?', "", message)
    message = re.sub(r"(?s)(?: You might need to add explicit type casts\.)?\n\tCandidate functions:\n.*", "", message)
    if " instead of " in hint:
        message = re.sub(r"(?s)\nCandidates:\n.*", "", message)
    bindings = re.search(r"\n+Candidate (?:bindings|tables|Entries)?:? ?:? (.*)$", message)
    # A list of columns may lack an alias or a column of an outer query.
    unlisted = bindings and any(name.rpartition(".")[2] not in hint for name in re.findall(r'"(.*?)"', bindings[1]))
    return message[: bindings.start()] if bindings and not (unlisted and hint.startswith("columns")) else message


def _overloads(message: str) -> str:
    head, marker, listed = message.partition("\n\tCandidate functions:\n")
    candidates = [line.strip() for line in listed.splitlines() if line.strip()]
    if len(candidates) <= MOST_CANDIDATES:
        return message
    typed = re.search(r"\((.*)\)", head)
    given = [
        kind.removesuffix("_LITERAL").replace("STRING", "VARCHAR") for kind in (typed[1] if typed else "").split(", ")
    ]

    def distance(candidate: str) -> tuple[int, int, bool]:
        parameters = [each for each in candidate.rpartition(" -> ")[0].split(", ") if each != "/)"]
        mismatches = sum(
            not re.search(rf"\b{re.escape(kind)}\b", each) for kind, each in zip(given, parameters, strict=False)
        )
        is_usual = re.search(r"\b(DOUBLE|BIGINT|DATE|TIMESTAMP)\b", candidate.rpartition(" -> ")[0])
        return abs(len(parameters) - len(given)), mismatches, not is_usual

    best = [re.sub(r", (?:/|\*, .*)\)", ")", each) for each in sorted(candidates, key=distance)[:MOST_CANDIDATES]]
    best = [each if len(each) < 120 else each[:120] + "…" for each in best]
    return f"{head}\nCandidates: {'; '.join(best)}; {len(candidates) - len(best)} more" if marker else message


def _named_parameters(message: str) -> str:
    found = re.match(r'(?s)(Invalid named parameter "(.*?)".*?)\nCandidates:\n(.*)', message)
    if not found:
        return message
    import difflib

    names = [line.split()[0] for line in found[3].splitlines() if line.strip()]
    best = difflib.get_close_matches(found[2], names, MOST_CANDIDATES, 0)
    return f"{found[1]}\nCandidates: {', '.join(best)}; {len(names) - len(best)} more"


def _csv(message: str) -> str:
    """Keeps the line at fault, the file, its delimiter and the first few fixes."""
    if not message.startswith(("CSV Error on Line", "Error when sniffing file")):
        return message
    kept, fixes = [], 0
    for line in message.splitlines():
        if line.startswith(("* ", "Possible Solution")):
            fixes += 1
            if fixes <= MOST_CSV_FIXES or "null_padding" in line:
                kept.append(line)
        elif re.match(r"  \w+ = ", line):
            if line.startswith(("  file = ", "  delimiter = ")):
                kept.append(line.strip().partition(" (")[0])
        elif line and not re.match(
            r"This type was|Column .* is being|The search space|(Quote|Comment).* Candidates|Possible", line
        ):
            kept.append(line if len(line) < 300 else line[:300] + "…")
    return "\n".join(kept)
