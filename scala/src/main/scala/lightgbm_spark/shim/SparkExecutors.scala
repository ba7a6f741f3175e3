package lightgbm_spark.shim

import lightgbm_spark.shim.SparkInternals.call
import org.apache.spark.{SparkContext, SparkEnv}
import org.apache.spark.status.api.v1.ExecutorSummary

/** Describes an executor. `gpus` has the addresses of the GPUs that Spark manages on it. */
private[lightgbm_spark] final case class ExecutorInfo(
    id: String,
    host: String,
    cores: Int,
    gpus: Seq[String]) {
  def preferredLocation: String = s"executor_${host}_$id"
}

/** Asks Spark about its executors. Its public status tracker does not know their cores or GPUs. */
private[lightgbm_spark] object SparkExecutors {

  /** Lists the executors that run ordinary tasks. */
  def list(context: SparkContext): Seq[ExecutorInfo] = {
    val usable = summaries(context).filter { executor =>
      executor.isActive && !executor.isExcluded &&
      executor.totalCores > 0 && executor.resourceProfileId == 0
    }
    usable.sortBy(executor => (executor.id.length, executor.id)).map { executor =>
      val host = executor.hostPort.replaceFirst(":\\d+$", "")
      val gpus = executor.resources.get("gpu").toList.flatMap(_.addresses)
      ExecutorInfo(executor.id, host, executor.totalCores, gpus)
    }
  }

  def thisHost: String = SparkEnv.get.blockManager.blockManagerId.host

  def removalReason(context: SparkContext, id: String): Option[String] =
    summaries(context).find(_.id == id).flatMap(_.removeReason)

  /** Kills an executor and asks for a new one. Spark's public call does only the first. */
  def replace(context: SparkContext, id: String): Unit = call(context, "killAndReplaceExecutor", id)

  private def summaries(context: SparkContext): List[ExecutorSummary] = {
    val activeOnly = Boolean.box(false)
    call(call(context, "statusStore"), "executorList", activeOnly)
      .asInstanceOf[Iterable[ExecutorSummary]]
      .toList
  }
}
