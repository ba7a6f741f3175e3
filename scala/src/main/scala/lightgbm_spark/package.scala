import lightgbm_spark.persistence.SynapseML
import lightgbm_spark.training.ClusterDoctor
import org.apache.spark.ml.Transformer
import org.apache.spark.sql.SparkSession

package object lightgbm_spark {

  /** Says, for each executor, which devices it can train on, and why not the others. */
  def doctor(spark: SparkSession): String = ClusterDoctor.examine(spark)

  /** Opens a LightGBM model that SynapseML saved, or a PipelineModel with such models in it. */
  def loadSynapseML(path: String): Transformer = SynapseML.load(path, SparkSession.active)
}
