"""The dot commands: which there are, how each is used, and which forms only the real CLI has."""

from __future__ import annotations

from shim.base.failure import Failure, invalid_input

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.script.units import DotCommand

# What a command does.
PRINTS = "prints"  # text that is ours, and not that of the real CLI without agent mode
SETS = "sets"  # how results are shown, or errors are met
AFFECTS = "affects"  # files, or what the statements after it touch
STEERS = "steers"  # anything else


class Command:
    def __init__(self, name: str, kind: str, usage: str, summary: str) -> None:
        self.name = name
        self.kind = kind
        self.usage = usage  # optional words are in brackets; `…` allows any number
        self.summary = summary

    def accepts(self, arguments: list[str]) -> bool:
        words = self.usage.split()
        required = sum(not word.startswith("[") for word in words)
        return required <= len(arguments) and ("…" in self.usage or len(arguments) <= len(words))

    def misuse(self) -> Failure:
        return invalid_input(f"Invalid usage of command '.{self.name}'. Usage: .{self.name} {self.usage}".rstrip())


_DECLARED = [
    Command("bail", SETS, "on|off", "stop after an error, or run everything"),
    Command("cd", AFFECTS, "FOLDER", "change the working directory"),
    Command("changes", SETS, "on|off", "show the number of rows changed"),
    Command("databases", PRINTS, "", "attached databases"),
    Command("echo", SETS, "on|off", "print each command before its result"),
    Command("exit", STEERS, "[STATUS]", "stop, with this exit status"),
    Command("headers", SETS, "on|off", "column names in csv, tabs and list modes"),
    Command("help", PRINTS, "[agent|COMMAND]", "this list, or how to read the output"),
    Command("import", AFFECTS, "[OPTION…] FILE TABLE", "add a CSV, JSON or Parquet file's rows to a table"),
    Command("maxbytes", SETS, "[COUNT]", "bytes that a table may have before it is cut; 0 for all"),
    Command("maxcellwidth", SETS, "[COUNT]", "characters that a cell may have before it is cut; 0 for all"),
    Command("maxrows", SETS, "[COUNT] [IGNORED]", "rows that a table may have before it is cut; -1 for all"),
    Command("mode", SETS, "[MODE] [IGNORED]", "markdown (the default), csv, tabs, json, jsonlines, list or line"),
    Command("nullvalue", SETS, "TEXT", "the text for NULL"),
    Command("once", AFFECTS, "[--bom] [FILE]", "send the output of the next command to a file"),
    Command("open", AFFECTS, "[--new] [--readonly] [FILE]", "close this database and open another"),
    Command("output", AFFECTS, "[--bom] [FILE]", "send output to a file, or back to stdout"),
    Command("print", STEERS, "[TEXT…]", "print text"),
    Command("quit", STEERS, "", "stop reading this script"),
    Command("read", STEERS, "FILE", "run a script"),
    Command("schema", PRINTS, "[--no-indent] [PATTERN]", "CREATE statements"),
    Command("separator", SETS, "COLUMN [ROW]", "the separators of csv and list modes"),
    Command("show", PRINTS, "", "the current settings"),
    Command("startup_text", STEERS, "none|version|all", "none hides the banner"),
    Command("tables", PRINTS, "[PATTERN]", "tables and views with their columns"),
    Command("timer", SETS, "on|off [DIGITS]", "time each statement"),
]
# These shape only what a person sees, so they are accepted and do nothing: a ~/.duckdbrc is full of them.
COSMETIC = """columns comment commentcode constant constantcode cont cont_sel contcode cont_selcode decimal_sep error
    errorcode highlight highlight_colors highlight_errors highlight_mode highlight_results keyword keywordcode
    large_number_rendering maxwidth multiline pager progress_bar prompt read_line_version render_completion
    render_errors rows singleline thousand_sep width""".split()
COMMANDS = {name: Command(name, STEERS, "[…]", "") for name in COSMETIC} | {each.name: each for each in _DECLARED}
# These hand the call off.
REAL_ONLY = """about auto_format binary check connect_command display_colors dump edit excel explain fullschema history
    indexes indices last log manual safe_mode serve_command shell system testcase ui_command version web
    """.split()

# In the order in which the real CLI tries an abbreviation.
MODES = """lines columns list html tcl csv tabs insert quote ascii markdown table box duckbox json jsonlines latex
    trash""".split()
OUR_MODES = ("markdown", "csv", "tabs", "list", "lines", "json", "jsonlines")


def full_name(typed: DotCommand) -> str:
    """With an abbreviation spelt out. Empty if no CLI knows it, and as typed if it could be several."""
    if typed.name in COMMANDS:
        return typed.name
    names = [name for name in (*COMMANDS, *REAL_ONLY) if typed.name and name.startswith(typed.name)]
    return names[0] if len(names) == 1 else typed.name if names else ""


def full_mode(typed: str) -> str:
    return next((mode for mode in MODES if typed and mode.startswith(typed)), "")


def split_options(arguments: list[str]) -> tuple[set[str], list[str]]:
    """The options, without their dashes, and the other words."""
    options = {word.lstrip("-") for word in arguments if word.startswith("-")}
    return options, [word for word in arguments if not word.startswith("-")]


def import_arguments(arguments: list[str]) -> tuple[list[str], str, dict[str, str]]:
    """The file and the table, the format if one is named, and the reader's options. No words if the form is wrong."""
    words: list[str] = []
    file_format, options, remaining = "", {}, iter(arguments)
    for argument in remaining:
        name = argument[1:].removeprefix("-")
        if not argument.startswith("-"):
            words.append(argument)
        elif name in ("csv", "json", "parquet"):
            file_format = name
        elif name != "v":
            value = next(remaining, None)
            if value is None or name in ("", "ascii"):
                return [], "", {}
            options[name] = value
    return words if len(words) == 2 and all(words) else [], file_format, options


def is_plain_import(arguments: list[str]) -> bool:
    """Whether we can match 1.4, which knows few options, and quotes the table's name only in some places."""
    words, file_format, options = import_arguments(arguments)
    has_plain_options = file_format in ("", "csv") and options.keys() <= {"skip"} and "-v" not in arguments
    has_plain_name = bool(words) and words[1].isidentifier()
    return has_plain_options and has_plain_name and options.get("skip", "0").isdecimal() and words[0][0] != "|"


def lacking_form(name: str, arguments: list[str]) -> str:
    """The argument that makes one of our commands the real CLI's; empty if none does."""
    first = arguments[0] if arguments else ""
    if name == "mode" and full_mode(first) not in ("", *OUR_MODES):
        return first
    if name == "import" and not import_arguments(arguments)[0]:
        return "in this form"
    if name == "separator" and not first:
        return "''"  # with which the real CLI quotes CSV by no rule that we could find
    if name == "help" and first and first != "agent" and not help_lines(first):
        return first
    if name in ("once", "output"):
        odd = (word for word in arguments if word.startswith(("|", "-")) or word == "off")
        return next((word for word in odd if word.lstrip("-") != "bom"), "")
    if name in ("open", "schema"):
        known = ("new", "readonly") if name == "open" else ("no-indent", "no-format")
        return next((word for word in arguments if word.startswith("-") and word.lstrip("-") not in known), "")
    return ""


def help_lines(pattern: str) -> list[str]:
    shown = [each for each in _DECLARED if each.name.startswith(pattern.lstrip("."))]
    return [f".{each.name} {each.usage}".rstrip() + f": {each.summary}\n" for each in shown]
