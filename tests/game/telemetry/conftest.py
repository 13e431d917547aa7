import pytest

from tests.support.device import Device


@pytest.fixture
def phone(home):
    """A device that has introduced itself, at a server that has been asked nothing since."""
    phone = Device(home)
    phone.sharing.turn_on(send_earlier=True), phone.run()
    phone.server.requests.clear()
    return phone
