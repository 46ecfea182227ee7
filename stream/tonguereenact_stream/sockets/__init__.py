"""Drivers and viewers over a WebSocket, for networks that let no WebRTC through."""
