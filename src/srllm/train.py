"""The entry for launchers: ``accelerate launch -m srllm.train --config RECIPE [key=value ...]``."""

import argparse

from srllm.cli.output import reporting_errors
from srllm.cli.run import train
from srllm.core import distributed


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m srllm.train", description=train.__doc__)
    parser.add_argument("--config", required=True, metavar="RECIPE", help="a YAML file, or a shipped name")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="dotted recipe keys")
    with distributed.launched(), reporting_errors():
        arguments = parser.parse_intermixed_args()
        train(arguments.config, arguments.overrides)


if __name__ == "__main__":
    main()
