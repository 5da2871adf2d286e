"""`python conda_install.py FOLDER SPEC...` installs conda-forge packages, without root or conda.

A script of its own, since the caller installs py-rattler for it in a temporary folder.
"""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(folder: str, specs: list[str]) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], sys.argv[2:]))
    os._exit(0)  # rattler's threads can crash the interpreter as it shuts down
