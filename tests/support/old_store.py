from alembic import command, config
from sqlalchemy import MetaData


def make_tables_of_1_0(connection):
    """Returns them by name."""
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "strata_stats.store.engine:migrations")
    command.upgrade(settings, "0001")
    (metadata := MetaData()).reflect(connection)
    return metadata.tables
