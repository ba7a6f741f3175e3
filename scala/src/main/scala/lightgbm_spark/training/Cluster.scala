package lightgbm_spark.training

import scala.reflect.ClassTag

import lightgbm_spark.loader._
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.SparkSession

/**
 * What the driver tells the tasks that call LightGBM.
 *
 * @param version of the driver's jar
 * @param cores of one executor, where Spark's configuration says
 */
private[lightgbm_spark] final case class Cluster(
    version: String,
    libraryPath: Option[String],
    cores: Option[Int]) {

  /**
   * Runs `body` in a task, on the one partition of `input`. A failure that a retry would only
   * repeat is thrown on the driver with its own message, not within a SparkException.
   */
  def run[A: ClassTag, B: ClassTag](input: RDD[A])(body: (Executor, Iterator[A]) => B): B = {
    val outcomes = input.mapPartitions { items =>
      val outcome: Either[RuntimeException, B] =
        try {
          BuildInfo.main.requireVersion(version, "the driver's jar")
          Right(body(new Executor(this), items))
        } catch {
          case error: NativeError =>
            Left(
              new IllegalArgumentException(
                s"LightGBM failed on ${Executor.place}: ${error.getMessage}",
                error))
          case error: IllegalArgumentException => Left(error)
          case error: StaleFile =>
            Left(new IllegalStateException(s"On ${Executor.place}: ${error.getMessage}"))
        }
      Iterator(outcome)
    }
    outcomes.collect().head.fold(error => throw error, identity)
  }
}

private[lightgbm_spark] object Cluster {
  val LibraryPathKey = "spark.lightgbm.nativeLibPath"
  private val LocalThreads = """local\[(\d+).*""".r

  def of(spark: SparkSession): Cluster = {
    val context = spark.sparkContext
    val cores = context.master match {
      case "local" => Some(1)
      case LocalThreads(threads) => Some(threads.toInt)
      case _ => context.getConf.getOption("spark.executor.cores").map(_.trim.toInt)
    }
    // In local mode Spark starts no process to which it could give executorEnv.
    val path = spark.conf
      .getOption(LibraryPathKey)
      .orElse(context.getConf.getOption(s"spark.executorEnv.${LibrarySource.PathVariable}"))
    Cluster(BuildInfo.main.version, path, cores)
  }
}
