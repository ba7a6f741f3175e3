package lightgbm_spark.backend

import lightgbm_spark.{LightGBMRegressor, TestSpark}
import lightgbm_spark.config.Parallelism.{Columns, Rows}
import lightgbm_spark.data.binning.FeatureBins
import lightgbm_spark.plan.DataShape
import org.scalatest.funsuite.AnyFunSuite

/** The estimates from which a fit chooses its GPUs, for sizes that no test can run. */
class CudaCostsSuite extends AnyFunSuite {
  private val Gib = 1L << 30
  private val Leafy = "num_leaves=255"

  private def plan(args: String) =
    TestSpark.planOf(new LightGBMRegressor().setPassThroughArgs(args))

  private def costs(
      rows: Double,
      columns: Int,
      bins: Int,
      args: String,
      gbps: Double = 5,
      objective: String = "regression") =
    costsOf(rows, Seq.fill(columns)(bins), args, gbps, objective)

  private def costsOf(
      rows: Double,
      bins: Seq[Int],
      args: String,
      gbps: Double = 5,
      objective: String = "regression",
      outputs: Int = 1) =
    new CudaCosts(
      plan(args).copy(objective = objective),
      DataShape(rows.toLong, 0, bins.size, outputs),
      bins.size.toDouble,
      bins.count(_ > 256),
      bins,
      ClusterHardware(Some(79 * Gib), gbps)
    )

  private def planner(
      rows: Double,
      columns: Int,
      gpuBytes: Long,
      args: String = Leafy,
      filled: Double = 1,
      gbps: Double = 5,
      bins: Int = 255) = {
    val bounds = Array.tabulate(bins - 1)(_ + 0.5) :+ Double.PositiveInfinity
    val features = Seq.fill(columns)(new FeatureBins.Numeric(bounds, false, 0, filled))
    val work = Workload(plan(args), DataShape(rows.toLong, 0, columns, 1), features)
    CudaBackend.planner(work, storedCells = 0, ClusterHardware(Some(gpuBytes), gbps))
  }

  private def assertNear(estimate: Double, measured: Double) =
    assert(math.abs(estimate / measured - 1) < 0.25, s"$estimate for $measured")

  test("one GPU's estimates are near the milliseconds of docs/performance.md") {
    val (shallow, deep) = ("num_leaves=63 max_depth=6", "num_leaves=1023 max_depth=10")
    val numerai = "feature_fraction=0.1"
    def full(columns: Int) = Seq.fill(columns)(255)
    def loss(objective: String) = costs(10e6, 28, 255, shallow, objective = objective)
    // These are the bins that plain LightGBM finds in the benchmark's data.
    val airline = Seq(37, 18, 42, 10, 234, 228, 35) ++ full(6)
    val mixed = full(24) ++ Seq(6, 31, 100, 251)
    val flights = Seq(243, 7, 243, 252, 208, 16, 4, 104, 3328)
    val clicks = full(13) ++ Seq(3, 5, 8, 13, 20, 33, 53, 86, 140, 227, 346, 555, 888) ++
      Seq(1422, 2270, 3597, 5644, 7798, 8816, 9175, 9176, 8768, 8509, 8132, 7928, 7694)
    val covtype = full(10) ++ Seq.fill(44)(2)
    for ((estimates, measured) <- Seq(
        costs(230e3, 28, 255, shallow) -> 0.30,
        costs(460e3, 90, 255, shallow) -> 0.41,
        costs(460e3, 90, 255, deep) -> 1.09,
        costsOf(460e3, covtype, shallow, outputs = 7) -> 1.02 / 7,
        costsOf(460e3, covtype, s"$shallow use_quantized_grad=true", outputs = 7) -> 0.86 / 7,
        costsOf(460e3, covtype, deep, outputs = 7) -> 2.42 / 7,
        costs(10e6, 28, 255, deep) -> 3.88,
        costs(10e6, 28, 255, "") -> 2.28,
        costs(10e6, 28, 255, Leafy) -> 4.49,
        costs(400e3, 2000, 255, shallow) -> 2.86,
        costs(400e3, 2000, 255, deep) -> 14.17,
        costsOf(50e6, airline, shallow) -> 7.24,
        costsOf(50e6, airline, deep) -> 15.81,
        costs(1e6, 2376, 5, s"$numerai num_leaves=32 max_depth=5") -> 0.96,
        costs(1e6, 2376, 5, s"$numerai num_leaves=1024 max_depth=10 min_data_in_leaf=2000") -> 1.85,
        costsOf(10e6, clicks, shallow) -> 8.70,
        costsOf(10e6, clicks, Leafy) -> 21.73,
        costsOf(10e6, mixed, s"$Leafy bagging_fraction=0.8 bagging_freq=1") -> 4.43,
        costsOf(262e3, flights, "num_leaves=63") -> 0.91,
        loss("lambdarank") -> 6.59,
        loss("binary") -> 1.79,
        loss("regression") -> 1.75,
        loss("tweedie") -> 1.98,
        loss("regression_l1") -> 2.63,
        loss("quantile") -> 2.76,
        loss("mape") -> 2.96
      )) assertNear(1000 * estimates.secondsOfTree(Sharing(1, Rows)), measured)
  }

  test("the estimates for workers on one GPU are near the milliseconds of docs/clusters.md") {
    val splits = Seq(Rows -> Leafy, Rows -> s"$Leafy use_quantized_grad=true", Columns -> Leafy)
    val runs = (1, splits.head) +: Seq(2, 4).flatMap(workers => splits.map((workers, _)))
    for {
      ((rows, columns, bins), millis) <- Seq(
        (200e3, 28, 255) -> Seq(1.4, 7.8, 6.0, 3.9, 11.5, 8.3, 5.5),
        (10e6, 28, 255) -> Seq(4.2, 12.1, 9.3, 38.1, 20.8, 13.8, 52.4),
        (1e6, 380, 255) -> Seq(4.7, 80.3, 33.2, 10.9, 126.0, 53.4, 13.3),
        (400e3, 2376, 5) -> Seq(4.4, 15.1, 10.3, 6.9, 29.9, 16.3, 8.4)
      )
      ((workers, (split, args)), measured) <- runs.zip(millis)
    } {
      val (estimates, sharing) =
        (costs(rows, columns, bins, args, gbps = 5.5), Sharing(workers, split))
      val ofOthers = (workers - 1) * estimates.kernelSeconds(sharing)
      assertNear(1000 * (estimates.secondsOfTree(sharing) + ofOthers), measured)
    }
  }

  test("the estimates for one and eight GPUs are near the replays of docs/clusters.md") {
    for {
      ((rows, columns, bins), millis) <- Seq(
        (100e6, 28, 255) -> Seq(28.5, 7.6, 27.5),
        (800e6, 28, 255) -> Seq(333.5, 32.2, 52.7),
        (8e6, 2376, 5) -> Seq(72.4, 11.9, 38.6)
      )
      ((workers, gbps), measured) <- Seq(1 -> 5.0, 8 -> 100.0, 8 -> 5.0).zip(millis)
    } {
      val estimates = costs(rows, columns, bins, Leafy, gbps)
      assertNear(1000 * estimates.secondsOfTree(Sharing(workers, Rows)), measured)
    }
  }

  test("eight GPUs on a fast network are expected to boost long or wide data six times as fast") {
    for (large <- Seq(costs(800e6, 28, 255, Leafy, 100), costs(8e6, 2376, 5, Leafy, 100)))
      assert(large.secondsOfTree(Sharing(1, Rows)) > 6 * large.secondsOfTree(Sharing(8, Rows)))
  }

  test("no default is expected to be slower than one GPU") {
    val shapes = Seq(1e4, 1e6, 30e6, 800e6).flatMap(rows => Seq(4, 28, 380).map(rows -> _))
    val choices = for ((rows, columns) <- shapes; gbps <- Seq(1.0, 5, 100)) yield {
      val chooser = planner(rows, columns, 1000 * Gib, gbps = gbps)
      val workers = chooser.usefulWorkers(8, avoidsShuffle = false)
      val estimates = costs(rows, columns, 255, Leafy, gbps)
      val chosen = Sharing(workers, chooser.parallelism(workers)._1)
      assert(estimates.secondsOfTree(chosen) <= estimates.secondsOfTree(Sharing(1, Rows)))
      workers
    }
    assert(choices.contains(1) && choices.contains(8))
  }

  test("data that one GPU boosts quickly stays on one") {
    for ((rows, columns) <- Seq(1e5 -> 28, 10e6 -> 28, 1e6 -> 380); available <- Seq(2, 8, 64))
      assert(planner(rows, columns, 80 * Gib).usefulWorkers(available, avoidsShuffle = false) == 1)
  }

  test("long data is split by rows, and wide data by columns") {
    val (long, wide) = (planner(500e6, 28, 80 * Gib), planner(8e6, 2376, 80 * Gib))
    assert(Seq(long, wide).map(_.usefulWorkers(8, avoidsShuffle = false)) == Seq(8, 8))
    assert(Seq(long, wide).map(_.parallelism(8)._1) == Seq(Rows, Columns))
  }

  test("only a row split shares out the pairs of a ranker") {
    def ofPairs(sharing: Sharing) = {
      def seconds(objective: String) =
        costs(100e6, 28, 255, Leafy, objective = objective).kernelSeconds(sharing)
      seconds("lambdarank") - seconds("binary")
    }
    assertNear(ofPairs(Sharing(8, Columns)), ofPairs(Sharing(1, Rows)))
    assertNear(ofPairs(Sharing(8, Rows)), ofPairs(Sharing(1, Rows)) / 8)
  }

  test("the exchanges for the leaves' quantiles lessen what a row split gains") {
    def gains(objective: String) = {
      val estimates = costs(20e6, 28, 255, Leafy, gbps = 100, objective)
      estimates.secondsOfTree(Sharing(1, Rows)) / estimates.secondsOfTree(Sharing(4, Rows))
    }
    assert(gains("quantile") < 0.8 * gains("regression"))
  }

  test("features of many bins make more GPUs pay") {
    def workers(bins: Int) = planner(20e6, 28, 80 * Gib, s"$Leafy num_iterations=1000", bins = bins)
      .usefulWorkers(8, avoidsShuffle = false)
    assert(workers(255) == 1 && workers(300) > 1)
  }

  test("a faster network makes more GPUs pay") {
    def workers(gbps: Double) =
      planner(8e6, 2376, 80 * Gib, gbps = gbps)
        .usefulWorkers(8, avoidsShuffle = false)
    assert(Seq(1.0, 100).map(workers) == Seq(1, 8))
  }

  test("the GPUs of a single executor are used once the trees are worth a shuffle") {
    def workers(rounds: Int) = planner(500e6, 28, 80 * Gib, s"$Leafy num_iterations=$rounds")
      .usefulWorkers(8, avoidsShuffle = true)
    assert(Seq(20, 2000).map(workers) == Seq(1, 8))
  }

  test("memory decides where it is short, however slow that is") {
    // The bins alone take 20 GB, and a row takes up to 1,314 bytes.
    val wide = planner(20e6, 1000, 16 * Gib, s"$Leafy num_iterations=1")
    assert(wide.usefulWorkers(8, avoidsShuffle = true) > 1)
    assert(wide.shortage(1).contains(Shortage(Some(2 to 2), "GPUs of 16384 MiB")))
    assert(wide.shortage(2).isEmpty)
  }

  test("no number of GPUs helps a column split whose rows alone are too many") {
    val tall = planner(1e9, 28, 16 * Gib, "tree_learner=feature")
    assert(tall.shortage(4).exists(_.workers.isEmpty))
  }

  test("more rows than a worker can count are split by rows, however large the GPUs are") {
    val long = planner(5e9, 4, 1000 * Gib, "num_iterations=1")
    assert(long.shortage(2).exists(_.workers.contains(3 to 3)))
    assert(long.shortage(3).isEmpty)
    assert(long.usefulWorkers(3, avoidsShuffle = true) == 3)
    assert(long.parallelism(3)._1 == Rows)
  }

  test("only a row split of boosted trees on cuda takes more rows than LightGBM can count") {
    val shape = DataShape(1L << 31, 0, 1, 1)
    def reason(backend: Backend) = backend.unsupportedReason(Workload(plan(""), shape, Nil))
    shape.check(plan(""))
    assert(reason(CudaBackend).isEmpty)
    assert(reason(CpuBackend).exists(_.startsWith("takes at most 2147483639 rows")))
    def refusal(args: String) =
      intercept[IllegalArgumentException](shape.check(plan(args))).getMessage
    assert(refusal("tree_learner=feature").contains("a column split takes 2147483639"))
    assert(refusal("boosting=rf feature_fraction=0.5").contains("a random forest takes"))
  }

  test("auto gives every worker all rows only while their labels take little memory") {
    assert(Seq(50e6, 100e6).map(planner(_, 2000, 80 * Gib).parallelism(8)._1) == Seq(Columns, Rows))
  }

  test("a few columns of sparse rows are stored densely") {
    def shortage(args: String) = planner(100e6, 200, 4 * Gib, args, filled = 0.01).shortage(4)
    assert(shortage("tree_learner=data").isEmpty)
    assert(shortage("tree_learner=feature").nonEmpty)
  }

  test("sparse rows are counted by their values") {
    assert(planner(4e6, 50000, 16 * Gib, filled = 0.001).shortage(1).isEmpty)
    assert(planner(4e6, 50000, 16 * Gib, filled = 0.1).shortage(1).nonEmpty)
  }
}
