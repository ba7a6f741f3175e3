package lightgbm_spark.cluster

import java.lang.management.ManagementFactory
import java.nio.file.{Files, Paths}
import javax.management.ObjectName

import scala.util.Try

import lightgbm_spark.util.{refuse, when}
import org.apache.spark.{SparkConf, SparkEnv}

/** Checks a task's need for native memory, since a container that lacks it dies silently. */
private[lightgbm_spark] object NativeMemory {
  private val Mib = 1L << 20
  private val OverheadKey = "spark.executor.memoryOverhead"

  // This is Spark's minimum memory overhead, which the JVM itself needs.
  private val JvmBytes = 384 * Mib

  /** Refuses what cannot fit, and warns of what fits only while the heap is not full. */
  def checkWorker(bytes: Long, workers: Int): Option[String] = {
    val isLocal = SparkEnv.get.executorId == "driver"
    val less = if (isLocal) "use fewer rows, leaves or bins" else "raise numTasks"
    check("Boosting", bytes, workers, less)
  }

  /** Refuses a task that finds bins if its sample, of `cells` non-zero cells, cannot fit. */
  def checkSample(cells: Long, tasks: Int): Unit =
    check("Finding the bins", 12 * cells, tasks, "lower binSampleCount")

  /** Checks that `tasks` tasks on this executor, including this one, can each take `own` bytes. */
  private def check(work: String, own: Long, tasks: Int, less: String): Option[String] = {
    val needed = tasks * own
    val conf = SparkEnv.get.conf
    val limit = (containerBytes(conf).toList :+ machineBytes).min
    val finding = s"$work needs about ${needed / Mib} MiB of native memory on ${Location.here}"
    val cure =
      if (SparkEnv.get.executorId == "driver") s"Take a larger machine, or $less."
      else s"Set $OverheadKey to at least ${(needed * 5 / 4 + JvmBytes) / Mib + 1}m, or $less."
    // Resident memory may already include this executor's other tasks, so only `own` is added.
    if (needed > limit || own > limit - residentBytes)
      refuse(
        s"$finding, which has ${(limit - residentBytes max 0) / Mib} of its " +
          s"${limit / Mib} MiB left. $cure")
    overhead(conf)
      .filter(_ < needed)
      .map(bytes => s"$finding, more than its overhead of ${bytes / Mib} MiB. $cure")
  }

  private def mebibytes(conf: SparkConf, key: String): Option[Long] =
    conf.getOption(key).map(size => conf.getSizeAsMb(key, size) * Mib)

  private def heap(conf: SparkConf): Long =
    mebibytes(conf, "spark.executor.memory").getOrElse(1024 * Mib)

  /** Returns the executor's memory overhead, if the user set it or it sizes a container. */
  private def overhead(conf: SparkConf): Option[Long] = {
    val master = conf.get("spark.master", "")
    val factor = Seq("spark.executor.memoryOverheadFactor", "spark.kubernetes.memoryOverheadFactor")
      .flatMap(conf.getOption)
      .headOption
      .fold(0.1)(_.toDouble)
    val usual = (heap(conf) * factor).toLong max mebibytes(conf, "spark.executor.minMemoryOverhead")
      .getOrElse(JvmBytes)
    if (SparkEnv.get.executorId == "driver") None
    else
      mebibytes(conf, OverheadKey).orElse(
        when(master.startsWith("yarn") || master.startsWith("k8s"))(usual))
  }

  /**
   * Returns the memory limit of the executor's container. A standalone cluster enforces none, and
   * local-cluster stands in for a cluster that does.
   */
  private def containerBytes(conf: SparkConf): Option[Long] =
    for (bytes <- overhead(conf) if !conf.get("spark.master", "").startsWith("spark://")) yield {
      val offHeap = conf.getSizeAsBytes("spark.memory.offHeap.size", 0)
      bytes + heap(conf) + mebibytes(conf, "spark.executor.pyspark.memory").sum + offHeap
    }

  /** Returns the machine's memory and swap. Within a cgroup, the JVM reports the group's limit. */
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
