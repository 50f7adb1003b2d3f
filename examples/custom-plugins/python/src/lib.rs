//! hedgerow's Python extension module, with the example's plugins. Mentioning a crate links it.

use hedgerow_custom as _;
use hedgerow_python as _;
