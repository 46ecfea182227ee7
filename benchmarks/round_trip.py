"""Camera to studio and back: frame rate, delay, the cost of more viewers, and a late viewer's wait."""

import argparse
import asyncio
import time

from benchmarks.rig import parser, rig, show

WARM_UP_SECONDS = 4


async def main(args: argparse.Namespace) -> None:
    async with rig(args) as studio:
        driver, viewer = await studio.driver(), await studio.viewer()
        await asyncio.sleep(WARM_UP_SECONDS)
        show("1 viewer", one := await studio.measure(driver, viewer, args.seconds))

        others, waits = [], []
        for _ in range(3):
            asked = time.perf_counter()
            others.append(await studio.viewer())
            waits.append(1000 * (others[-1].seen[0].time - asked))
        show("4 viewers", four := await studio.measure(driver, viewer, args.seconds))

        ratios = (four[name] / one[name] for name in ("cpu_percent", "cpu_ms_a_frame"))
        print("Server CPU, four viewers over one: {:.2f} a second, {:.2f} a frame".format(*ratios))
        print("From a late viewer's offer to its first picture:", ", ".join(f"{ms:.0f} ms" for ms in waits))
        for client in (driver, viewer, *others):
            await client.leave()


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--seconds", type=float, default=30, help="to measure with each number of viewers")
    asyncio.run(main(options.parse_args()))
