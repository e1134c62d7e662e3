"""``python -m srllm``."""

from srllm.cli.app import main

if __name__ == "__main__":
    main()
