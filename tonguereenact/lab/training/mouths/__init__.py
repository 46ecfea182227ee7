"""A renderer of mouths: opens a photo's jaw, and draws teeth and a tongue whose masks are known."""
