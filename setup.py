from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

HOOK = "import bertmasker_plugin._compat as compat; compat.install()\n"

# allennlp's own pins cannot be met on a current Python, so it is installed with --no-deps and
# what it imports is declared here.
ALLENNLP_IMPORTS = [
    "base58",
    "cached-path>=1.1.3",
    "dill",
    "h5py",
    "jsonnet>=0.19",
    "lmdb",
    "more-itertools",
    "pytest",
    "requests",
    "scikit-learn",
    "scipy",
    "spacy",
    "tensorboardX",
    "termcolor",
]


class BuildWithHook(build_py):
    """Adds the .pth file that installs the import hook, in editable installs too."""

    def run(self) -> None:
        super().run()
        editable = getattr(self, "editable_mode", False)
        root = self.get_finalized_command("install").install_lib if editable else self.build_lib
        Path(root, "bertmasker_plugin.pth").write_text(HOOK)


setup(
    name="bertmasker_plugin",
    version="0.4.0",
    description="BertMasker for AllenNLP: multi-domain sentiment by masking domain words",
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=[*find_packages(include=["bertmasker_plugin*"]), "bertmasker_plugin.training_config"],
    package_dir={"bertmasker_plugin.training_config": "training_config"},
    package_data={
        "bertmasker_plugin": ["py.typed"],
        "bertmasker_plugin.text": ["anchors.tsv"],
        "bertmasker_plugin.insights.pages": ["templates/*"],
        "bertmasker_plugin.experiments": ["paper.json"],
        "bertmasker_plugin.data": ["*.sha256", "samples/*"],
        "bertmasker_plugin.training_config": ["*sonnet", "*.json", "*/*sonnet"],
    },
    install_requires=[
        "chardet>=7.7",
        "dateparser",
        "defusedxml",
        "filelock>=3.11",
        "flask",
        "ftfy",
        "httpx",
        "jinja2",
        "matplotlib>=3.6",
        "nltk>=3.6.5",
        "numpy",
        "openpyxl>=3.1,<4",
        "py3langid",
        "regex",
        "tabulate",
        "textblob",
        "tokenizers<1",
        "torch>=1.12",
        "tqdm",
        "transformers>=4.20",
        "vaderSentiment",
        "waitress",
        "wordcloud",
        *ALLENNLP_IMPORTS,
    ],
    extras_require={
        # What allennlp-models imports; it too is installed with --no-deps.
        # py-rouge imports pkg_resources, which setuptools 81 and later may lack.
        "models": ["conllu", "py-rouge", "setuptools<81", "word2number"],
        "export": ["onnx", "onnxruntime", "onnxscript"],
        "pandas": ["pandas", "scipy"],
        "parquet": ["pyarrow"],
        "dev": [
            "accelerate",
            "build",
            "hypothesis",
            "import-linter",
            "mypy",
            "pandas",
            "playwright",
            "pyarrow",
            "pytest-xdist",
            "ruff",
        ],
    },
    entry_points={"console_scripts": ["bertmasker = bertmasker_plugin.commands:main"]},
    cmdclass={"build_py": BuildWithHook},
)
