package lightgbm_spark.training

import java.lang.management.ManagementFactory
import java.nio.file.{Files, Paths}
import javax.management.ObjectName

import scala.util.Try

import lightgbm_spark.data.{Bins, Division, FeatureBins}
import lightgbm_spark.plan.refuse
import lightgbm_spark.scheduling.Site
import org.apache.spark.network.util.JavaUtils
import org.apache.spark.{SparkConf, SparkEnv}

/** What a task takes beside the JVM's heap. A container that lacks it is killed with no word. */
private[training] object NativeMemory {
  private val Mib = 1L << 20
  private val OverheadKey = "spark.executor.memoryOverhead"

  // Spark's least overhead, which is for the JVM itself.
  private val JvmBytes = 384 * Mib

  /** Refuses what cannot fit, and warns of what fits only while the heap is not full. */
  def check(job: Job, bins: Bins, division: Division, rank: Int, workers: Int): Option[String] = {
    val isLocal = SparkEnv.get.executorId == "driver"
    val less = if (isLocal) "use fewer rows, leaves or bins" else "raise numTasks"
    check("Boosting", estimate(job, bins, division, rank), workers, less)
  }

  /** For a task whose part of the sample has so many cells that are not zero. */
  def checkSample(cells: Long, tasks: Int): Unit =
    check("Finding the bins", 12 * cells, tasks, "lower binSampleCount")

  /** @param tasks how many on this executor need as much as this one, itself included */
  private def check(work: String, own: Long, tasks: Int, less: String): Option[String] = {
    val needed = tasks * own
    val conf = SparkEnv.get.conf
    val limit = (containerBytes(conf).toList :+ machineBytes).min
    val finding = s"$work needs about ${needed / Mib} MiB of native memory on ${Site.here}"
    val cure =
      if (SparkEnv.get.executorId == "driver") s"Take a larger machine, or $less."
      else s"Set $OverheadKey to at least ${(needed * 5 / 4 + JvmBytes) / Mib + 1}m, or $less."
    // What is resident may include the memory of this executor's other tasks.
    if (needed > limit || own > limit - residentBytes) {
      refuse(
        s"$finding, which has ${(limit - residentBytes max 0) / Mib} of its " +
          s"${limit / Mib} MiB left. $cure")
    }
    overhead(conf)
      .filter(_ < needed)
      .map(bytes => s"$finding, more than its overhead of ${bytes / Mib} MiB. $cure")
  }

  /** Rather too low than too high, since a fit is refused by it. */
  private def estimate(job: Job, bins: Bins, division: Division, rank: Int): Long = {
    import job.plan.settings
    val features = division
      .columns(rank)
      .fold(bins.features)(_.map(bins.features))
      .filter(_ != FeatureBins.Unused)
    val isOnCpu = job.learner == Learner.Cpu
    val binBytes = features.map { feature =>
      val dense = if (feature.count <= 16) 0.5 else if (feature.count <= 256) 1.0 else 2.0
      if (isOnCpu) dense min 2 * feature.storedShare
      else if (job.learner == Learner.Cuda) 0
      else dense
    }.sum
    // Unless told to, the CPU learner makes a second copy by rows in order to try its speed.
    val copies = if (isOnCpu && !settings.isTrue("force_col_wise")) 2 else 1
    val scoreBytes = 4 + 4 * job.plan.columns.weight.size + 8 * job.shape.outputs
    val learnerBytes = 8 * job.shape.outputs + (if (job.learner == Learner.Cuda) 0 else 20)
    val pairsOfClasses = 2 * 8.0 * job.shape.outputs * job.shape.outputs
    val histogram = 16.0 * features.map(_.count.toLong).sum
    val pool = settings.double("histogram_pool_size").filter(_ > 0).map(_ * Mib)
    val histograms =
      if (job.device == Learner.Cuda.device) 0
      else pool.foldLeft(histogram * settings.int("num_leaves").get)(_ min _)
    (division.rows(rank, isValidation = false) * (copies * binBytes + scoreBytes + learnerBytes) +
      division.rows(rank, isValidation = true) * (binBytes + scoreBytes) + histograms +
      pairsOfClasses).toLong
  }

  private def mebibytes(conf: SparkConf, key: String): Option[Long] =
    conf.getOption(key).map(JavaUtils.byteStringAsMb(_) * Mib)

  private def heap(conf: SparkConf): Long =
    mebibytes(conf, "spark.executor.memory").getOrElse(1024 * Mib)

  /** Where it was set, or where a container is sized by it. */
  private def overhead(conf: SparkConf): Option[Long] = {
    val master = conf.get("spark.master", "")
    val factor = Seq("spark.executor.memoryOverheadFactor", "spark.kubernetes.memoryOverheadFactor")
      .flatMap(conf.getOption)
      .headOption
      .fold(0.1)(_.toDouble)
    val usual = (heap(conf) * factor).toLong max mebibytes(conf, "spark.executor.minMemoryOverhead")
      .getOrElse(JvmBytes)
    mebibytes(conf, OverheadKey)
      .orElse(Some(usual).filter(_ => master.startsWith("yarn") || master.startsWith("k8s")))
      .filter(_ => SparkEnv.get.executorId != "driver")
  }

  /** A standalone cluster enforces no size. local-cluster stands in for one that does. */
  private def containerBytes(conf: SparkConf): Option[Long] =
    overhead(conf).filterNot(_ => conf.get("spark.master", "").startsWith("spark://")).map {
      _ + heap(conf) + mebibytes(conf, "spark.executor.pyspark.memory").sum + conf.getSizeAsBytes(
        "spark.memory.offHeap.size",
        0)
    }

  /** Within a control group, the JVM reports its limit. */
  private def machineBytes: Long = Try {
    val system = new ObjectName(ManagementFactory.OPERATING_SYSTEM_MXBEAN_NAME)
    Seq("TotalPhysicalMemorySize", "TotalSwapSpaceSize")
      .map(
        ManagementFactory.getPlatformMBeanServer.getAttribute(system, _).asInstanceOf[Long] max 0)
      .sum
  }.getOrElse(Long.MaxValue)

  private def residentBytes: Long = {
    val status =
      Try(new String(Files.readAllBytes(Paths.get("/proc/self/status")), "UTF-8")).getOrElse("")
    """RssAnon:\s+(\d+) kB""".r
      .findFirstMatchIn(status)
      .fold(Runtime.getRuntime.totalMemory)(_.group(1).toLong << 10)
  }
}
