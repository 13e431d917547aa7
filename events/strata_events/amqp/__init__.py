"""The only code that speaks to RabbitMQ."""
