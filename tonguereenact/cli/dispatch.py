"""Choosing a command and running it."""

import argparse
import logging
import shutil
import textwrap
from collections.abc import Mapping
from importlib import import_module, metadata
from typing import NoReturn

from tonguereenact.cli.console import PROGRAM, exit_status, showing_warnings
from tonguereenact.core.errors import InputError
from tonguereenact.core.extras import needing
from tonguereenact_stream.signals import interruptible

GROUPS = {
    "everyday commands": (
        "demo",
        "serve",
        "control",
        "link",
        "live",
        "render",
        "make-avatar",
        "track",
        "teach",
    ),
    "setting up": ("doctor", "menu", "bench", "build-engines", "check-gpu"),
    "research": (
        "segment",
        "evaluate",
        "train",
        "review",
        "vlm-frames",
        "vlm-tune",
        "vlm-judge",
        "vlm-table",
    ),
}
COMMANDS = tuple(name for group in GROUPS.values() for name in group)
_GPU_COMMANDS = ("build-engines", "check-gpu")  # what any other may lack is in the extra [train]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see '{self.prog} --help'")


def dispatch(words: list[str]) -> int:
    def run() -> int:
        args = _parse(words)
        loggers = map(logging.getLogger, ("tonguereenact", "tonguereenact_stream"))
        extra = "cuda" if args.command in _GPU_COMMANDS else "train"
        with showing_warnings(*loggers), interruptible(), needing(f"'{args.command}'", extra):
            return args.run(args)

    return exit_status(run)


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _Parser(
        prog=PROGRAM,
        usage=f"{PROGRAM} COMMAND [options]",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog=f"'{PROGRAM} COMMAND --help' lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {metadata.version(PROGRAM)}")
    commands = parser.add_subparsers(prog=PROGRAM, metavar="COMMAND", required=True, help=argparse.SUPPRESS)
    for name in COMMANDS:
        module = import_module(f"{__package__}.{name.replace('-', '_')}")
        command = commands.add_parser(name, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run, command=name)
    parser.description = _overview(commands.choices)
    if words and words[0] in commands.choices:
        # Options may then stand between an optional portrait and the file after it.
        return commands.choices[words[0]].parse_intermixed_args(words[1:])
    return parser.parse_args(words or ["--help"])


def _overview(commands: Mapping[str, argparse.ArgumentParser]) -> str:
    """argparse lists commands only under one heading."""
    lines, width = (
        ["A portrait that follows your head, eyes, lips and tongue."],
        shutil.get_terminal_size()[0],
    )
    for heading, names in GROUPS.items():
        lines += ["", f"{heading}:"]
        for name in names:
            summary, start = (commands[name].description or "").partition("\n")[0], f"  {name:<15}"
            lines += textwrap.wrap(
                summary, max(width - 2, 40), initial_indent=start, subsequent_indent=" " * len(start)
            )
    return "\n".join(lines)
