"""``srllm cache``."""

from typing import Annotated

import typer

from srllm.cli.output import Output, results_to
from srllm.core.errors import InputError
from srllm.core.logging import inform


def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Delete them. Do so while no job is running.")] = False,
    output: Output = None,
) -> None:
    """List the files in which models' replies are stored, with their sizes."""
    from srllm.models.cache import cache_files, cache_folder

    files = cache_files()
    with results_to(output) as stream:
        for file in files:
            print(f"{file.stat().st_size / 1e6:10,.1f} MB  {file}", file=stream)
    for file in files if clear else ():
        try:
            file.unlink()
        except OSError as error:
            raise InputError(f"cannot be deleted: {error.strerror}.", file) from error
    inform(f"{'deleted' if clear else 'found'} {len(files)} file(s) in {cache_folder()}")
