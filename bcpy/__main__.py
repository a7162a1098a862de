"""`python -m bcpy`."""

from bcpy.cli import main

if __name__ == "__main__":
    main()
