package lightgbm_spark.codegen

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Paths}

import org.scalatest.funsuite.AnyFunSuite

class GenerateReferenceSuite extends AnyFunSuite {
  test("docs/params.md is what the declarations give; `make format` writes it") {
    assert(
      new String(
        Files.readAllBytes(Paths.get("../docs/params.md")),
        UTF_8) == GenerateReference.page)
  }
}
