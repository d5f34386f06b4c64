"""Finds in seconds what would stop a download after minutes: a full disk, or a host that does not answer."""

import ipaddress
from collections.abc import Iterator
from urllib.parse import urlsplit

from rocmctl.build.stack_choice import proxies_for
from rocmctl.core.errors import HostError, UsageError
from rocmctl.core.small_files import read_certificates
from rocmctl.core.units import GIB, readable_size
from rocmctl.image.context import BuildContext, Download
from rocmctl.machine.context import Context
from rocmctl.probe.host.snapshot import free_bytes
from rocmctl.probe.rpc.reach import try_hosts
from rocmctl.stacks.model import UNPACKED_SHARE

_OVERRULE = "--no-preflight skips this check."


def check_disk(ctx: Context, estimate: int) -> None:
    """Refuses a disk that cannot hold even the unpacked layers, and warns of one below the estimate."""
    if not ctx.settings.preflight:
        return
    for folder, free in _stores_with_less(ctx, estimate):
        needs = readable_size(estimate)
        shortage = f"{folder} has {readable_size(free)} free, and the image needs about {needs}."
        if free < estimate * UNPACKED_SHARE:
            raise HostError(shortage, f"{_make_room(ctx)} {_OVERRULE}")
        ctx.reporter.warn(shortage)


def full_disk_advice(ctx: Context) -> str | None:
    """For a failure that names no cause: on a full disk apt, for one, reports bad signatures."""
    for folder, free in _stores_with_less(ctx, GIB):
        return f"{folder} has only {readable_size(free)} free, which may be the cause. {_make_room(ctx)}"
    return None


def _stores_with_less(ctx: Context, wanted: int) -> Iterator[tuple[str, int]]:
    engine = ctx.engine_facts
    for folder in () if engine.remote or engine.desktop else filter(None, engine.store_dirs):
        free = ctx.machine.call(free_bytes, folder)
        if free is not None and free < wanted:
            yield folder, free


def _make_room(ctx: Context) -> str:
    return (
        f"Free some space (`rocmctl prune`, `{ctx.engine_facts.program} system df`), "
        "or move the engine's store to a larger disk."
    )


def check_downloads(ctx: Context, context: BuildContext, *, may_be_cached: bool) -> None:
    """The engine may have every layer of a stack that was built before, so then a dead host is a warning."""
    if not _checks_hosts(ctx):
        return
    proxies = _proxies(ctx)
    authorities = read_certificates(ctx.settings.ca_cert) if ctx.settings.ca_cert else None
    with ctx.reporter.activity("Checking the download hosts"):
        reasons = ctx.machine.call(try_hosts, [each.url for each in context.downloads], proxies, authorities)
    dead = [(each, reason) for each, reason in zip(context.downloads, reasons, strict=True) if reason]
    if not dead:
        return
    cause = "\n".join(dict.fromkeys(f"Cannot reach {_host(each)}: {reason}." for each, reason in dead))
    if may_be_cached:
        ctx.reporter.warn(cause)
    elif any("CERTIFICATE" in reason for _, reason in dead):
        raise HostError(cause, f"If a proxy or mirror has its own authority, add --ca-cert FILE. {_OVERRULE}")
    else:
        options = " ".join(dict.fromkeys(f"{each.mirror_option} URL" for each, _ in dead))
        raise HostError(cause, f"Name a mirror with {options}, or a proxy with --proxy URL. {_OVERRULE}")


def refuse_loopback(ctx: Context, context: BuildContext) -> None:
    """It answers here, but in a build step the same address is the step's own."""
    if not _checks_hosts(ctx) or ctx.settings.build_network == "host":
        return
    proxies = _proxies(ctx)
    urls = [each.url for each in context.downloads] + [proxies.get("http_proxy"), proxies.get("https_proxy")]
    for url in filter(None, urls):
        host = urlsplit(url if "://" in url else f"//{url}").hostname or ""
        if _is_loopback(host):
            raise UsageError(
                f"A mirror or proxy is on {host}, which a build step cannot reach from its own network.",
                "Add --build-network host.",
            )


def _checks_hosts(ctx: Context) -> bool:
    return ctx.settings.preflight and not ctx.engine_facts.remote


def _proxies(ctx: Context) -> dict[str, str]:
    return proxies_for(ctx.settings, ctx.machine.engine.configured_proxies, ctx.machine.variables)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _host(download: Download) -> str:
    return urlsplit(download.url).netloc.rpartition("@")[2]
