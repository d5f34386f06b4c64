"""What the launcher gave the container, and the flags that carry it to the diagnostic."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import argparse

_UNKNOWN = "unknown"
_MIB = 2**20
_NODE = rf"(?:renderD\d+|{_UNKNOWN})"


@dataclass(frozen=True)
class ExpectedGpu:
    render_node: str | None
    gfx: str | None
    vram_bytes: int | None


@dataclass(frozen=True)
class Expectation:
    # None: work out what is there. Empty: none were mapped, so the GPU checks skip.
    gpus: tuple[ExpectedGpu, ...] | None = None
    no_gpu_reason: str | None = None
    # Each mount's path in the container, and whether it should be writable.
    mounts: tuple[tuple[str, bool], ...] = ()
    rdma: bool = False

    def arguments(self) -> list[str]:
        arguments = []
        if self.gpus == ():
            arguments.append(f"--no-gpu={self.no_gpu_reason}" if self.no_gpu_reason else "--no-gpu")
        for (gfx, vram), alike in groupby(self.gpus or (), lambda gpu: (gpu.gfx, gpu.vram_bytes)):
            nodes = ",".join((gpu.render_node or _UNKNOWN).rpartition("/")[2] for gpu in alike)
            memory = f":{vram // _MIB}M" if vram else ""
            arguments += ["--gpu", f"{nodes}:{gfx or _UNKNOWN}{memory}"]
        for path, writable in self.mounts:
            arguments += ["--mount", f"{path}:{'rw' if writable else 'ro'}"]
        return [*arguments, "--rdma"] if self.rdma else arguments


def add_expectation_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("what to expect (worked out from the container by default)")
    gpus = group.add_mutually_exclusive_group()
    gpus.add_argument(
        "--gpu",
        action="extend",
        type=_parse_gpus,
        metavar="NODES[:GFX[:MEMORY]]",
        help="mapped GPUs, such as renderD128,renderD136:gfx942:196592M; can be repeated",
    )
    gpus.add_argument(
        "--no-gpu", nargs="?", const="", metavar="REASON", help="no GPU was mapped: check the image only"
    )
    group.add_argument(
        "--mount",
        action="append",
        type=_parse_mount,
        metavar="PATH[:ro|:rw]",
        help="a path that must be usable; can be repeated",
    )
    group.add_argument("--rdma", action="store_true", help="RDMA devices were mapped")


def expectation_from(flags: argparse.Namespace) -> Expectation:
    gpus = tuple(flags.gpu) if flags.gpu else None
    return Expectation(
        gpus=gpus if flags.no_gpu is None else (),
        no_gpu_reason=flags.no_gpu or None,
        mounts=tuple(flags.mount or ()),
        rdma=flags.rdma,
    )


def _parse_gpus(text: str) -> list[ExpectedGpu]:
    match = re.fullmatch(rf"({_NODE}(?:,{_NODE})*)(?::(gfx\w+|{_UNKNOWN})(?::(\d+)M)?)?", text)
    if not match:
        # Every `run` loads this module, and only the diagnostic parses flags.
        from argparse import ArgumentTypeError

        raise ArgumentTypeError(f"{text!r} is not like renderD128,renderD136:gfx942:196592M")
    nodes, gfx, mebibytes = match.groups()
    return [
        ExpectedGpu(
            render_node=None if node == _UNKNOWN else f"/dev/dri/{node}",
            gfx=None if gfx == _UNKNOWN else gfx,
            vram_bytes=int(mebibytes) * _MIB if mebibytes else None,
        )
        for node in nodes.split(",")
    ]


def _parse_mount(text: str) -> tuple[str, bool]:
    if text.endswith((":ro", ":rw")):
        return text[:-3], text.endswith(":rw")
    return text, True
