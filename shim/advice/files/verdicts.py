"""What an earlier call proved of a read, so that it need not be proven again."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.advice.files.call import Call
    from shim.advice.files.files import Files
    from shim.advice.files.finding import Finding
    from shim.advice.files.usage import Usage

_ROWS = "-"
_CHANGEABLE = ("getvariable", "getenv", "$")


class Verdict:
    """For each finding: its kind, the use that makes it matter, and a digest of its column's name."""

    def __init__(self, call: Call, files: Files, usage: Usage) -> None:
        self.call = call
        self._files = files
        self._usage = usage
        self._question = f"verdict {call.reader()} {call.stores_rejects}"
        self._is_lasting = not any(word in value.lower() for value in call.options.values() for word in _CHANGEABLE)

    def may_matter(self, off: frozenset[str]) -> bool:
        """False only if an earlier proof found nothing that this statement touches."""
        verdict = self._files.recall(self._question) if self._is_lasting else None
        if verdict is None and self._usage.is_peek:
            verdict = self._files.recall(f"{self._question} peek")
        if not verdict:
            return verdict is None
        named = set(map(self._files.digest, self._usage.words))
        found = (entry.split(":") for entry in verdict.split())
        return any(
            kind not in off and (column == _ROWS or self._usage.may_use(use, column in named))
            for kind, use, column in found
        )

    def remember(self, findings: list[Finding], *, is_peek: bool) -> None:
        entries = {
            f"{each.kind}:{each.use}:{(each.column and self._files.digest(each.column)) or _ROWS}" for each in findings
        }
        if self._is_lasting:
            self._files.remember(self._question + " peek" * is_peek, " ".join(sorted(entries)))
