import subprocess
import sys

import pytest

from wekabridge.tables.options import TableOptions
from wekabridge.utils.errors import ParameterError

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "options",
    [
        *({"decimal": ";"}, {"date_order": "ydm"}, {"label_order": "size"}, {"header_row": -1}, {"first_year": 24}),
        *({"encoding": "hex"}, {"delimiter": "comma"}, {"quote": "curly"}, {"skip_rows": "0"}),
    ],
)
def test_invalid_option_is_rejected_at_construction(raises, options):
    with raises(ParameterError, min(options), parameter=min(options)):
        TableOptions(**options)


def test_options_import_no_data_library():
    code = "import sys, wekabridge.tables.options; assert not {'numpy', 'polars', 'pyarrow'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
