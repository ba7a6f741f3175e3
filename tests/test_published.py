"""What `make publish-local` has published. `make examples` has compiled against it."""

import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from lightgbm_spark import __version__

PUBLISHED = Path.home() / ".ivy2" / "local" / "lightgbm-spark"


def dependencies(artifact):
    pom = ElementTree.parse(PUBLISHED / artifact / __version__ / "poms" / f"{artifact}.pom")
    facts = ["groupId", "artifactId", "version", "licenses/{*}license/{*}name"]
    expected = ["lightgbm-spark", artifact, __version__, "MIT"]
    assert [pom.findtext(f"{{*}}{name}") for name in facts] == expected
    return {
        entry.findtext("{*}artifactId"): entry.findtext("{*}scope", "compile")
        for entry in pom.iterfind(".//{*}dependency")
        if entry.findtext("{*}scope") != "test"
    }


@pytest.mark.parametrize("scala", ["2.12", "2.13"])
def test_the_poms_bring_the_loader_and_jna_but_not_spark(scala):
    loader = f"lightgbm-spark-native-loader_{scala}"
    assert dependencies(f"lightgbm-spark_{scala}") == {
        "scala-library": "compile",
        loader: "compile",
        f"spark-mllib_{scala}": "provided",
    }
    expected = {"scala-library": "compile", "jna": "compile", "slf4j-api": "provided"}
    assert dependencies(loader) == expected


@pytest.mark.parametrize(
    ("artifact", "source"),
    [("lightgbm-spark", "LightGBMRanker"), ("lightgbm-spark-native-loader", "loader/binding/CApi")],
)
def test_the_sources_are_published(artifact, source):
    (jar,) = (PUBLISHED / f"{artifact}_2.13" / __version__).glob("srcs/*-sources.jar")
    with zipfile.ZipFile(jar) as sources:
        assert f"lightgbm_spark/{source}.scala" in sources.namelist()
