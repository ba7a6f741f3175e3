package lightgbm_spark.backend

import lightgbm_spark.config.Parallelism

/**
 * Says how many `devices` would hold the rows: from the fewest that may, to the fewest that surely
 * do. `workers` is None if no number of them would.
 */
private[lightgbm_spark] final case class Shortage(workers: Option[Range], devices: String)

/** `gpuBytes` is the size of the smallest GPU, if that is known. */
private[lightgbm_spark] final case class ClusterHardware(
    gpuBytes: Option[Long],
    networkGbps: Double)

/** Answers for one fit what `numTasks=0` and `parallelism="auto"` leave open. */
private[lightgbm_spark] trait WorkerPlanner {

  /**
   * Returns the best number of workers, up to the `available` ones. `avoidsShuffle` says whether a
   * single worker would read the rows in place.
   */
  def usefulWorkers(available: Int, avoidsShuffle: Boolean): Int

  /** Returns the best way for so many workers to share the data, and the reason. */
  def parallelism(workers: Int): (Parallelism, String)

  /** Returns None unless the rows are sure not to fit into the devices of so many workers. */
  def shortage(workers: Int): Option[Shortage]
}
