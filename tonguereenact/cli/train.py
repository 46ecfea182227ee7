"""Train the tongue's segmenter and synthesis networks from a folder of faces."""

import argparse
from importlib.util import find_spec

from tonguereenact.cli.console import tell
from tonguereenact.cli.options import user_path, whole_number
from tonguereenact.errors import InputError

SEGMENTER_STEPS = 15000
SYNTHESIS_STEPS = 6500
FACES = "faces.npz"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    count = whole_number(1, 10**7)
    parser.add_argument(
        "faces", type=user_path, help="photos and videos of faces; those with a tongue in tongue/"
    )
    parser.add_argument(
        "-o", "--output", type=user_path, required=True, help="folder for weights and checkpoints"
    )
    parser.add_argument("--only", choices=["segmenter", "synthesis"], help="train one network, not both")
    parser.add_argument("--segmenter-steps", type=count, default=SEGMENTER_STEPS, metavar="N")
    parser.add_argument("--synthesis-steps", type=count, default=SYNTHESIS_STEPS, metavar="N")
    parser.add_argument("--threads", type=count, default=1, metavar="N", help="CPU threads (default: 1)")


def run(args: argparse.Namespace) -> int:
    if not args.faces.is_dir():
        raise InputError(f"{str(args.faces)!r} is not a folder: name a folder of face photos")
    if args.only != "synthesis" and not (find_spec("huggingface_hub") and find_spec("transformers")):
        raise InputError("training the segmenter needs more packages: pip install 'tonguereenact[train]'")
    try:
        args.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot make {str(args.output)!r} ({error.strerror}): choose another place"
        ) from error

    import cv2
    import torch

    from tonguereenact.training.faces import find_faces, load_faces, save_faces
    from tonguereenact_engines.files import make_once

    torch.set_num_threads(args.threads)
    cv2.setNumThreads(args.threads)
    torch.manual_seed(0)
    faces = load_faces(
        make_once(args.output / FACES, lambda draft: save_faces(find_faces(args.faces), draft))
    )
    if args.only != "synthesis":
        from tonguereenact.training.segmenter import pretrained_segmenter, train_segmenter

        train_segmenter(pretrained_segmenter(), faces, args.output, args.segmenter_steps)
    if args.only != "segmenter":
        from tonguereenact.tongue.networks import SynthesisNetworks
        from tonguereenact.training.synthesis import train_synthesis

        torch.manual_seed(0)
        train_synthesis(SynthesisNetworks(), faces, args.output, args.synthesis_steps)
    tell(f"The weights are in {args.output}")
    return 0
