"""Gives the service a database of the tests' own, before it is imported."""

import os

os.environ["DATABASE_URL"] = os.environ["TEST_DATABASE_URL"]
os.environ["EVENT_TRANSPORT_DSN"] = "amqp://broker.example/%2f/shop.events"
