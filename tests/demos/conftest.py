import pytest

import nn


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    # No request can be made to these, so a lesson that lacks its data cannot download it.
    monkeypatch.setattr(nn.data.images, "SOURCES", dict.fromkeys(nn.data.images.SOURCES, "none://"))
