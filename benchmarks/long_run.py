"""One driver and one viewer, with sound, for a long time: delay, memory, threads and open files."""

import argparse
import asyncio

from benchmarks.rig import parser, rig, show

STRETCHES = 10


async def main(args: argparse.Namespace) -> None:
    async with rig(args) as studio:
        driver, viewer = await studio.driver(sound=True), await studio.viewer(sound=True)
        for stretch in range(1, STRETCHES + 1):
            figures = await studio.measure(driver, viewer, args.minutes * 60 / STRETCHES)
            show(f"to {args.minutes * stretch / STRETCHES:g} min", figures)
        for client in (driver, viewer):
            await client.leave()


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--minutes", type=float, default=20)
    asyncio.run(main(options.parse_args()))
