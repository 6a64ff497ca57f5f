"""The `slotwise` command."""

import sys

from ._native import command_line


def main() -> None:
    # `connect` writes the script's path into a client's settings. With `python -m` there is none.
    program = "slotwise" if sys.argv[0].endswith(".py") else sys.argv[0]
    sys.exit(command_line([program, *sys.argv[1:]]))


if __name__ == "__main__":
    main()
