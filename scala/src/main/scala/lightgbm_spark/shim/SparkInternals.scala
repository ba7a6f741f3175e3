package lightgbm_spark.shim

import java.nio.charset.StandardCharsets.ISO_8859_1

import scala.reflect.{ClassTag, classTag}
import scala.util.Try

import lightgbm_spark.util.refuse
import org.apache.commons.lang3.reflect.MethodUtils
import org.apache.hadoop.conf.Configuration
import org.apache.spark.ml.{PipelineModel, Transformer}
import org.apache.spark.ml.param.Param
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute
import org.apache.spark.sql.types.{DataType, StructField}
import org.apache.spark.unsafe.types.UTF8String

/** Small things that Spark has no public API for, or that differ between its versions. */
private[lightgbm_spark] object SparkInternals {

  /** With the session's settings, where users keep the credentials of object stores. */
  def hadoopConfiguration(spark: SparkSession): Configuration = spark.sessionState.newHadoopConf()

  /** The parts of a name such as ``a.`b.c` ``. */
  def partsOfName(name: String): List[String] = UnresolvedAttribute.parseAttributeName(name).toList

  /** Spark shows a CHAR column as a string, and keeps its type in the metadata. */
  def isChar(field: StructField): Boolean = {
    val key = "__CHAR_VARCHAR_TYPE_STRING"
    (if (field.metadata.contains(key)) field.metadata.getString(key) else field.dataType.typeName)
      .startsWith("char(")
  }

  /** None for a type without one, and for strings that compare by their bytes. */
  def collationName(dataType: DataType): Option[String] =
    " collate (\\S+)".r.findFirstMatchIn(dataType.typeName).map(_.group(1).split('.').last)

  /** Strings that a collation of Spark 4 takes for equal get equal keys. */
  def collationKey(name: String): String => String = {
    val factory = Try(Class.forName("org.apache.spark.sql.catalyst.util.CollationFactory"))
      .getOrElse(refuse(s"The model compares strings as $name, which needs Spark 4."))
    val id = factory.getMethod("collationNameToId", classOf[String]).invoke(null, name)
    val key = factory.getMethod("getCollationKeyBytes", classOf[UTF8String], classOf[Int])
    text =>
      new String(
        key.invoke(null, UTF8String.fromString(text), id).asInstanceOf[Array[Byte]],
        ISO_8859_1)
  }

  /** Its constructor is not public, and `Pipeline.fit` would want the columns of its stages. */
  def pipelineModel(uid: String, stages: Array[Transformer]): PipelineModel =
    classOf[PipelineModel].getConstructor(classOf[String], stages.getClass).newInstance(uid, stages)

  /** In Spark 4.0.0 alone, this constructor also takes a ClassTag. So do not subclass Param. */
  def newParam[A: ClassTag](
      uid: String,
      name: String,
      doc: String,
      test: A => Boolean): Param[A] = {
    val types = Seq.fill(3)(classOf[String]) :+ classOf[A => Boolean]
    try classOf[Param[A]].getConstructor(types: _*).newInstance(uid, name, doc, test)
    catch {
      case _: NoSuchMethodException =>
        val constructor = classOf[Param[A]].getConstructor(types :+ classOf[ClassTag[A]]: _*)
        constructor.newInstance(uid, name, doc, test, classTag[A])
    }
  }

  /** Calls a method that Scala's compiler would not let us see. */
  private[shim] def call(target: AnyRef, method: String, arguments: AnyRef*): AnyRef = {
    val types = arguments.map(_.getClass).toArray[Class[_]]
    MethodUtils.invokeMethod(target, method, arguments.toArray, types)
  }
}
