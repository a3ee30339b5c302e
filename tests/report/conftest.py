from tests.stores.exports.conftest import made  # noqa: F401
