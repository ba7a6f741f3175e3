package lightgbm_spark.codegen

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Paths}

import lightgbm_spark.params.EstimatorParams
import lightgbm_spark.{LightGBMClassifier, LightGBMRanker, LightGBMRegressor}
import org.apache.spark.ml.param._

/** Writes the Python estimators from the Scala ones. The argument is the file to write. */
private[lightgbm_spark] object GeneratePython {
  private val Header =
    s"""${docstring("Generated from the Scala Params by project/build.py. Do not edit.")}
       |
       |from __future__ import annotations
       |
       |from pyspark import keyword_only
       |from pyspark.ml.param import Param, Params, TypeConverters
       |
       |from lightgbm_spark import _estimators
       |""".stripMargin

  def main(arguments: Array[String]): Unit = {
    val classes = Seq(
      estimator(new LightGBMClassifier, "Classifier", "for two or more classes"),
      estimator(new LightGBMRegressor, "Regressor", "for a numeric label"),
      estimator(new LightGBMRanker, "Ranker", "that order the rows of a query")
    )
    Files.write(Paths.get(arguments(0)), (Header +: classes).mkString("\n\n").getBytes(UTF_8))
  }

  private def estimator(stage: EstimatorParams, base: String, purpose: String): String = {
    val name = stage.getClass.getSimpleName
    // PySpark's base classes bring the Params that Spark's do.
    val declared = stage.declarations.map { case (param, _) => new PythonParam(stage, param) }
    val inherited = stage.params.toSeq.filterNot(param => declared.exists(_.name == param.name))
    val all = inherited.map(param => new PythonParam(stage, stage.getParam(param.name))) ++ declared

    val keywords = ("self" +: "*" +: all.map(_.keyword)).map(line => s"        $line,\n").mkString
    val defaults =
      declared.flatMap(param => param.default.map(value => s"            ${param.name}=$value,\n"))
    val doc = s"Gradient-boosted trees $purpose, grown on the device that `deviceType` names.\n\n" +
      s"    Parameters\n    ----------\n${all.map(_.docEntry).mkString}    "
    s"""class $name(_estimators.$base):
       |    ${docstring(doc)}
       |
       |    __module__ = "lightgbm_spark"
       |
       |${declared.map(_.declaration).mkString}
       |    @keyword_only
       |    def __init__(
       |$keywords    ) -> None:
       |        super().__init__()
       |        self._setDefault(
       |${defaults.mkString}        )
       |        self._set_keywords()
       |
       |    @keyword_only
       |    def setParams(
       |$keywords    ) -> $name:
       |        ${docstring("Sets the Params that are named, and leaves the others as they are.")}
       |        self._set_keywords()
       |        return self
       |${declared.map(_.accessors(name)).mkString}""".stripMargin
  }

  private def docstring(text: String) = "\"\"\"" + escaped(text) + "\"\"\""

  private def escaped(text: String) = text.replace("\\", "\\\\").replace("\"", "\\\"")

  private final class PythonParam(stage: Params, param: Param[Any]) {
    val name: String = param.name
    val default: Option[String] = stage.getDefault(param).map(literal)

    private val (annotation, converter) = (param: Param[_]) match {
      case _: IntParam => ("int", "toInt")
      case _: DoubleParam => ("float", "toFloat")
      case _: BooleanParam => ("bool", "toBoolean")
      case _: IntArrayParam => ("list[int]", "toListInt")
      case _: DoubleArrayParam => ("list[float]", "toListFloat")
      case _: StringArrayParam => ("list[str]", "toListString")
      case _ => ("str", "toString")
    }

    def keyword: String = s"$name: $annotation | None = ${default.getOrElse("None")}"

    def docEntry: String =
      s"    $name : $annotation, ${default.fold("optional")("default " + _)}\n        " +
        s"${param.doc}\n"

    def declaration: String =
      s"    $name: Param[$annotation] = Param(Params._dummy(), ${literal(name)}, " +
        s"${literal(param.doc)}, TypeConverters.$converter)\n"

    def accessors(owner: String): String =
      s"""
         |    def get${name.capitalize}(self) -> $annotation:
         |        ${docstring(param.doc)}
         |        return self.getOrDefault(self.$name)
         |
         |    def set${name.capitalize}(self, value: $annotation) -> $owner:
         |        ${docstring(param.doc)}
         |        return self._set($name=value)
         |""".stripMargin

    private def literal(value: Any): String = value match {
      case text: String => "\"" + escaped(text) + "\""
      case flag: Boolean => flag.toString.capitalize
      case values: Array[_] => values.map(literal).mkString("[", ", ", "]")
      case number => number.toString
    }
  }
}
