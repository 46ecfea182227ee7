"""The proof on a real GPU: parity, then speed. Imports neither av nor aiortc."""
