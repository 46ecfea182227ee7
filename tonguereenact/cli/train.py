"""Train the tongue's segmenter and synthesis networks from a folder of faces.

The segmenter is bootstrapped: it labels the folder's tongues with SAM, and learns from them, round by round.
The same command resumes a run.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tonguereenact.cli.console import tell
from tonguereenact.cli.options import user_path, whole_number
from tonguereenact.cli.training_options import add_training_options, open_cluster
from tonguereenact.errors import InputError
from tonguereenact.tongue.weights import SHIPPED_WEIGHTS, load_weights

if TYPE_CHECKING:
    from tonguereenact.training.cluster import Cluster

SEGMENTER_STEPS = 12000
JUDGE_STEPS = 6000
ROUNDS = 4
SYNTHESIS_STEPS = 10000
FACES = "faces.npz"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    count = whole_number(1, 10**7)
    parser.add_argument(
        "faces", type=user_path, help="photos and videos of faces; those with a tongue in tongue/"
    )
    parser.add_argument(
        "-o", "--output", type=user_path, required=True, help="folder for weights and checkpoints"
    )
    parser.add_argument("--only", choices=["segmenter", "synthesis", "judge"], help="train one network")
    parser.add_argument("--segmenter-steps", type=count, default=SEGMENTER_STEPS, metavar="N")
    parser.add_argument(
        "--rounds",
        type=whole_number(0, 100),
        default=ROUNDS,
        metavar="N",
        help="the most rounds of labelling",
    )
    parser.add_argument(
        "--from-shipped", action="store_true", help="start from the shipped weights, not from scratch"
    )
    parser.add_argument("--judge-steps", type=count, default=JUDGE_STEPS, metavar="N")
    parser.add_argument("--synthesis-steps", type=count, default=SYNTHESIS_STEPS, metavar="N")
    add_training_options(parser)


def run(args: argparse.Namespace) -> int:
    if not args.faces.is_dir():
        raise InputError(f"{str(args.faces)!r} is not a folder: name a folder of face photos")
    try:
        args.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot make {str(args.output)!r} ({error.strerror}): choose another place"
        ) from error
    with open_cluster(args) as cluster:
        _train(args, cluster)
        cluster.on_main(lambda: tell(f"The weights are in {args.output}"))
    return 0


def _train(args: argparse.Namespace, cluster: "Cluster") -> None:
    import torch

    from tonguereenact.training.faces import find_faces, load_faces, save_faces
    from tonguereenact.training.labels import labelled, labels_of
    from tonguereenact_engines.files import make_once

    def find(draft: Path) -> None:
        save_faces(find_faces(args.faces), draft)

    faces = load_faces(cluster.on_main(lambda: make_once(args.output / FACES, find)))
    torch.manual_seed(0)
    if args.only in (None, "segmenter"):
        from tonguereenact.training.bootstrap import Bootstrap

        start = SHIPPED_WEIGHTS.segmenter if args.from_shipped else None
        rounds = Bootstrap(
            args.faces, faces, args.output, args.segmenter_steps, args.rounds, start, cluster
        )()
        cluster.on_main(lambda: _show(rounds))
    faces = labelled(faces, labels_of(args.output, faces))
    if args.only == "judge":
        from tonguereenact.training.judge import train_judge

        train_judge(faces, args.output, args.judge_steps, cluster)
    if args.only in (None, "synthesis"):
        from tonguereenact.tongue.networks import SynthesisNetworks
        from tonguereenact.training.synthesis import train_synthesis

        torch.manual_seed(0)
        networks = SynthesisNetworks()
        if args.from_shipped:
            load_weights(networks, SHIPPED_WEIGHTS.synthesis)
        train_synthesis(networks, faces, args.output, args.synthesis_steps, args.from_shipped, cluster)


def _show(rounds: list[dict[str, Any]]) -> None:
    for row in rounds:
        labels = "no labels"
        if row["round"]:
            sizes = ", ".join(f"{count} {size}" for size, count in row["accepted"].items())
            labels = f"{row['proposed']} masks proposed; accepted {sizes}"
        tell(
            f"Round {row['round']}: {labels}. Held out: IoU {row['iou']:.3f} on {row['tongues']} tongues, "
            f"{row['false_tongues']} false in {row['shut_mouths']} shut mouths, "
            f"gain {row['gain']:+.3f}{' (kept)' if row['kept'] else ''}"
        )
