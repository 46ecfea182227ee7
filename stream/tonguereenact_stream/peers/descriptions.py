"""Checking and reading session descriptions (SDP)."""

import re
from collections import Counter

from aiortc.sdp import SessionDescription

from tonguereenact_stream.peers.encoders import VIDEO_CODECS

MAX_SDP_BYTES = 64_000
MAX_CANDIDATES = 100

_HIDDEN_CANDIDATES = re.compile(r"^a=(?:candidate:.*\.local .*|end-of-candidates.*)\n?", re.MULTILINE)
_H264_PROFILE = re.compile(r"^(a=fmtp:(\d+) .*profile-level-id=)([0-9a-fA-F]{6})", re.MULTILINE)


class BadDescription(Exception):
    """The message is shown to the peer."""


def offered_kinds(sdp: str, direction: str) -> set[str]:
    """Of video and audio, those that the offer will send ("sendonly") or take ("recvonly")."""
    try:
        media = SessionDescription.parse(sdp).media
    except Exception as error:  # the parser fails with whatever it trips over
        raise BadDescription("the offer is not valid SDP") from error
    if any(count > 1 for count in Counter(section.kind for section in media).values()):
        raise BadDescription("the offer may hold one video and one audio track at most")
    if any(len(section.ice_candidates) > MAX_CANDIDATES for section in media):
        raise BadDescription(f"the offer may hold {MAX_CANDIDATES} candidates a track at most")
    if not any(section.dtls and section.dtls.fingerprints for section in media):
        raise BadDescription("the offer needs a track and a DTLS fingerprint")
    kinds = {section.kind for section in media if section.direction in (direction, "sendrecv")}
    if "video" not in kinds:
        raise BadDescription(f"the offer needs a {direction} video track")
    return kinds & {"video", "audio"}


def without_hidden_candidates(sdp: str) -> str:
    """Browsers hide their addresses behind .local names, which take a multicast and a second to look up.

    Their own checks tell us the address, as long as the list of candidates is left open.
    """
    return _HIDDEN_CANDIDATES.sub("", sdp)


def as_baseline(offer: str) -> str:
    """aiortc takes only H.264's Baseline, though it decodes any profile. FFmpeg sends High."""
    return _H264_PROFILE.sub(r"\g<1>42e01f", offer)


def with_offered_profiles(answer: str, offer: str) -> str:
    """Undoes `as_baseline`: an answer must name each payload type's profile as the offer did."""
    offered = {payload: profile for _, payload, profile in _H264_PROFILE.findall(offer)}
    return _H264_PROFILE.sub(lambda line: f"{line[1]}{offered.get(line[2], line[3])}", answer)


def video_codec(answer: str) -> str:
    """The MIME type, in lower case, of the video that both sides agreed on."""
    for section in SessionDescription.parse(answer).media:
        if section.kind == "video" and section.port and section.rtp.codecs:
            name = section.rtp.codecs[0].mimeType.lower()
            if name in VIDEO_CODECS:
                return name
    raise BadDescription("the two sides have no video codec in common; use H.264 or VP8")
