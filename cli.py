"""The `lossfall` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

from core.errors import InputError

_MODEL_HELP = "a model file, or column:NAME for scores in the table"
_COMMANDS = {
    "compare": "accuracy beside log loss, with a verdict",
    "losses": "every row, largest loss first",
    "explain": "Shapley values for some rows or all",
    "report": "one HTML file for stakeholders",
    "verify": "recompute a report from its inputs",
}


def _comma_separated(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.split(","))


def _pair(text: str) -> tuple[str, str]:
    if "=" not in text:
        raise argparse.ArgumentTypeError(f"{text} has no = in it")
    left, right = text.split("=", 1)
    return left, right


def _share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not from 0 to 1")
    return float(text)


def _count(text: str) -> int:
    if not 0 <= int(text) < 10**18:
        raise argparse.ArgumentTypeError(f"{text} is negative or too large")
    return int(text)


def _add_shared(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the table").add_argument
    add("--target", metavar="COL", help="the true outcome (default: the one column that fits)")
    add("--id", metavar="COL", help="names each row (default: its position, from 1)")
    add("--weight", metavar="COL", help="how much each row counts")
    add("--positive", metavar="LABEL", help="the class that is flagged and explained (default: the last)")
    add("--classes", type=_comma_separated, metavar="A,B,…", help="the labels behind a model's classes 0, 1, …")
    add("--map", type=_pair, action="append", metavar="MODEL_COL=COL", help="a column that the table names otherwise")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--encoding", metavar="NAME", help="the encoding of a text file")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark of a text file")
    add = parser.add_argument_group("the models").add_argument
    add("--match-versions", action="store_true", help="build an environment with the versions that saved a model")
    add("--python", metavar="PATH", help="run the models in this Python")
    add("--trust", action="append", default=[], metavar="CODE", help="a .py file or module with your own transformers")


def _dashboard_parser() -> argparse.ArgumentParser:
    listed = "\n".join(f"  lossfall {name:8} {about}" for name, about in _COMMANDS.items())
    parser = argparse.ArgumentParser(
        "lossfall",
        description="Open the dashboard: on your files or, without any, on the demo.",
        epilog=f"other commands, each with --help:\n{listed}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", nargs="?", metavar="DATA", help="CSV, TSV, gzip, Parquet or Excel")
    parser.add_argument("models", nargs="*", metavar="MODEL", help=_MODEL_HELP)
    parser.add_argument("--port", type=_count, metavar="N", help="default: the first free one from 8501")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    add = parser.add_argument_group("serving others, which needs LOSSFALL_TOKEN or sign-in").add_argument
    add("--address", default="127.0.0.1", help="the address to listen on")
    add("--host", action="append", default=[], metavar="NAME", help="a name under which visitors reach the server")
    add("--allow-pickle", action="store_true", help="let visitors upload pickle, joblib and skops files")
    return parser


def _command_parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"lossfall {command}", description=_COMMANDS[command])
    add = parser.add_argument
    if command == "verify":
        add("report", type=Path, metavar="FILE.html")
    add("data", metavar="DATA", help="CSV, TSV, gzip, Parquet or Excel")
    add("models", nargs=1 if command == "explain" else "+", metavar="MODEL", help=_MODEL_HELP)
    if command in ("losses", "explain", "report"):
        add(
            "--out",
            type=Path,
            required=True,
            metavar="FILE",
            help=".html" if command == "report" else ".csv or .parquet",
        )
    if command in ("compare", "report"):
        add("--threshold", type=_share, help="flag from this probability up (default: each model's own rule)")
    if command in ("explain", "report", "verify"):
        add("--reference", metavar="FILE", help="the rows to compare with (default: all of DATA)")
    if command in ("explain", "report"):
        add("--seed", type=_count, help="for estimated values (default: 0)")
    if command == "compare":
        add("--json", action="store_true", help="print JSON")
    if command == "losses":
        add("--sort", choices=["a", "b", "difference"], default="a", help="whose loss comes first (default: a)")
    if command == "explain":
        add("--row", action="append", default=[], metavar="ID", help="may be repeated (default: every row)")
        add(
            "--scale",
            choices=["probability", "raw", "loss"],
            help="default: probability for --row, and raw for all rows",
        )
        add("--output", metavar="LABEL", help="the class to explain (default: the positive one)")
        add("--merge", type=_pair, action="append", default=[], metavar="NAME=COL,COL", help="make columns one player")
    if command == "report":
        add("--review", metavar="FILE", help="an exported review, with its pins, notes and settings")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # a Windows pipe's own encoding has no "−"
    given = list(sys.argv[1:] if arguments is None else arguments)
    command = given.pop(0) if given and given[0] in _COMMANDS else None
    parser = _command_parser(command) if command else _dashboard_parser()
    _add_shared(parser)
    options = parser.parse_intermixed_args(given)
    if len(options.models) > 2 or (options.data and not options.models):
        parser.error(f"give a table and then one or two models, or one of the commands {', '.join(_COMMANDS)}")
    try:
        from core.models.process import keep_spares

        # The workers import their libraries while this process imports its own.
        if not options.python:
            keep_spares(sum(not name.startswith("column:") for name in options.models) if options.data else 2)
        from ui import commands

        return getattr(commands, command or "dashboard")(options) or 0
    except InputError as error:
        from ui.commands import with_way_out

        print(f"lossfall: {with_way_out(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
