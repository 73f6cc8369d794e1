"""`drivemixd schema`."""

import json


def schema() -> None:
    """Print the JSON Schema of the whole configuration, with [daemon] and [live]."""
    from drivemixd.config_schema import whole_config_schema

    print(json.dumps(whole_config_schema(), indent=2))
