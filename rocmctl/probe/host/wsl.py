"""WSL2, where the GPU sits behind /dev/dxg and there is no amdgpu driver to ask."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Mapping

from .files import Files
from .products import VIRTUAL_FUNCTIONS, product_name
from .targets import RYZEN_TARGETS
from .topology import Gpu

DXG = "/dev/dxg"
DXCORE = "/usr/lib/wsl/lib/libdxcore.so"
ROCDXG = "/opt/rocm/lib/librocdxg.so"
HOST_RUNTIME = "/opt/rocm/lib/libhsa-runtime64.so.1"
KERNEL_RELEASE = "/proc/sys/kernel/osrelease"
# A captured host is data: none of its programs is run. It may hold rocminfo's output here instead.
CAPTURED_ROCMINFO = "/rocminfo.txt"
_ROCDXG_DEVICE_IDS = "/opt/rocm/share/rocdxg/dids.conf"
_ROCMINFO_SECONDS = 20


@dataclass(frozen=True)
class Wsl:
    route: str | None  # "dxg" (librocdxg), "legacy" (a WSL build of the runtime), None without the libraries
    libraries: Mapping[str, str]  # path in the container to path on the host


def read_wsl(files: Files, root: str) -> Wsl | None:
    if not files.exists(DXG) and "microsoft" not in (files.text(KERNEL_RELEASE) or "").lower():
        return None
    dxcore, rocdxg, runtime = map(files.exists, (DXCORE, ROCDXG, HOST_RUNTIME))
    if not dxcore or not (rocdxg or runtime):
        return Wsl(None, {})
    libraries = {"/usr/lib/libdxcore.so": DXCORE}
    if rocdxg:
        libraries["/usr/lib/librocdxg.so"] = ROCDXG
        if files.exists(_ROCDXG_DEVICE_IDS):
            libraries["/usr/share/rocdxg/dids.conf"] = _ROCDXG_DEVICE_IDS
    else:
        libraries[HOST_RUNTIME] = HOST_RUNTIME
    sources = {target: root.rstrip("/") + source for target, source in libraries.items()}
    return Wsl("dxg" if rocdxg else "legacy", sources)


def wsl_gpus(rocminfo: str | None) -> tuple[Gpu, ...]:
    """Without rocminfo, /dev/dxg counts as one GPU of unknown target."""
    from .rocminfo import parse_rocminfo

    return tuple(
        Gpu(
            index=index,
            name=agent.marketing_name or product_name(agent.device_id) or agent.gfx,
            gfx=agent.gfx,
            vram_bytes=agent.memory_bytes,
            integrated=agent.integrated or agent.gfx in RYZEN_TARGETS,
            uuid=agent.uuid,
            compute_units=agent.compute_units,
            device_id=agent.device_id,
            virtual_function=agent.device_id in VIRTUAL_FUNCTIONS,
        )
        for index, agent in enumerate(parse_rocminfo(rocminfo or ""))
    ) or (Gpu(index=0, name=f"GPU behind {DXG}"),)


def run_rocminfo() -> str | None:
    """What the host's own rocminfo prints, or None if it has none."""
    import shutil
    import subprocess

    program = shutil.which("rocminfo") or shutil.which("/opt/rocm/bin/rocminfo")
    if program is None:
        return None
    # Masks and overrides would make it describe something other than the hardware.
    environment = {
        name: value
        for name, value in os.environ.items()
        if name != "ROCR_VISIBLE_DEVICES" and not name.startswith("HSA_OVERRIDE_GFX_VERSION")
    }
    try:
        return subprocess.run(
            [program],
            env={**environment, "HSA_ENABLE_DXG_DETECTION": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=_ROCMINFO_SECONDS,
        ).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"rocminfo did not finish: {error}"
