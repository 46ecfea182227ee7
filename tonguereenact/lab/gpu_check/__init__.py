"""The proof on a real GPU: parity, speed, then the commands. Imports neither av nor aiortc."""
