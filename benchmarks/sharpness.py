"""How sharp the avatar's mouth is after the encoder that feeds peers, on the bundled sample."""

import numpy as np

from tests.stream.sharpness import through_encoder
from tonguereenact import Reenactor, assets
from tonguereenact_stream import read_frames
from tonguereenact_stream.peers.encoders import VIDEO_CODECS, default_bitrate

MOUTH = np.s_[300:440, 186:326]  # of the sample portrait, with room for the tongue


def main() -> None:
    with Reenactor.from_portrait(size=512) as reenactor:
        pictures = [reenactor(frame.rgb, frame.time) for frame in read_frames(assets.SAMPLE_DRIVER)]
    for codec in VIDEO_CODECS:
        for kilobits in (default_bitrate((512, 512)), 500):
            psnr, detail, sent = through_encoder(pictures, MOUTH, codec, kilobits)
            print(
                f"{codec} within {kilobits} kbit/s: sent {sent:.0f} kbit/s; PSNR {psnr.mean():.1f} dB, "
                f"{psnr.min():.1f} at worst; detail kept {detail.mean():.0%}, {detail.min():.0%} at worst"
            )


if __name__ == "__main__":
    main()
