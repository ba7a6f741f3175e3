package lightgbm_spark.config

import com.fasterxml.jackson.databind.ObjectMapper
import lightgbm_spark.TestSpark
import org.scalatest.funsuite.AnyFunSuite

class ParametersSuite extends AnyFunSuite {
  test("our table has exactly the parameters and aliases of the bundled LightGBM") {
    val theirs = new ObjectMapper().readTree(TestSpark.bundled.library.parameterAliases)
    assert(theirs.size == Parameters.all.size)
    for (parameter <- Parameters.all) {
      val aliases = theirs.required(parameter.key)
      assert(
        Seq.tabulate(aliases.size)(aliases.get(_).asText).toSet == parameter.aliases.toSet,
        parameter.key)
    }
  }
}
