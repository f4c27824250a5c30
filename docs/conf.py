"""Sphinx settings. Build the site with `sphinx-build -W docs docs/_build`."""

import os

from skcausal_ling import __version__

project, release = "skcausal_ling", __version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
default_role = "py:obj"
html_show_copyright = False

# An example runs only if the variables that it needs are set: for real data, or for a large model.
NEEDS = {
    "SKCAUSAL_LING_DATA": "dative_study|dutch_|english_datives",
    "SKCAUSAL_LING_DOWNLOAD": "dutch_meaning",
}
SKIPPED = "".join(f"(?!.*({names}))" for key, names in NEEDS.items() if key not in os.environ)
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto_examples",
    "filename_pattern": f"^{SKIPPED}",
    "capture_repr": (),
    "download_all_examples": False,
    "write_computation_times": False,
}

napoleon_use_ivar = True
autodoc_typehints = "none"
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseEstimator,ClassifierMixin,RegressorMixin,TransformerMixin,"
    "ClusterMixin,OneToOneFeatureMixin,BaseException,Exception,tuple",
}
autodoc_inherit_docstrings = False


def skip_routing(app, what, name, obj, skip, options):
    """scikit-learn adds these methods, with links that only its own site resolves."""
    return True if name.endswith(("_request", "_routing", "set_output")) else None


def setup(app):
    app.connect("autodoc-skip-member", skip_routing)
