package lightgbm_spark.connect

import lightgbm_spark.ModelCalls
import lightgbm_spark.cluster.ClusterDoctor
import lightgbm_spark.loader.BuildInfo
import org.apache.spark.ml.Transformer
import org.apache.spark.ml.param.ParamMap
import org.apache.spark.sql.{DataFrame, Dataset}
import org.apache.spark.sql.types.{StringType, StructType}

/** Answers a Connect client's calls that concern no model, in the way of [[ModelCalls]]. */
private[lightgbm_spark] final class ServerCalls(override val uid: String) extends Transformer {
  def this() = this("")

  override def transform(call: Dataset[_]): DataFrame =
    call.schema.head.metadata.getString("method") match {
      case "doctor" => ModelCalls.asRows(ClusterDoctor.examine(call.sparkSession), call)
      // Every later release must answer this, so that a client can report a mismatched jar.
      case _ => ModelCalls.asRows(Seq(BuildInfo.main.version, BuildInfo.main.jar), call)
    }

  override def transformSchema(schema: StructType): StructType =
    new StructType().add("value", StringType)

  override def copy(extra: ParamMap): Transformer = this
}
