import pytest


@pytest.fixture(scope="package", autouse=True)
def table_cache(tmp_path_factory):
    """Bodies are mapped once for all these tests, and never in the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVOSYNTH_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
        yield folder
