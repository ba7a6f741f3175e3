import sbt._

/**
 * Writes the Scala getter and setter of every declared Param, so that a declaration is all there is
 * to write. The declarations in `TreeParams.scala` give the trait `TreeParamsAccessors`.
 */
object ParamAccessors {
  private val Declaration = """val (\w+) =\s+declare\([^)]*\)\s*\.(?:optional)?(\w+)\(""".r
  private val Types = Map(
    "int" -> "Int",
    "double" -> "Double",
    "boolean" -> "Boolean",
    "string" -> "String",
    "ints" -> "Array[Int]",
    "doubles" -> "Array[Double]",
    "strings" -> "Array[String]",
    "bytes" -> "Array[Byte]",
    "objective" -> "lightgbm_spark.FObjTrait"
  )

  def generate(declarations: File, out: File): Seq[File] =
    (declarations * "*Params.scala").get.flatMap { source =>
      val accessors = Declaration.findAllMatchIn(IO.read(source)).toList.map { found =>
        val (name, valueType) = (found.group(1), Types(found.group(2).toLowerCase))
        s"""  final def get${name.capitalize}: $valueType = getOrDefault($name)
           |  final def set${name.capitalize}(value: $valueType): this.type = set($name, value)
           |""".stripMargin
      }
      if (accessors.isEmpty) None
      else {
        val target = out / s"${source.base}Accessors.scala"
        val header =
          s"private[params] trait ${target.base} extends Declarations { this: ${source.base} =>"
        IO.write(
          target,
          s"package lightgbm_spark.params\n\n$header\n${accessors.mkString("\n")}}\n")
        Some(target)
      }
    }
}
