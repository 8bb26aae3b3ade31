"""Install a Python from conda-forge into a folder. This runs on the image's own, older Python."""

import asyncio
import sys

import rattler


async def install(folder: str) -> None:
    machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], ["python=3.11"], virtual_packages=machine)
    await rattler.install(packages, target_prefix=folder, show_progress=False)


asyncio.run(install(sys.argv[1]))
