"""Gets an image onto the engine, by a pull or a build, and off it by a push."""

import re
from dataclasses import replace
from urllib.parse import unquote

from rocmctl.build import preflight
from rocmctl.build.image_choice import ImageChoice
from rocmctl.build.output import BuildLog, EngineProgress, step_title
from rocmctl.core import labels
from rocmctl.core.errors import EngineError
from rocmctl.core.image_reference import ImageReference
from rocmctl.core.secrets import remember_secrets
from rocmctl.engine import images
from rocmctl.engine.build import BuildFailedError, BuildRequest, build
from rocmctl.engine.connection import RefusedError
from rocmctl.engine.events import Event
from rocmctl.engine.facts import ImageFacts
from rocmctl.explain.causes import fixes_for
from rocmctl.image.context import BuildContext
from rocmctl.machine.context import Context

SHOWN_LINES = 25
_PASSWORD = re.compile(r":([^:/@\s]+)@|\bpassword \"?([^\s\"]+)")
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")


def get_image(
    ctx: Context, choice: ImageChoice, *, no_cache: bool = False, gzip: bool = False, scans: bool = True
) -> ImageChoice:
    """The same choice, now present on the engine."""
    resolution = choice.resolution
    if resolution and choice.context and choice.source == "build":
        for warning in resolution.stack.build_warnings:
            ctx.reporter.warn(warning)
        image = _build(ctx, resolution.stack.name, choice.context, no_cache, gzip)
        if scans and choice.context.adds_packages:
            from rocmctl.build import scan

            scan.warn_of(ctx, scan.scan_image(ctx, image.id))
    elif choice.source == "pull":
        if official := choice.official or (resolution and resolution.prebuilt):
            preflight.check_disk(ctx, official.disk_bytes)
        image = pull(ctx, choice.reference)
    else:
        return choice
    return replace(choice, source="present", facts=image)


def pull(ctx: Context, reference: str) -> ImageFacts:
    try:
        with ctx.reporter.activity(f"Pulling {reference}") as activity:
            progress = EngineProgress(ctx.reporter, activity)
            return images.pull(ctx.machine.engine, reference, progress, warn=ctx.reporter.warn)
    except RefusedError as error:
        general = "Check the name, and that the engine can reach the registry."
        if not ImageReference.parse(reference).familiar.registry:
            general += " --mirror-registry HOST names another."
        raise EngineError(error.cause, fixes_for(error.reason) or general) from error


def push(ctx: Context, name: str) -> str | None:
    """Returns the digest."""
    try:
        with ctx.reporter.activity(f"Pushing {name}") as activity:
            return images.push(ctx.machine.engine, name, EngineProgress(ctx.reporter, activity))
    except RefusedError as error:
        login = f"{ctx.engine_facts.program} login {ImageReference.parse(name).familiar.registry}".strip()
        refused = re.search(
            r"denied|unauthorized|authentication|authorization|basic auth", error.reason, re.I
        )
        advice = (
            login if refused else fixes_for(error.reason),
            "The image is kept, so the next try only pushes.",
        )
        raise EngineError(error.cause, "\n".join(filter(None, advice))) from error


def _build(ctx: Context, stack: str, context: BuildContext, no_cache: bool, gzip: bool) -> ImageFacts:
    engine = ctx.machine.engine
    _remember_passwords(context)
    for notice in context.notices:
        ctx.reporter.say(notice)
    # An edit to copied code keeps the tag.
    may_be_edit = bool(not no_cache and ctx.settings.copy and images.inspect(engine, context.tag))
    built_before = may_be_edit or bool(not no_cache and images.list_images(engine, f"{labels.STACK}={stack}"))
    # Layers that the engine already has need no room.
    preflight.check_disk(ctx, context.disk_bytes // 10 if built_before else context.disk_bytes)
    preflight.refuse_loopback(ctx, context)
    # An edit seldom downloads anything, so it waits for the hosts only if it fails.
    if not may_be_edit:
        preflight.check_downloads(ctx, context, may_be_cached=built_before)
    bases = [images.inspect(engine, reference) or pull(ctx, reference) for reference in context.images]
    request = BuildRequest(
        archive=context.archive(),
        tag=context.tag,
        arguments=context.build_args,
        labels={
            labels.CONTEXT: context.digest,
            labels.BASES: ",".join(base.id for base in bases),
            labels.BUILT_BY: str(ctx.machine.account.uid),
        },
        network=ctx.settings.build_network,
        no_cache=no_cache,
        gzip=gzip,
    )
    log = BuildLog()
    try:
        return _with_progress(ctx, request, log)
    except BuildFailedError as error:
        log.record_failure(error.message)
        if may_be_edit:
            preflight.check_downloads(ctx, context, may_be_cached=True)
        raise _explained(ctx, error, log) from error


def _with_progress(ctx: Context, request: BuildRequest, log: BuildLog) -> ImageFacts:
    with ctx.reporter.activity(f"Building {request.tag}") as activity:
        progress = EngineProgress(ctx.reporter, activity)

        def listen(event: Event) -> None:
            log(event)
            progress(event)

        return build(ctx.machine.engine, request, listen)


def _remember_passwords(context: BuildContext) -> None:
    """A step may print one outside its URL, where nothing else would recognise it."""
    proxies = [value for name, value in context.build_args.items() if name.endswith("_proxy")]
    text = "\n".join([*proxies, *(content.decode() for content in context.secret_files.values())])
    words = ["".join(groups) for groups in _PASSWORD.findall(text)]
    remember_secrets(("PASSWORD", form) for word in words for form in (word, unquote(word)))


def _explained(ctx: Context, error: BuildFailedError, log: BuildLog) -> EngineError:
    where = f" at {step_title(error.step)}" if error.step else ""
    ending = [_ESCAPES.sub("", line) for line in error.output.strip().splitlines()[-SHOWN_LINES:]]
    verdict = error.message if error.exit_code is None else f"The step ended with status {error.exit_code}."
    advice = (
        fixes_for(f"{error.output}\n{error.message}"),
        None if "no space left" in error.reason.lower() else preflight.full_disk_advice(ctx),
        log.path and f"The full log is {log.path}",
    )
    return EngineError(
        "\n".join([f"The build failed{where}:", *(f"  | {line}" for line in ending), verdict]),
        "\n".join(filter(None, advice)),
    )
