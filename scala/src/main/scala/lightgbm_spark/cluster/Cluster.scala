package lightgbm_spark.cluster

import scala.util.Try

import lightgbm_spark.loader.{BuildInfo, LibrarySource, StaleFile}
import lightgbm_spark.loader.binding.NativeError
import lightgbm_spark.shim.{ExecutorInfo, SparkExecutors}
import lightgbm_spark.util.{Serialization, refuse}
import org.apache.spark.{SparkContext, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.SparkSession

/**
 * Runs tasks that call LightGBM, and carries what they need to know from the driver. `version` is
 * that of the driver's jar, `ncclPaths` are tried in turn, and `cores` is the size of an executor,
 * if that is known.
 */
private[lightgbm_spark] final case class Cluster(
    version: String,
    libraryPath: Option[String],
    ncclPaths: Seq[String],
    networkGbps: Double,
    cores: Option[Int],
    modelLimit: ModelSizeLimit) {

  /**
   * Runs `body` once on each of these executors that has a free slot, and on at least one. Spark
   * sends the task that was meant for a busy executor to another.
   */
  def runOnExecutors[B](context: SparkContext, executors: Seq[ExecutorInfo])(
      body: ExecutorEnv => B): Seq[(Location, B)] = {
    val places =
      if (executors.nonEmpty && !context.isLocal) executors.map(e => Seq(e.preferredLocation))
      else Seq(Nil)
    val found =
      run(context.makeRDD(places.map(0 -> _)))((executor, _) => Location.here -> body(executor))
    found.map(_._1).distinct.map(location => found.find(_._1 == location).get)
  }

  /** Runs `body` in a task. A failure that a retry would only repeat is returned, not thrown. */
  def guarded[B](share: ResourceShare)(body: ExecutorEnv => B): Either[RuntimeException, B] =
    try {
      BuildInfo.main.requireVersion(version, "the driver's jar")
      Right(body(new ExecutorEnv(this, share)))
    } catch {
      case error: NativeError =>
        val message = s"LightGBM failed on ${Location.here}: ${error.getMessage}"
        Left(new IllegalArgumentException(GpuMemoryAdvice.added(message), error))
      case error: IllegalArgumentException => Left(error)
      case error: StaleFile =>
        Left(new IllegalStateException(s"On ${Location.here}: ${error.getMessage}"))
    }

  /**
   * Runs `body` in a task for each partition of `input`. With `collect`, Spark's closure cleaner
   * would read the bytecode of Spark's largest classes anew for each job.
   */
  def run[A, B](input: RDD[A])(body: (ExecutorEnv, Iterator[A]) => B): Seq[B] =
    input.context
      .runJob(
        input,
        (_: TaskContext, items: Iterator[A]) =>
          Serialization.serialize(guarded(ResourceShare.ofTask)(body(_, items))))
      .toList
      .map(
        Serialization
          .deserialize[Either[RuntimeException, B]](_)
          .fold(error => throw error, identity))
}

private[lightgbm_spark] object Cluster {
  val LibraryPathKey = "spark.lightgbm.nativeLibPath"
  val NcclPathKey = "spark.lightgbm.ncclPath"
  val NetworkKey = "spark.lightgbm.networkGbps"

  /** This reads executorEnv itself, since in local mode Spark starts no process to pass it to. */
  def libraryPath(spark: SparkSession): Option[String] =
    spark.conf
      .getOption(LibraryPathKey)
      .orElse(
        spark.sparkContext.getConf.getOption(s"spark.executorEnv.${LibrarySource.PathVariable}"))

  /** The Python package sets the property to the library in NVIDIA's wheel, if it finds one. */
  private def ncclPaths(spark: SparkSession): Seq[String] =
    spark.conf.getOption(NcclPathKey) match {
      case Some(path) => List(path).filter(_.nonEmpty)
      case None => sys.props.get("lightgbm_spark.ncclWheel").toList :+ "libnccl.so.2"
    }

  private def networkGbps(spark: SparkSession): Double = {
    val text = spark.conf.get(NetworkKey, "5")
    Try(text.toDouble).filter(_ > 0).getOrElse {
      refuse(s"$NetworkKey must be a positive number of Gbit/s, such as 25, but is '$text'.")
    }
  }

  def of(spark: SparkSession): Cluster = {
    val context = spark.sparkContext
    val cores = SparkExecutors.list(context).map(_.cores).reduceOption(_ max _)
    Cluster(
      BuildInfo.main.version,
      libraryPath(spark),
      ncclPaths(spark),
      networkGbps(spark),
      cores.orElse(context.getConf.getOption("spark.executor.cores").map(_.trim.toInt)),
      ModelSizeLimit.of(context.getConf)
    )
  }
}
