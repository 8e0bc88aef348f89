"""Components and figures as JSON, in one pass.

Plotly's encoder walks every value in Python. It also looks into other libraries that are among the
loaded modules, and fails if a job's thread is halfway through importing one.
"""

from typing import Any

import numpy as np
import orjson


def to_json(value: Any) -> str:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    # Dash also writes JSON into a script element, which "</script>" would end.
    return orjson.dumps(value, default=_plain, option=options).replace(b"<", b"\\u003c").decode()


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value.to_plotly_json()
