"""The table of settings. Each one's flag, `ROCMCTL_` variable, file key and schema are derived from it.

To add a setting, add a field to `Settings` with a `guard` from `settings.trust`, and run `make reference`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from rocmctl.core.errors import UsageError
from rocmctl.core.gpu_selection import GpuSelection, parse_selection
from rocmctl.core.spec import Device, Mount, Port, Ulimit, Variable, Volume
from rocmctl.probe.host.targets import targets_named
from rocmctl.settings import docker_syntax, remote, serving, trust, values
from rocmctl.settings.trust import harmless
from rocmctl.settings.values import Origin, Parser


@dataclass(frozen=True)
class Option:
    group: str
    metavar: str
    help: str
    parse: Parser = values.text
    short: str | None = None
    # Another long name that Docker has for it.
    alias: str | None = None
    # Repeatable. The parser may return a tuple, which counts as several values.
    many: bool = False
    # In a file, a list stands for its items joined by commas.
    commas: bool = False
    # What a file that was merely found may set. With none it may set nothing, and a test fails.
    guard: trust.Guard | None = None

    @property
    def is_switch(self) -> bool:
        return self.parse is values.boolean

    @property
    def takes_mapping(self) -> bool:
        """In a file, `{A: b}` stands for `[A=b]`."""
        return self.metavar.startswith("NAME") and "=" in self.metavar


def _one(group: str, metavar: str, help: str, parse: Parser = values.text, **more: Any) -> Any:
    return field(default=None, metadata={"option": Option(group, metavar, help, parse, **more)})


def _many(group: str, metavar: str, help: str, parse: Parser = values.text, **more: Any) -> Any:
    return field(default=(), metadata={"option": Option(group, metavar, help, parse, many=True, **more)})


def _switch(group: str, help: str, default: bool | None = False, **more: Any) -> Any:
    return field(default=default, metadata={"option": Option(group, "", help, values.boolean, **more)})


def _mirror(of: str, parse: Parser = values.url, metavar: str = "URL") -> Any:
    return _one(NETWORK, metavar, f"Mirror of {of}.", parse, guard=_REDIRECT)


def _for_host(metavar: str, help: str, check: Callable[[str], str]) -> Any:
    return _many(CLUSTER, f"[HOST=]{metavar}", help, remote.for_host(check), guard=_REROUTE)


def _targets(value: str, origin: values.Origin) -> tuple[str, ...]:
    expected = "GPU targets such as gfx942 or gfx1100, products such as MI300X, or all"
    target = values.matching(r"all|gfx[0-9]{1,2}[0-9a-f]{2}", expected)
    return tuple(target(word, origin) for word in targets_named(value) or [""])


def _words(value: str, origin: values.Origin) -> tuple[str, ...]:
    name = values.matching(r"[A-Za-z0-9][\w.-]*", "a name, or several with commas between them")
    return tuple(name(word, origin) for word in value.split(","))


def _recipe(value: str, origin: values.Origin) -> str:
    """A file becomes an absolute path, which tells it from a name."""
    is_file = "/" in value or value.endswith((".yaml", ".yml"))
    return origin.local_path(value) if is_file else values.text(value, origin)


STACK = "Stack"
CATALOGUE = "Your own stacks"
IMAGE = "Image"
EXTRAS = "Extra packages"
NETWORK = "Mirrors and proxies"
BUILDING = "Building"
OUTPUT = "The built image"
HOST = "Host"
REMOTE = "Other machines"
CLUSTER = "Several nodes"
GPUS = "GPUs"
STORAGE = "Storage"
CONTAINER = "Container, as in docker run"
LOGS = "Logs"
CHECK = "Diagnostic"
MODEL = "Model"
SERVING = "Serving"
# What every command that starts a container takes.
LAUNCHING = (STACK, CATALOGUE, IMAGE, EXTRAS, BUILDING, NETWORK, HOST, GPUS, STORAGE, CONTAINER, LOGS, CHECK)
# These make no sense where rocmctl itself chooses what runs, and for how long.
LIFE_CYCLE = ("entrypoint", "keep_entrypoint", "restart")

_PRIVILEGE = trust.never("give the container more privileges")
_REDIRECT = trust.never("change where software is downloaded from")
_REROUTE = trust.never("change the network that nodes talk on")
_TEMPLATES = trust.never("change how images are built")
_NAME = values.matching(r"[a-zA-Z0-9][a-zA-Z0-9_.-]{0,127}", "letters, digits, '_', '.' and '-'")


@dataclass(frozen=True, repr=False)
class Settings:
    """Every setting, from a flag, a variable or a file. Generating a repr would slow each start."""

    rocm: str | None = _one(STACK, "VERSION", "ROCm line or release, such as 7.0.", guard=harmless)
    ubuntu: str | None = _one(STACK, "VERSION", "Ubuntu release.", guard=harmless)
    python: str | None = _one(STACK, "VERSION", "Python version.", guard=harmless)
    torch: str | None = _one(STACK, "VERSION", "PyTorch version.", guard=harmless)
    triton: str | None = _one(STACK, "VERSION", "Triton version.", guard=harmless)
    vllm: str | None = _one(STACK, "VERSION", "vLLM version, or 'none' for PyTorch only.", guard=harmless)
    stack: str | None = _one(
        STACK, "NAME", "A stack by name, as `rocmctl stacks` lists them.", guard=harmless
    )
    gfx: tuple[str, ...] = _many(
        STACK, "TARGETS", "GPU targets to install for. Default: those detected.", _targets, guard=harmless
    )
    prebuilt: bool = _switch(
        STACK, "Use the stack's official image, not a build from wheels.", guard=harmless
    )

    stack_dir: tuple[Path, ...] = _many(
        CATALOGUE, "DIR", "A folder of your own stacks.", values.local_path, guard=_TEMPLATES
    )
    image: str | None = _one(
        IMAGE, "IMAGE", "Use this image as it is, in place of a stack.", values.image, guard=harmless
    )

    pip: tuple[str, ...] = _many(EXTRAS, "REQUIREMENT", "A Python package to add.", guard=harmless)
    apt: tuple[str, ...] = _many(EXTRAS, "PACKAGE", "A system package to add.", guard=harmless)
    requirements: tuple[Path, ...] = _many(
        EXTRAS,
        "FILE",
        "Add the packages of a requirements.txt, pyproject.toml, lock file or environment.yml.",
        values.local_path,
        short="-r",
        guard=trust.own_files,
    )
    extra: tuple[str, ...] = _many(
        EXTRAS, "NAME", "An extra of that project to add too.", _words, guard=harmless
    )
    group: tuple[str, ...] = _many(EXTRAS, "NAME", "A dependency group to add too.", _words, guard=harmless)
    source_build: tuple[str, ...] = _many(
        EXTRAS, "NAME", "Compile this requirement against the stack's PyTorch.", _words, guard=harmless
    )
    copy: tuple[values.Copy, ...] = _many(
        EXTRAS,
        "SRC[:DST]",
        "Copy code into the image, and install it if it is a package. Default DST: /workspace.",
        values.copy,
        guard=lambda copy, file: trust.own_files(copy.source, file),
    )
    devel: bool = _switch(
        EXTRAS, "Add hipcc, headers and rocprof where the stack lacks them.", guard=harmless
    )
    lock: bool = _switch(
        EXTRAS, "Build what rocmctl.lock holds, if there is one. Default: on.", True, guard=harmless
    )

    base: str | None = _one(
        BUILDING, "IMAGE", "Build on this image, not the stack's base.", values.image, guard=harmless
    )
    template_dir: tuple[Path, ...] = _many(
        BUILDING,
        "DIR",
        "A folder of templates that replace the shipped ones.",
        values.local_path,
        guard=_TEMPLATES,
    )
    build_network: str | None = _one(
        BUILDING,
        "NETWORK",
        "Network for build steps, such as host.",
        _NAME,
        guard=trust.only("default", "none"),
    )
    preflight: bool = _switch(
        BUILDING, "Check free disk and download hosts first. Default: on.", True, guard=harmless
    )

    mirror_registry: str | None = _mirror("the default image registry", values.text, "HOST[/PATH]")
    mirror_apt: str | None = _mirror("the base image's package archive")
    mirror_pypi: str | None = _mirror("PyPI's simple index")
    mirror_pytorch: str | None = _mirror("PyTorch's wheels")
    mirror_amd: str | None = _mirror("AMD's repositories")
    mirror_vllm: str | None = _mirror("vLLM's wheels")
    mirror_python: str | None = _mirror("uv's Python downloads")
    proxy: str | None = _one(
        NETWORK,
        "URL",
        "HTTP proxy. Default for builds: https_proxy and http_proxy.",
        values.url,
        guard=_REDIRECT,
    )
    no_proxy: str | None = _one(
        NETWORK, "HOSTS", "Hosts reached without the proxy.", commas=True, guard=_REDIRECT
    )
    ca_cert: Path | None = _one(
        NETWORK, "FILE", "Extra certificate authorities, as PEM.", values.local_path, guard=_REDIRECT
    )

    tag: tuple[str, ...] = _many(
        OUTPUT,
        "NAME[:TAG]",
        "Another name for the image.",
        values.image,
        short="-t",
        guard=trust.never("move one of your image tags"),
    )

    host_root: Path | None = _one(
        HOST,
        "DIR|BUNDLE",
        "Read a captured host, not this one.",
        lambda value, origin: Path(origin.host_path(value)),
        guard=_PRIVILEGE,
    )

    ssh: tuple[str, ...] = _many(
        REMOTE,
        "[USER@]NAME",
        "Act on another machine; repeat it for several.",
        remote.destinations,
        guard=trust.never("log in to another machine"),
    )

    node_address: tuple[remote.ForHost, ...] = _for_host(
        "ADDRESS", "The address or subnet that nodes talk on. Default: a private one.", remote.subnet
    )
    node_interface: tuple[remote.ForHost, ...] = _for_host(
        "NAME", "The interface that nodes talk on.", remote.interface
    )
    rdma_adapters: tuple[remote.ForHost, ...] = _for_host(
        "NAMES", "RDMA adapters to use. Default: the fastest active ones.", remote.adapters
    )
    gid_index: tuple[remote.ForHost, ...] = _for_host(
        "INDEX", "RoCE GID index. Default: the RoCE v2 IPv4 entry.", remote.gid_index
    )
    master_port: int | None = _one(
        CLUSTER, "PORT", "Where nodes meet, on the first. Default: 29501.", remote.master_port, guard=_REROUTE
    )
    allow_public: bool = _switch(
        CLUSTER,
        "Go on although a node has a public address: a firewall protects it.",
        guard=trust.never("open ports to the internet"),
    )

    gpus: GpuSelection | None = _one(
        GPUS,
        "WHICH",
        "all, none, indexes and ranges (0,2-3), UUIDs or PCI addresses. "
        "Default: all, less an integrated GPU beside a discrete one.",
        lambda value, _: parse_selection(value),
        commas=True,
        guard=harmless,
    )
    rdma: bool = _switch(
        GPUS, "Map RDMA adapters where the host has them. Default: on.", True, guard=harmless
    )
    profiling: bool = _switch(
        GPUS, "Allow what rocprof and rocgdb need: ptrace, no seccomp.", guard=_PRIVILEGE
    )

    mount: tuple[Mount, ...] = _many(
        STORAGE,
        "SRC[:DST][:ro]",
        "Share a folder or file that exists.",
        docker_syntax.mount,
        guard=trust.own_mounts,
    )
    cache_dir: str | None = _one(
        STORAGE,
        "DIR",
        "Where models and compile caches are kept.",
        values.host_path,
        guard=trust.own_cache,
    )

    env: tuple[Variable, ...] = _many(
        CONTAINER,
        "NAME[=VALUE]",
        "Set a variable.",
        docker_syntax.variable,
        short="-e",
        guard=trust.literal_variables,
    )
    env_file: tuple[Variable, ...] = _many(
        CONTAINER,
        "FILE",
        "Read variables from a file.",
        docker_syntax.env_file,
        guard=trust.literal_variables,
    )
    volume: tuple[Volume, ...] = _many(
        CONTAINER,
        "SRC:DST[:OPTIONS]",
        "Mount a volume.",
        docker_syntax.volume,
        short="-v",
        guard=trust.own_volumes,
    )
    publish: tuple[Port, ...] = _many(
        CONTAINER,
        "[[ADDR:]PORT:]PORT",
        "Publish a port, on loopback unless ADDR is given.",
        docker_syntax.publish,
        short="-p",
        guard=trust.loopback,
    )
    workdir: str | None = _one(
        CONTAINER, "DIR", "Folder to start in.", values.container_path, short="-w", guard=harmless
    )
    name: str | None = _one(CONTAINER, "NAME", "The container's name.", _NAME, guard=harmless)
    user: str | None = _one(
        CONTAINER,
        "USER[:GROUP]",
        "User to run as.",
        values.matching(r"[\w][\w.-]*(:[\w][\w.-]*)?", "a name or number, with an optional :GROUP"),
        short="-u",
        guard=_PRIVILEGE,
    )
    group_add: tuple[str, ...] = _many(CONTAINER, "GROUP", "Another group to join.", _NAME, guard=_PRIVILEGE)
    network: str | None = _one(
        CONTAINER, "NETWORK", "Network to join.", alias="--net", guard=trust.only("bridge", "none")
    )
    ipc: str | None = _one(CONTAINER, "MODE", "IPC namespace, such as host.", guard=trust.only("private"))
    shm_size: int | None = _one(
        CONTAINER, "SIZE", "Size of /dev/shm. Default: half of memory.", values.size, guard=harmless
    )
    ulimit: tuple[Ulimit, ...] = _many(
        CONTAINER, "NAME=SOFT[:HARD]", "Set a limit.", docker_syntax.ulimit, guard=_PRIVILEGE
    )
    device: tuple[Device, ...] = _many(
        CONTAINER, "PATH", "Map another device.", docker_syntax.device, guard=_PRIVILEGE
    )
    cap_add: tuple[str, ...] = _many(CONTAINER, "CAPABILITY", "Add a capability.", _NAME, guard=_PRIVILEGE)
    security_opt: tuple[str, ...] = _many(CONTAINER, "OPTION", "Set a security option.", guard=_PRIVILEGE)
    privileged: bool = _switch(
        CONTAINER, "Give every device and capability. The GPUs do not need it.", guard=_PRIVILEGE
    )
    entrypoint: str | None = _one(
        CONTAINER,
        "PROGRAM",
        "Run the command through this program.",
        lambda value, _: value,
        guard=trust.never("choose the program that runs"),
    )
    keep_entrypoint: bool = _switch(
        CONTAINER, "Run the image's own entrypoint, and its command if you give none.", guard=harmless
    )
    memory: int | None = _one(CONTAINER, "SIZE", "Limit its host memory.", values.size, guard=harmless)
    cpus: float | None = _one(
        CONTAINER, "N", "Limit its CPU time to this many CPUs.", docker_syntax.cpus, guard=harmless
    )
    cpuset_cpus: str | None = _one(
        CONTAINER,
        "LIST",
        "The CPUs that it may run on.",
        values.matching(r"[0-9]+(-[0-9]+)?(,[0-9]+(-[0-9]+)?)*", "CPUs such as 0-15,32"),
        commas=True,
        guard=harmless,
    )
    add_host: tuple[str, ...] = _many(
        CONTAINER, "NAME:ADDRESS", "Add a line to /etc/hosts.", docker_syntax.extra_host, guard=_REDIRECT
    )
    # Reverse proxies and other programs on a host act on containers' labels.
    label: tuple[tuple[str, str], ...] = _many(
        CONTAINER,
        "NAME=VALUE",
        "Set a label.",
        docker_syntax.label,
        guard=trust.never("set a label that other programs may act on"),
    )
    restart: str | None = _one(
        CONTAINER,
        "POLICY",
        "no, on-failure[:N], unless-stopped or always. For a server, it applies once that has answered.",
        values.matching(
            r"no|always|unless-stopped|on-failure(:[0-9]{1,6})?",
            "no, on-failure[:N], unless-stopped or always",
        ),
        guard=harmless,
    )

    model: str | None = _one(
        MODEL, "MODEL|none", "What to serve when no MODEL is given.", serving.model, guard=serving.own_model
    )
    args: tuple[str, ...] = _many(
        MODEL,
        "WORD",
        "The server's arguments when none follow `--`.",
        serving.argument,
        guard=serving.harmless_argument,
    )

    hub: str | None = _one(
        MODEL, "HUB", "Where a model id is: huggingface (default) or modelscope.", values.hub, guard=harmless
    )

    server: str | None = _one(
        MODEL,
        "SERVER",
        "vllm or llama.cpp. Default: llama.cpp for GGUF, and otherwise vllm.",
        values.matching(r"vllm|llama\.cpp", "vllm or llama.cpp"),
        guard=harmless,
    )
    backend: str | None = _one(
        MODEL,
        "BACKEND",
        "For llama.cpp: rocm, vulkan or cpu. Default: rocm where its image has the GPU's target.",
        values.matching(r"rocm|vulkan|cpu", "rocm, vulkan or cpu"),
        guard=harmless,
    )
    recipe: str | None = _one(
        MODEL,
        "NAME|FILE|none",
        "The settings for the model. Default: the best match for it and the GPU.",
        _recipe,
        guard=lambda value, _: "apply a recipe file" if "/" in value else None,
    )
    listen: values.Listen | None = _one(
        SERVING,
        "[ADDR:]PORT",
        "Where to serve. The port `auto` takes a free one. Default: 127.0.0.1:8000, or 8888 for JupyterLab.",
        values.listen,
        guard=trust.loopback,
    )
    api_key: values.Secret | None = _one(
        SERVING,
        "KEY",
        "The key that requests must carry. ROCMCTL_API_KEY keeps it out of your shell's history.",
        values.secret,
        guard=trust.never("choose the API key"),
    )
    allow_unauthenticated: bool = _switch(
        SERVING, "Serve beyond loopback with no API key.", guard=trust.never("serve without an API key")
    )
    jupyter: bool = _switch(
        SERVING, "With no MODEL: serve JupyterLab from the development container.", guard=harmless
    )
    start_timeout: int | None = _one(
        SERVING,
        "SECONDS",
        "How long a starting server may show no progress. Default: 300.",
        values.whole_number,
        guard=harmless,
    )

    log_dir: str | None = _one(
        LOGS,
        "DIR",
        "Also keep the output in DIR/NAME.log, rotated.",
        values.host_path,
        guard=trust.own_folders,
    )
    log_driver: str | None = _one(
        LOGS, "DRIVER", "The engine's log driver, such as fluentd.", guard=trust.only("json-file", "local")
    )
    log_opt: tuple[Variable, ...] = _many(
        LOGS, "NAME=VALUE", "An option of the log driver.", docker_syntax.log_option, guard=trust.rotation
    )

    check: bool | None = _switch(
        CHECK, "Run the diagnostic. Default: on, except before a command given to run.", None, guard=harmless
    )

    # The remaining fields are not options. These are the file that --config named and the lock to use.
    config: Path | None = None
    lock_file: Path | None = None
    # The rocmctl.yaml that was merely found in the working folder, and the settings that came from it.
    found_file: trust.FoundFile | None = field(default=None, compare=False)
    found_names: frozenset[str] = field(default=frozenset(), compare=False)
    # The settings that any file gave, as opposed to a flag or a variable.
    from_files: frozenset[str] = field(default=frozenset(), compare=False)
    # `up --no-api-key`. It is no setting, since it has to be said each time.
    drop_api_key: bool = False

    def found_in(self, name: str) -> trust.FoundFile | None:
        """The found file that gave this setting, or None if the user chose it."""
        return self.found_file if name in self.found_names else None

    @property
    def names_stack(self) -> bool:
        return any(getattr(self, name) for name in STACK_SELECTORS)

    @property
    def adds_to_stack(self) -> bool:
        """Whether only a build can give the image that was asked for."""
        return bool(self.lock_file) or any(getattr(self, name) for name in STACK_ADDITIONS)


STACK_SELECTORS = ("rocm", "ubuntu", "python", "torch", "triton", "vllm", "stack", "prebuilt")
STACK_ADDITIONS = (
    "pip",
    "apt",
    "requirements",
    "extra",
    "group",
    "source_build",
    "copy",
    "devel",
    "base",
    "template_dir",
)

OPTIONS: dict[str, Option] = {
    each.name: each.metadata["option"] for each in fields(Settings) if each.metadata
}


def key_of(name: str) -> str:
    """The spelling in files, and in flags after the dashes."""
    return name.replace("_", "-")


@dataclass(frozen=True)
class Source:
    """The settings from one place: the flags, the variables or a file."""

    description: str
    values: Mapping[str, Any]
    found_file: trust.FoundFile | None = None
    warnings: tuple[str, ...] = ()


def parse_option(option: Option, texts: Sequence[str], origin: Origin, where: str) -> Any:
    parsed: list[Any] = []
    for text in texts:
        try:
            if "\0" in text:
                raise ValueError("it holds a NUL character")
            value = option.parse(text, origin)
        except ValueError as error:
            shown = text.partition("=")[0] if option.metavar == "NAME[=VALUE]" else text
            raise UsageError(f"{where}: cannot use {shown[:200]!r}: {error}.") from None
        parsed += value if option.many and isinstance(value, tuple) else [value]
    return tuple(parsed) if option.many else parsed[-1]
