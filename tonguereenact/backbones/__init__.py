"""Our tongue on the pictures of another animation tool."""
