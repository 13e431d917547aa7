"""The commands that run and retire workers: `work` and `retire`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from strata_events.amqp.dsn import COMPOSE_DSN, DSN_VARIABLE, Dsn
from strata_events.cli.loading import load_workers
from strata_events.cli.service import service, service_options
from strata_events.transport import Topology, check_worker_name

if TYPE_CHECKING:
    from strata_events.receiving.worker import Worker


@click.command()
@click.argument("references", nargs=-1, required=True, metavar="MODULE:WORKER...")
@click.option("--until-empty", is_flag=True, help="Stop when the queues are empty, and wait for no outage.")
@service_options
def work(references: tuple[str, ...], until_empty: bool, **options: Any) -> None:
    """Run workers until SIGTERM or Ctrl+C, and then finish what is in hand.

    MODULE is a module's name or a file. If DJANGO_SETTINGS_MODULE is set, Django is set up first.
    """
    workers = load_workers(references)
    with service(*workers, **options):
        if len(workers) == 1:
            workers[0].run(until_empty=until_empty)
        else:
            _run_together(workers, until_empty)


def _run_together(workers: "Sequence[Worker]", until_empty: bool) -> None:
    """Run workers on one event loop, as a shared async engine or client needs. An error in one stops all."""
    import asyncio

    from strata_events.event_loops import run_on_a_new_loop
    from strata_events.signals import on_termination

    def stop() -> None:
        for worker in workers:
            worker.stop()

    async def serve() -> None:
        tasks = [asyncio.create_task(worker.serve(until_empty=until_empty)) for worker in workers]
        await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
        stop()
        for result in await asyncio.gather(*tasks, return_exceptions=True):
            if result:
                raise result

    with on_termination(stop):
        run_on_a_new_loop(serve())


@click.command()
@click.argument("worker", type=check_worker_name)
@click.option("--type", "types", multiple=True, help="End only the subscription to this type or routing key.")
@click.option(
    "--into", "successor", type=check_worker_name, metavar="WORKER", help="Give what is left to this one."
)
@click.option("--discard", is_flag=True, help="Delete what is left.")
@click.option("--dsn", envvar=DSN_VARIABLE, show_envvar=True, default=COMPOSE_DSN, help="The broker.")
def retire(worker: str, types: tuple[str, ...], successor: str | None, discard: bool, dsn: str) -> None:
    """Delete the queues of a worker that has stopped, if they are empty, or unsubscribe it from a type.

    WORKER is the name given to Worker(). A process that still has a handler for a type subscribes again.
    """
    from strata_events.amqp import retiring

    if bool(types) + bool(successor) + discard > 1 or successor == worker:
        raise click.UsageError(
            "Give at most one of --type, --discard, and --into with another worker's name."
        )
    topology = Topology((address := Dsn.parse_broker(dsn)).exchange, worker)
    if types:
        consumers = retiring.unsubscribe(address, topology, [each.strip() for each in types])
        click.echo(
            f"Removed any binding of {topology.queue} to {' or '.join(map(repr, types))}. RabbitMQ does not "
            "say whether there was one, so check the spelling. Messages that are queued already stay."
        )
        if consumers:
            click.echo("The worker is running. A process that still has the handler will subscribe again.")
    else:
        for name in retiring.retire(address, topology, successor=successor, discard=discard):
            click.echo(f"Deleted {name}.")
