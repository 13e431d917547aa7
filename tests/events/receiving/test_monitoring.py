"""The health checks and the metrics of workers and publishers."""

import asyncio
import sqlite3
from contextlib import closing

import httpx
import pytest
from fastapi import FastAPI
from prometheus_client import CollectorRegistry
from prometheus_client.parser import text_string_to_metric_families

from strata_events import Outbox, Publisher
from strata_events.monitoring import Monitoring
from strata_events.testing import StubBroker
from tests.support.shop import DSN, Invoice, Order, orders
from tests.support.waiting import eventually


def samples(text):
    families = text_string_to_metric_families(text)
    return {
        (each.name, *sorted(each.labels.values())): each.value
        for family in families
        for each in family.samples
    }


def test_an_application_serves_the_health_and_the_metrics_of_its_worker_and_its_outbox(shop, tmp_path):
    async def handle(order: Order):
        assert order.number == 1

    db = sqlite3.connect(tmp_path / "shop.sqlite3")
    with db:
        Outbox(db).add(Invoice(number=1))
    worker, publisher = shop.worker(handle), Publisher(Outbox(db), DSN)
    (app := FastAPI()).mount("/ops", Monitoring(worker, publisher, registry=CollectorRegistry()))

    async def application():
        async with httpx.AsyncClient(
            transport=httpx.ASGITransport(app), base_url="http://shop/ops"
        ) as client:
            assert (await client.get("/health/ready")).status_code == 503
            async with worker:
                for envelope in orders(1, 1, 2):
                    broker.publish(envelope)
                await asyncio.to_thread(eventually, lambda: shop.notes.delays and publisher.is_ready)
                assert (await client.get("/health/live")).json() == {"ok": True}
                assert (await client.get("/health/ready")).status_code == 200
            assert (await client.get("/health/ready")).status_code == 503
            assert (await client.get("/other")).status_code == 404
            return samples((await client.get("/metrics")).text)

    with closing(db), StubBroker(worker) as broker:
        broker.unbind(Invoice)
        with publisher:
            metrics = asyncio.run(application())
    assert metrics["strata_worker_messages_total", "done", Order.type_name, "shop.orders"] == 2
    assert metrics["strata_worker_messages_total", "failed", Order.type_name, "shop.orders"] == 1
    assert metrics["strata_worker_messages_total", "failed", "other", "shop.orders"] == 0
    assert metrics["strata_worker_call_seconds_count", Order.type_name, "shop.orders"] == 3
    assert metrics["strata_outbox_waiting_messages", "outbox"] == 1
    assert metrics["strata_outbox_oldest_seconds", "outbox"] > 0


def metrics_of(monitoring):
    return samples(monitoring.answer("/metrics").body.decode())


def test_a_call_counts_in_every_bucket_that_it_fits(shop):
    def handle(order: Order): ...

    worker = shop.worker(handle)
    for seconds in (1, 400):
        worker.tally.add_duration(worker.handlers().all[0], seconds)
    metrics, labels = metrics_of(Monitoring(worker)), (Order.type_name, "shop.orders")
    buckets = [
        metrics["strata_worker_call_seconds_bucket", bound, *labels] for bound in ("0.5", "1.0", "+Inf")
    ]
    assert buckets == [0, 1, 2]
    assert metrics["strata_worker_call_seconds_sum", *labels] == 401


def test_every_scrape_reads_the_outbox_afresh_and_only_what_is_watched_is_listed(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.sqlite3")) as db:
        monitoring = Monitoring(Publisher(outbox := Outbox(db), DSN))
        for count in (1, 2):
            with db:
                outbox.add(Invoice(number=count))
            assert metrics_of(monitoring)["strata_outbox_waiting_messages", "outbox"] == count
        assert b"strata_worker" not in monitoring.answer("/metrics").body


def test_a_program_with_no_web_server_answers_on_a_port_until_the_block_ends(shop):
    with Monitoring(shop.worker()).listening(0) as port:
        live = httpx.get(address := f"http://127.0.0.1:{port}/health/live?probe=1")
        metrics = httpx.get(f"http://127.0.0.1:{port}/metrics")
    assert (live.status_code, live.headers["content-type"]) == (200, "application/json")
    assert "strata_outbox" not in metrics.text
    with pytest.raises(httpx.ConnectError):
        httpx.get(address)


def test_only_workers_and_publishers_can_be_watched(shop):
    with pytest.raises(TypeError, match="workers and publishers"):
        Monitoring([shop.worker()])
