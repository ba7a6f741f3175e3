package lightgbm_spark.training

import lightgbm_spark.data.{Parcel, SparkInternals}
import lightgbm_spark.loader._
import lightgbm_spark.scheduling.{ExecutorFacts, Seat, Site}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.SparkSession
import org.apache.spark.{SparkContext, TaskContext}

/**
 * What the driver tells the tasks that call LightGBM.
 *
 * @param version of the driver's jar
 * @param cores of an executor, if that is known
 */
private[lightgbm_spark] final case class Cluster(
    version: String,
    libraryPath: Option[String],
    cores: Option[Int],
    modelLimit: ModelLimit) {

  /**
   * Runs `body` once on each of these executors that has a slot to spare, and on at least one.
   * Spark sends the task of a busy one elsewhere.
   */
  def visit[B](context: SparkContext, executors: Seq[ExecutorFacts])(
      body: Executor => B): Seq[(Site, B)] = {
    val places =
      if (executors.nonEmpty && !context.isLocal) executors.map(e => Seq(e.location)) else Seq(Nil)
    val found =
      run(context.makeRDD(places.map(0 -> _)))((executor, _) => Site.here -> body(executor))
    found.map(_._1).distinct.map(site => found.find(_._1 == site).get)
  }

  /** In a task. A failure that a retry would only repeat becomes a value, with its own message. */
  def guarded[B](seat: Seat)(body: Executor => B): Either[RuntimeException, B] =
    try {
      BuildInfo.main.requireVersion(version, "the driver's jar")
      Right(body(new Executor(this, seat)))
    } catch {
      case error: NativeError =>
        Left(
          new IllegalArgumentException(
            s"LightGBM failed on ${Site.here}: ${error.getMessage}",
            error))
      case error: IllegalArgumentException => Left(error)
      case error: StaleFile =>
        Left(new IllegalStateException(s"On ${Site.here}: ${error.getMessage}"))
    }

  /** Runs `body` in a task for each partition of `input`. */
  def run[A, B](input: RDD[A])(body: (Executor, Iterator[A]) => B): Seq[B] =
    input
      .mapPartitions { items =>
        val gpu = TaskContext.get().resources().get("gpu").flatMap(_.addresses.headOption)
        Iterator(Parcel.of(guarded(Seat.alone(gpu))(body(_, items))))
      }
      .collect()
      .toList
      .map(Parcel.open[Either[RuntimeException, B]](_).fold(error => throw error, identity))
}

private[lightgbm_spark] object Cluster {
  val LibraryPathKey = "spark.lightgbm.nativeLibPath"

  def of(spark: SparkSession): Cluster = {
    val context = spark.sparkContext
    val cores = SparkInternals.executors(context).map(_.cores).reduceOption(_ max _)
    // In local mode Spark starts no process to which it could give executorEnv.
    val path = spark.conf
      .getOption(LibraryPathKey)
      .orElse(context.getConf.getOption(s"spark.executorEnv.${LibrarySource.PathVariable}"))
    Cluster(
      BuildInfo.main.version,
      path,
      cores.orElse(context.getConf.getOption("spark.executor.cores").map(_.trim.toInt)),
      ModelLimit.of(context.getConf))
  }
}
