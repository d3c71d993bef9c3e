from functools import cache
from threading import Event

import pytest

from greenroom.core.models.local import LocalModel


@pytest.fixture(scope="session")
def folder_of(tmp_path_factory):
    from .tiny import save_model

    return cache(lambda family: save_model(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def load(folder_of, tmp_path_factory):
    @cache
    def generator(family, precision="fp32"):
        model = LocalModel(
            str(folder_of(family)), precision=precision, cache_dir=tmp_path_factory.mktemp("c")
        )
        model.load(Event())
        return model.generator

    return generator


@pytest.fixture(autouse=True)
def one_thread():
    """Matrices this small only lose by being shared out, and badly so on a busy machine."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
