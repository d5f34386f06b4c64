"""Settings, a host and an image in; a `ContainerSpec` out."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from rocmctl.core.errors import UsageError
from rocmctl.core.spec import ContainerSpec
from rocmctl.core.units import GIB
from rocmctl.launch import devices, storage
from rocmctl.launch.fragment import Fragment, notice, variables
from rocmctl.launch.identity import choose_identity, user_setup
from rocmctl.launch.program import Program, command_line, diagnostic_file, driver_options, log_folder, logged
from rocmctl.launch.target import ImageProfile, Target
from rocmctl.probe.diagnostic.expectation import Expectation, ExpectedGpu
from rocmctl.probe.host.hardware import Gpu
from rocmctl.settings.model import Settings

_Item = TypeVar("_Item")
_QUOTED_OR_PADDED = re.compile(r"""^(["']).*\1$|^\s|\s$""")


@dataclass(frozen=True)
class Plan:
    spec: ContainerSpec
    folders: Mapping[str, int]
    files: Mapping[str, bytes]
    notices: tuple[str, ...]
    gpus: tuple[int, ...]
    # The value of the label GPU_ADDRESSES.
    addresses: str = ""


def plan_container(
    settings: Settings, target: Target, image: ImageProfile, program: Program, extra: Fragment | None = None
) -> Plan:
    """What the user asked for comes last, and replaces whatever rocmctl chose for the same name or place."""
    identity = choose_identity(settings.user, target, image)
    users = _users_own(settings, target)
    whole = devices.gpu_access(target, image) + (devices.rdma_access(target) if settings.rdma else Fragment())
    names_gpus = not target.gpus and any("/renderD" in each.source for each in users.devices)
    whole += (
        user_setup(identity, target, image, whole.groups + users.groups)
        + devices.target_override(target, image, {each.name for each in users.env})
        + devices.workarounds(target, image)
        + devices.busy_warning(target)
        + storage.caches(settings, target, image, identity)
        + diagnostic_file(program, target, image)
        + log_folder(settings, target, program, identity)
        + _confinement(settings, target)
        + (devices.hide_others(target) if settings.privileged and not names_gpus else Fragment())
        + (profiler_hook_off(settings, target) if target.host.wsl else Fragment())
        + _proxies(settings)
        + (extra or Fragment())
        + _link(target)
        + users
    )
    taken = {volume.target for volume in settings.volume}
    entrypoint, command = _command(settings, target, program)
    spec = ContainerSpec(
        image=image.reference,
        command=command,
        entrypoint=entrypoint,
        clear_entrypoint=image.has_entrypoint and not settings.keep_entrypoint,
        # An image's own entrypoint may be an init system, which has to be the first process.
        init=not settings.keep_entrypoint,
        privileged=settings.privileged,
        memory_bytes=settings.memory,
        cpus=settings.cpus,
        cpuset=settings.cpuset_cpus,
        extra_hosts=settings.add_host,
        labels=dict(settings.label),
        name=settings.name,
        user=identity.user,
        groups=_last_of_each(whole.groups, str),
        devices=_last_of_each(whole.devices, lambda device: device.target),
        mounts=_last_of_each(
            (each for each in whole.mounts if each.target not in taken), lambda each: each.target
        ),
        volumes=settings.volume,
        env=_last_of_each(whole.env, lambda variable: variable.name),
        workdir=storage.start_folder(settings, target, image),
        ports=settings.publish,
        network=settings.network,
        ipc=settings.ipc,
        shm_bytes=_shared_memory(settings, target),
        ulimits=_last_of_each(whole.ulimits, lambda limit: limit.name),
        capabilities=_last_of_each(whole.capabilities, str),
        security_options=_last_of_each(whole.security_options, str),
        log_driver=settings.log_driver,
        log_options=driver_options(settings, target, program),
        tty=program.tty,
        detach=program.detach,
    )
    addresses = ",".join(
        f"{gpu_address(gpu)}={gpu.render_node}" for gpu in target.gpus if gpu.pci and gpu.render_node
    )
    gpus = tuple(gpu.index for gpu in target.gpus)
    return Plan(spec, dict(whole.folders), dict(whole.files), whole.notices, gpus, addresses)


def gpu_address(gpu: Gpu) -> str:
    """Unlike its index and its render node, this stays the same across a reboot."""
    return f"{gpu.pci}" if gpu.partition is None else f"{gpu.pci}/{gpu.partition}"


def for_helper(settings: Settings) -> Settings:
    """For one of rocmctl's own short commands, which must not take the place of the real container."""
    return replace(settings, name=None, publish=(), entrypoint=None, keep_entrypoint=False, label=())


def _command(settings: Settings, target: Target, program: Program) -> tuple[str | None, tuple[str, ...]]:
    """Returns the entrypoint too. The diagnostic and the keeper of the log have to run outside the user's."""
    is_wrapped = program.check is not None or (settings.log_dir and program.detach)
    if settings.keep_entrypoint and (is_wrapped or settings.entrypoint):
        raise UsageError(
            "--keep-entrypoint goes with none of --entrypoint, --check and --log-dir.",
            "To diagnose the image first: rocmctl run --image IMAGE",
        )
    entrypoint = settings.entrypoint or None
    if entrypoint and is_wrapped:
        program = replace(program, command=(entrypoint, *program.command))
        entrypoint = None
    return entrypoint, logged(command_line(program, _expectation(settings, target)), settings, program)


def _users_own(settings: Settings, target: Target) -> Fragment:
    own = storage.user_mounts(settings, target) + Fragment(
        # Podman refuses the colons of a /dev/dri/by-path link.
        devices=tuple(
            replace(each, source=target.paths[each.source].real) if each.source in target.paths else each
            for each in settings.device
        ),
        groups=settings.group_add,
        env=tuple(each for each in (*settings.env_file, *settings.env) if each.value is not None),
        ulimits=settings.ulimit,
        capabilities=settings.cap_add,
        security_options=settings.security_opt,
    )
    if odd := [each.name for each in settings.env_file if _QUOTED_OR_PADDED.search(each.value or "")]:
        own += notice(
            f"As in Docker, quotes and spaces around a value in --env-file are kept: {', '.join(odd)}."
        )
    if settings.publish and settings.network == "host":
        own += notice("With --network host, -p does nothing: a server is open on whatever address it binds.")
    return own


def _confinement(settings: Settings, target: Target) -> Fragment:
    loosened = Fragment()
    if settings.profiling:
        own_profile = any(option.startswith("seccomp") for option in settings.security_opt)
        loosened = Fragment(
            capabilities=("SYS_PTRACE",), security_options=() if own_profile else ("seccomp=unconfined",)
        )
    labelled = target.engine.selinux and target.host.selinux_enforcing
    if labelled and not any(option.startswith("label") for option in settings.security_opt):
        loosened += Fragment(security_options=("label=disable",)) + notice(
            "SELinux would deny this container its GPUs and mounts, so it runs with label=disable. "
            "No file is relabelled."
        )
    return loosened


def profiler_hook_off(settings: Settings, target: Target) -> Fragment:
    """From 2.12, PyTorch links rocprofiler-sdk (vllm-project/vllm#53182).

    Its hook aborts under WSL (unslothai/unsloth#11212), and spins a core in an idle process
    (ROCm/legacy-rocm-build#6406).
    """
    if settings.profiling or target.first_release:
        return Fragment()
    return variables(ROCPROFILER_REGISTER_ENABLED="0")


def _link(target: Target) -> Fragment:
    if not target.link:
        return Fragment()
    from rocmctl.launch.ranks import link_variables

    return variables(**link_variables(target.link))


def _proxies(settings: Settings) -> Fragment:
    values = {"http_proxy": settings.proxy, "https_proxy": settings.proxy, "no_proxy": settings.no_proxy}
    return variables(**{name: value for name, value in values.items() if value})


def _shared_memory(settings: Settings, target: Target) -> int | None:
    """A ceiling, not a reservation. Half of memory is what the host's own /dev/shm gets."""
    if settings.ipc not in (None, "private", "shareable"):
        return None
    memory = target.host.memory_bytes
    return settings.shm_size or (max(round(memory / 2 / GIB), 2) if memory else 16) * GIB


def _expectation(settings: Settings, target: Target) -> Expectation:
    gpus = tuple(ExpectedGpu(gpu.render_node, gpu.gfx, gpu.vram_bytes) for gpu in target.gpus)
    return Expectation(
        # With devices of the user's own, only the container can tell what it was given.
        gpus=None if _maps_own_gpus(settings) else gpus,
        no_gpu_reason=target.no_gpu_reason,
        mounts=tuple((mount.target, not mount.read_only) for mount in settings.mount),
        rdma=settings.rdma and bool(devices.rdma_nodes(target)),
    )


def _maps_own_gpus(settings: Settings) -> bool:
    return any(
        each.target.startswith(("/dev/kfd", "/dev/dri", "/dev/dxg", "amd.com/")) for each in settings.device
    )


def _last_of_each(items: Iterable[_Item], key: Callable[[_Item], str]) -> tuple[_Item, ...]:
    return tuple({key(item): item for item in items}.values())
