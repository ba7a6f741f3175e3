package lightgbm_spark.codegen

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Paths}

import lightgbm_spark.{LightGBMClassifier, LightGBMRanker, LightGBMRankerModel, LightGBMRegressor}
import lightgbm_spark.config.XGBoostNames
import lightgbm_spark.params.{Declarations, EstimatorParams}
import lightgbm_spark.util.Json
import org.apache.spark.ml.param._

/** Writes the Python estimators and the models' Params. The argument is the package's folder. */
private[lightgbm_spark] object GeneratePython {
  private val Header =
    s"""${docstring("Generated from the Scala Params by project/build.py. Do not edit.")}
       |
       |from __future__ import annotations
       |
       |from typing import Any
       |
       |from pyspark.ml.param import Param, Params, TypeConverters
       |""".stripMargin

  private val EstimatorImports =
    s"""from lightgbm_spark import _estimators
       |from lightgbm_spark._keywords import keywords_with_advice
       |
       |keyword_only = keywords_with_advice(${Json.obj(XGBoostNames.Parameters.toSeq.sorted: _*)})
       |""".stripMargin

  def main(arguments: Array[String]): Unit = {
    val classes = Seq(
      estimator(new LightGBMClassifier, "Classifier", "for two or more classes"),
      estimator(new LightGBMRegressor, "Regressor", "for a numeric label"),
      estimator(new LightGBMRanker, "Ranker", "that order the rows of a query")
    )
    def write(file: String, parts: Seq[String]) =
      Files.write(Paths.get(arguments(0), file), parts.mkString("\n\n").getBytes(UTF_8))
    write("_generated.py", s"$Header\n$EstimatorImports" +: classes)
    write("_generated_model.py", Seq(Header, modelParams(new LightGBMRankerModel("model", null))))
  }

  private def modelParams(stage: Declarations): String = {
    val declared = stage.declarations.map { case (param, _) => new PythonParam(stage, param) }
    s"""from typing import TypeVar
       |
       |M = TypeVar("M", bound="ModelParams")
       |
       |
       |class ModelParams(Params):
       |${declared.map(_.declaration).mkString}
       |    def __init__(self) -> None:
       |        super().__init__()
       |        self._setDefault(
       |${declared.map(_.defaultEntry).mkString}        )
       |${declared.map(_.accessors("self: M", "M")).mkString}""".stripMargin
  }

  private def estimator(stage: EstimatorParams, base: String, purpose: String): String = {
    val name = stage.getClass.getSimpleName
    // The Params that Scala inherits from Spark need no declaration, since Python inherits them.
    val declared = stage.declarations.map { case (param, _) => new PythonParam(stage, param) }
    val inherited = stage.params.toSeq.filterNot(param => declared.exists(_.name == param.name))
    val all = inherited.map(param => new PythonParam(stage, stage.getParam(param.name))) ++ declared

    val keywords = ("self" +: "*" +: all.map(_.keyword)).map(line => s"        $line,\n").mkString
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
       |${declared.map(_.defaultEntry).mkString}        )
       |        self._set_keywords()
       |
       |    @keyword_only
       |    def setParams(
       |$keywords    ) -> $name:
       |        ${docstring("Sets the Params that are named, and leaves the others as they are.")}
       |        self._set_keywords()
       |        return self
       |${declared.map(_.accessors("self", name)).mkString}""".stripMargin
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
      case _ if name == "referenceDataset" => ("bytes", "identity")
      case _ if name == "fobj" => ("Any", "identity")
      case _ => ("str", "toString")
    }

    def keyword: String = s"$name: $annotation | None = ${default.getOrElse("None")}"

    def defaultEntry: String = default.fold("")(value => s"            $name=$value,\n")

    def docEntry: String =
      s"    $name : $annotation, ${default.fold("optional")("default " + _)}\n        " +
        s"${param.doc}\n"

    def declaration: String =
      s"    $name: Param[$annotation] = Param(Params._dummy(), ${literal(name)}, " +
        s"${literal(param.doc)}, TypeConverters.$converter)\n"

    def accessors(self: String, owner: String): String =
      s"""
         |    def get${name.capitalize}(self) -> $annotation:
         |        ${docstring(param.doc)}
         |        return self.getOrDefault(self.$name)
         |
         |    def set${name.capitalize}($self, value: $annotation) -> $owner:
         |        ${docstring(param.doc)}
         |        return self._set($name=value)
         |""".stripMargin

    private def literal(value: Any): String = value match {
      case text: String => "\"" + escaped(text) + "\""
      case flag: Boolean => flag.toString.capitalize
      case _: Array[Byte] => "b''"
      case values: Array[_] => values.map(literal).mkString("[", ", ", "]")
      case number => number.toString
    }
  }
}
