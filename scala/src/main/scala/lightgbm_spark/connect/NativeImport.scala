package lightgbm_spark.connect

import lightgbm_spark.ModelCompanion
import lightgbm_spark.storage.NativeModelFile
import org.apache.spark.ml.{Estimator, Model}
import org.apache.spark.ml.param.ParamMap
import org.apache.spark.sql.Dataset
import org.apache.spark.sql.types.StructType

/**
 * Runs `loadNativeModelFromString` and `loadNativeModelFromFile` for a Spark Connect client. It is
 * an Estimator because the server keeps only the models that it has fitted or read from a save.
 */
private[lightgbm_spark] final class NativeImport[M <: Model[M]](override val uid: String)
    extends Estimator[M] {
  def this() = this("")

  override def fit(call: Dataset[_]): M = {
    val request = call.select("kind", "source", "isFile").head()
    val source = request.getString(1)
    val text =
      if (request.getBoolean(2)) NativeModelFile.read(source, call.sparkSession) else source
    val kind = ModelCompanion.all.find(_.name == request.getString(0)).get
    kind.ofText(uid, text).asInstanceOf[M]
  }

  override def transformSchema(schema: StructType): StructType = schema

  override def copy(extra: ParamMap): Estimator[M] = this
}
