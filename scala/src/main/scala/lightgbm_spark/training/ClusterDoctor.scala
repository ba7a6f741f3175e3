package lightgbm_spark.training

import scala.annotation.tailrec
import scala.concurrent.duration._

import lightgbm_spark.data.SparkInternals
import lightgbm_spark.loader.BuildInfo
import lightgbm_spark.scheduling.{Capacity, Site}
import org.apache.spark.SparkContext
import org.apache.spark.sql.SparkSession

/** `doctor(spark)`: what each executor can run. */
private[lightgbm_spark] object ClusterDoctor {
  private val Patience = 30.seconds

  def examine(spark: SparkSession): String = {
    val context = spark.sparkContext
    val findings = visitAll(Cluster.of(spark), context, Map.empty, Patience.fromNow)
    val executors = SparkInternals.executors(context)
    val capacity = new Capacity(context.getConf, context.version)
    val slots = executors.map(executor => capacity.slots(executor.cores, executor.gpus.size)).sum
    val gpus =
      if (capacity.managesGpus) s"${executors.map(_.gpus.size).sum} managed by Spark"
      else "Spark manages none, so workers take those of their machines"
    val summary = Seq(
      s"lightgbm-spark ${BuildInfo.main.version} on Spark ${context.version}, ${context.master}",
      s"Executors: ${executors.size}, with $slots task slots. GPUs: $gpus."
    )
    val unseen =
      executors.filterNot(executor => findings.keys.exists(_.executor == executor.id)).map {
        executor =>
          Seq(s"executor ${executor.id} (${executor.host}) had no free slot, and was not examined.")
      }
    val seen =
      findings.toSeq.sortBy { case (site, _) => (site.executor.length, site.executor) }.map(_._2)
    (summary +: (seen ++ unseen)).map(_.mkString("\n")).mkString("\n\n")
  }

  @tailrec
  private def visitAll(
      cluster: Cluster,
      context: SparkContext,
      found: Map[Site, Seq[String]],
      until: Deadline): Map[Site, Seq[String]] = {
    val missing = SparkInternals
      .executors(context)
      .filterNot(executor => found.keys.exists(_.executor == executor.id))
    if (found.nonEmpty && (missing.isEmpty || until.isOverdue())) found
    else visitAll(cluster, context, found ++ cluster.visit(context, missing)(describe), until)
  }

  private def describe(executor: Executor): Seq[String] = {
    val heap = Runtime.getRuntime.maxMemory >> 20
    val java = sys.props("java.version")
    s"${Site.here}: ${executor.cores} cores, $heap MiB of heap, Java $java" +:
      executor.examine().lines.map("  " + _)
  }
}
