import lightgbm_spark.training.ClusterDoctor
import org.apache.spark.sql.SparkSession

package object lightgbm_spark {

  /** Says, for each executor, which devices it can train on, and why not the others. */
  def doctor(spark: SparkSession): String = ClusterDoctor.examine(spark)
}
