import lightgbm_spark.cluster.ClusterDoctor
import lightgbm_spark.persistence.SynapseML
import org.apache.spark.ml.Transformer
import org.apache.spark.sql.SparkSession

package object lightgbm_spark {

  /** Reports, for each executor, which devices it can train on, and why it cannot use others. */
  def doctor(spark: SparkSession): String = ClusterDoctor.examine(spark)

  /** Opens a LightGBM model that SynapseML saved, or a PipelineModel with such models in it. */
  def loadSynapseML(path: String): Transformer = {
    val models = ModelCompanion.all.map(kind => kind.name -> (kind.create(_, _)))
    new SynapseML(SparkSession.active, models.toMap).load(path)
  }
}
