"""How rocmctl's containers are labelled and found, including those that span several hosts."""

import contextlib
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rocmctl.core import labels
from rocmctl.core.errors import UsageError
from rocmctl.core.spec import ContainerSpec
from rocmctl.engine import containers
from rocmctl.engine.facts import ContainerFacts
from rocmctl.machine.context import Context
from rocmctl.settings.remote import check_destination


def marked(ctx: Context, spec: ContainerSpec, role: str) -> ContainerSpec:
    """Labels it as this user's, and names it if it has no name."""
    token = secrets.token_hex(8)
    marks = {
        labels.FORMAT: labels.FORMAT_VERSION,
        labels.CONTAINER: token,
        labels.OWNER: str(ctx.machine.account.uid),
        labels.OWNER_NAME: ctx.machine.account.name,
        labels.ROLE: role,
    }
    return replace(spec, name=spec.name or f"rocmctl-{role}-{token[:6]}", labels={**spec.labels, **marks})


def is_rocmctls(ctx: Context, container: ContainerFacts) -> bool:
    """A container inherits the labels of an image committed from one of ours, token and all."""
    token = container.labels.get(labels.CONTAINER)
    if not token:
        return False
    from rocmctl.engine import images

    image = images.inspect(ctx.machine.engine, container.image_id)
    return image is None or image.labels.get(labels.CONTAINER) != token


def is_callers(ctx: Context, container: ContainerFacts) -> bool:
    return container.labels.get(labels.OWNER) == str(ctx.machine.account.uid)


def list_owned(ctx: Context, *, anyones: bool = False) -> list[ContainerFacts]:
    """Newest first, running or not."""
    listed = containers.list_containers(ctx.machine.engine, labels.CONTAINER)
    return [each for each in listed if (anyones or is_callers(ctx, each)) and is_rocmctls(ctx, each)]


def find_owned(ctx: Context, name: str | None, *, anyones: bool = False) -> ContainerFacts:
    """With no name: the only one, or else the only one that runs."""
    owned = list_owned(ctx, anyones=anyones or name is not None)
    if name is not None:
        return _by_name(ctx, owned, name, anyones)
    candidates = [each for each in owned if each.running] or owned
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise NoSuchContainerError("You have no rocmctl container.", "`rocmctl up` starts one.")
    raise UsageError(
        "You have several rocmctl containers.", "Name one: " + ", ".join(each.name for each in candidates)
    )


class NoSuchContainerError(UsageError):
    pass


def _by_name(ctx: Context, owned: list[ContainerFacts], name: str, anyones: bool) -> ContainerFacts:
    by_id = [each for each in owned if len(name) >= 4 and each.id.startswith(name)]
    found = next((each for each in owned if each.name == name), by_id[0] if len(by_id) == 1 else None)
    if found is None:
        raise NoSuchContainerError(f"rocmctl made no container named {name}.", "`rocmctl ps` lists them.")
    if not (anyones or is_callers(ctx, found)):
        owner = found.labels.get(labels.OWNER_NAME) or f"uid {found.labels.get(labels.OWNER)}"
        raise UsageError(f"{found.name} belongs to {owner}.", "Add --all to act on it anyway.")
    return found


def hosts_of(container: ContainerFacts) -> list[str]:
    """By rank, as they were named to `up`. A label is never reason enough to log in anywhere."""
    with contextlib.suppress(KeyError, ValueError):
        return [check_destination(host) for host in container.labels[labels.HOSTS].split(",")]
    return []


def rank_of(container: ContainerFacts) -> int | None:
    rank = container.labels.get(labels.RANK, "")
    return int(rank) if rank.isdecimal() and int(rank) < len(hosts_of(container)) else None


def hosts_left_out(found: Sequence[ContainerFacts], asked: Iterable[Context]) -> list[str]:
    """Those that should hold the rest of these containers' groups, and were not asked."""
    seen = {(each.labels.get(labels.GROUP), rank_of(each)) for each in found}
    names = {ctx.machine.name for ctx in asked}
    return list(
        dict.fromkeys(
            host
            for each in found
            for rank, host in enumerate(hosts_of(each))
            if (each.labels.get(labels.GROUP), rank) not in seen and host not in names
        )
    )
