"""`python -m tonguereenact.cuda.check` runs the lab's check of a GPU."""

import runpy

if __name__ == "__main__":
    runpy.run_module("tonguereenact.lab.gpu_check", run_name="__main__")
